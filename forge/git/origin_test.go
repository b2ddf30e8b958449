package git

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"humangate/forge"
	"humangate/gate"
)

const originToken = "token-of-the-bot"

// origin is a real repository behind git's own HTTP server, and mirrors of it.
type origin struct {
	t       testing.TB
	dir     string
	remote  forge.Remote
	mirrors *Mirrors
	commits int

	mu       sync.Mutex
	requests []string // the body of each, or "GET"
	meddle   func(w http.ResponseWriter, r *http.Request, body string) (answered bool)
}

func newOrigin(t testing.TB) *origin { return newOriginOf(t, formatSHA1) }

func newOriginOf(t testing.TB, f format) *origin {
	o := &origin{t: t, dir: filepath.Join(t.TempDir(), "repo.git")}
	noError(t, os.Mkdir(o.dir, 0o700))
	o.git("", "init", "--bare", "--template=", "--initial-branch=main", "--object-format="+string(f))
	o.git("", "config", "uploadpack.allowFilter", "true")
	program, err := exec.LookPath("git")
	noError(t, err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Stderr: io.Discard, Logger: log.New(io.Discard, "", 0),
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(o.dir), "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		o.mu.Lock()
		o.requests = append(o.requests, r.Method+" "+string(body))
		meddle := o.meddle
		o.mu.Unlock()
		if _, password, _ := r.BasicAuth(); password != originToken {
			w.WriteHeader(http.StatusUnauthorized)
		} else if meddle == nil || !meddle(w, r, string(body)) {
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	o.remote = forge.Remote{URL: server.URL + "/repo.git", User: "bot", Password: originToken}
	o.openMirrors(t.TempDir())
	return o
}

// openMirrors is the start of a bot.
func (o *origin) openMirrors(dir string) {
	m, err := OpenMirrors(dir)
	noError(o.t, err)
	o.t.Cleanup(func() { noError(o.t, m.Close()) })
	o.mirrors = m
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (o *origin) git(stdin string, args ...string) string {
	o.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = o.dir, strings.NewReader(stdin), &stderr
	cmd.Env = append(isolatedEnv(o.dir), "GIT_AUTHOR_NAME=agent", "GIT_AUTHOR_EMAIL=agent@example.com",
		"GIT_COMMITTER_NAME=agent", "GIT_COMMITTER_EMAIL=agent@example.com")
	out, err := cmd.Output()
	if err != nil {
		o.t.Fatalf("git %v: %v: %s", args, err, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// revision is what a commit makes of a path. The zero value deletes it.
type revision struct{ mode, content string }

type revisions map[string]revision

func plain(content string) revision { return revision{modeFile, content} }

// commit sets a branch to a new commit with the given parents, and returns it.
func (o *origin) commit(branch string, files revisions, parents ...string) string {
	o.t.Helper()
	return o.git(o.script(branch, files, parents...), "fast-import", "--force", "--quiet")
}

func (o *origin) script(branch string, files revisions, parents ...string) string {
	o.commits++
	var s strings.Builder
	fmt.Fprintf(&s, "commit refs/heads/%s\nmark :1\ncommitter agent <agent@example.com> %d +0000\ndata 0\n", branch, 1e9+o.commits)
	for i, parent := range parents {
		fmt.Fprintf(&s, "%s %s\n", []string{"from", "merge"}[min(i, 1)], parent)
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		switch v, name := files[path], quote(gate.Path(path)); v.mode {
		case "":
			fmt.Fprintf(&s, "D %s\n", name)
		case modeSubmodule:
			fmt.Fprintf(&s, "M %s %s %s\n", v.mode, v.content, name)
		default:
			fmt.Fprintf(&s, "M %s inline %s\ndata %d\n%s\n", v.mode, name, len(v.content), v.content)
		}
	}
	return s.String() + "\nget-mark :1\n"
}

// propose makes main hold base, and returns a commit on top of it.
func (o *origin) propose(base, change revisions) (head string) {
	o.t.Helper()
	return o.commit("topic", change, o.commit("main", base))
}

func (o *origin) want(commits ...string) Want {
	return Want{Key: "gitea/42", Remote: o.remote, Commits: commits, Branches: []string{"main"}}
}

func (o *origin) mirrorDir() string { return filepath.Join(o.mirrors.dir, "gitea%2F42.git") }

// judged is a head as the bot sees it.
type judged struct {
	gate.Change
	policy gate.Policy
	repo   *Repo
}

// tryJudge does what the bot does for a pull request into main.
func (o *origin) tryJudge(head string) (judged, error) {
	ctx := o.t.Context()
	m, err := o.mirrors.Fetch(ctx, o.want(head))
	if err != nil {
		return judged{}, err
	}
	defer m.Release()
	file, err := m.Policy(ctx, m.Tips["main"])
	if err != nil {
		return judged{}, err
	}
	c, err := m.Change(ctx, Query{Head: head, Target: m.Tips["main"], Rules: m.Tips["main"], Policy: file.Policy})
	return judged{c, file.Policy, m.Repo}, err
}

func (o *origin) judge(head string) judged {
	o.t.Helper()
	j, err := o.tryJudge(head)
	noError(o.t, err)
	return j
}

func (o *origin) patch(j judged, limit int) Patch {
	o.t.Helper()
	p, err := j.repo.Patch(o.t.Context(), j.Change, limit)
	noError(o.t, err)
	return p
}

func (o *origin) interfere(meddle func(w http.ResponseWriter, r *http.Request, body string) bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.meddle = meddle
}

// asked counts the requests so far that hold text.
func (o *origin) asked(text string) (n int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, request := range o.requests {
		if strings.Contains(request, text) {
			n++
		}
	}
	return n
}
