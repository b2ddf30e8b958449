package git

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"humangate/forge"
)

func (o *origin) fetch(w Want) (tips map[string]string, err error) {
	m, err := o.mirrors.Fetch(o.t.Context(), w)
	if err != nil {
		return nil, err
	}
	m.Release()
	return m.Tips, nil
}

func TestAWarmMirrorAsksOnlyForWhatIsNew(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	base := o.commit("main", revisions{"a": plain("1")})
	o.judge(base)
	head := o.commit("topic", revisions{"a": plain("2")}, base)
	cost := func() int {
		before := o.asked("")
		o.judge(head)
		return o.asked("") - before
	}
	wantSame(t, cost(), 2) // the head and the tips, side by side
	wantSame(t, cost(), 1)
	tip := o.commit("main", revisions{"b": plain("3")}, base)
	wantSame(t, cost(), 2)

	o.openMirrors(o.mirrors.dir)
	head = o.commit("topic", revisions{"a": plain("4")}, tip)
	wantSame(t, cost(), 3)
	wantSame(t, o.asked("have "+tip), 1)
}

func TestBranchesNeverCollide(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	w := o.want()
	want := map[string]string{"main": o.commit("main", nil), "Main": o.commit("Main", nil), "--all": o.commit("--all", nil), "a": o.commit("a", nil)}
	o.commit("main2", nil)
	w.Branches = []string{"main", "Main", "--all", "a"}
	tips, err := o.fetch(w)
	noError(t, err)
	wantSame(t, tips, want)

	o.git("", "update-ref", "-d", "refs/heads/a")
	below := o.commit("a/b", nil)
	_, err = o.fetch(w)
	wantError(t, err, forge.ErrNotFound)
	w.Branches = []string{"a/b"}
	tips, err = o.fetch(w)
	noError(t, err)
	wantSame(t, tips, map[string]string{"a/b": below})
}

func TestBadWantsReachNoServer(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	for _, w := range []Want{{}, {Key: "k", Commits: []string{"--upload-pack=x"}}, {Key: "k", Commits: []string{"main"}}, {Key: "k", Branches: []string{"a\n0000"}}} {
		w.Remote = o.remote
		if _, err := o.fetch(w); err == nil {
			t.Errorf("%+v was accepted", w)
		}
	}
	wantSame(t, o.asked(""), 0)
}

func TestOneBadJobDoesNotFailItsCompany(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	base := o.commit("main", revisions{"a": plain("1")})
	o.judge(base)
	bad, lost := o.want(strings.Repeat("1", 40)), o.want()
	lost.Branches = []string{"main", "gone"}
	wants := []Want{o.want(o.commit("first", nil, base)), o.want(o.commit("second", nil, base)), o.want(o.commit("third", nil, base)), bad, lost}

	// The first fetch lasts until all other commits are waiting for the next.
	arrived, commits := make(chan struct{}), &o.mirrors.mirrorDirs["gitea%2F42.git"].mirror.commits
	o.interfere(func(_ http.ResponseWriter, _ *http.Request, body string) bool {
		if strings.Contains(body, "want "+wants[0].Commits[0]) {
			close(arrived)
			awaitQueue(commits, 3)
		}
		return false
	})
	errs := make([]error, len(wants))
	var jobs sync.WaitGroup
	for i, w := range wants {
		jobs.Go(func() { _, errs[i] = o.fetch(w) })
		<-arrived
	}
	jobs.Wait()
	noError(t, errors.Join(errs[:3]...))
	wantError(t, errs[3], forge.ErrNotFound)
	wantError(t, errs[4], forge.ErrNotFound)
	wantSame(t, o.asked("want "+bad.Commits[0]), 2) // in company, then alone
}

func TestFailedRequestsAreRepeatedAndCostNoRebuild(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	head := o.propose(revisions{"a": plain("1\n")}, revisions{"a": plain("2\n")})
	var mu sync.Mutex
	tries := map[string]int{}
	o.interfere(func(w http.ResponseWriter, _ *http.Request, body string) bool {
		mu.Lock()
		defer mu.Unlock()
		switch tries[body]++; tries[body] {
		case 1:
			w.WriteHeader(http.StatusBadGateway)
		case 2:
			fmt.Fprint(w, "000dpackfile\n0100\x01PACK, cut short")
		}
		return tries[body] <= 2
	})
	wantSame(t, len(o.patch(o.judge(head), 999).Files), 1)

	o.interfere(func(w http.ResponseWriter, _ *http.Request, _ string) bool {
		w.WriteHeader(http.StatusBadGateway)
		return true
	})
	if _, err := o.tryJudge(head); err == nil || !strings.Contains(err.Error(), "502") {
		t.Errorf("got %v", err)
	}
	o.interfere(nil)
	downloads := o.asked("command=fetch")
	o.judge(head)
	wantSame(t, o.asked("command=fetch"), downloads)
}

func TestRefusalsAreToldApartAndHoldNoToken(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	head := o.propose(nil, revisions{"a": plain("1")})
	o.patch(o.judge(head), 999)
	answer := func(code int, text string) error {
		o.interfere(func(w http.ResponseWriter, _ *http.Request, _ string) bool {
			w.WriteHeader(code)
			fmt.Fprint(w, text)
			return true
		})
		_, err := o.tryJudge(head)
		if err == nil || strings.Contains(err.Error(), originToken) {
			t.Errorf("%d %s: got %v", code, text, err)
		}
		return err
	}
	wantError(t, answer(http.StatusForbidden, originToken), forge.ErrForbidden)
	wantError(t, answer(http.StatusNotFound, ""), forge.ErrNotFound)
	wantError(t, answer(http.StatusOK, "<html>Sign in"), errProtocol)
	if _, ok := errors.AsType[*forge.LimitedError](answer(http.StatusTooManyRequests, "")); !ok {
		t.Error("429 is no rate limit")
	}
	_ = answer(http.StatusOK, fmt.Sprintf("%04xERR %s", 8+len(originToken), originToken))

	noError(t, filepath.WalkDir(o.mirrors.dir, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), originToken) {
			t.Errorf("%s holds the token", path)
		}
		return err
	}))
}

func TestNoGitProcessIsHandedTheToken(t *testing.T) {
	o := newOrigin(t)
	head := o.propose(revisions{"old": plain(poem)}, revisions{"old": {}, "new": plain(poem + "seven\n")})
	program, err := exec.LookPath("git")
	noError(t, err)
	bin := t.TempDir()
	spy := fmt.Sprintf("#!/bin/sh\n{ echo \"$@\"; env; } >>'%s/seen'\nexec '%s' \"$@\"\n", bin, program)
	noError(t, os.WriteFile(filepath.Join(bin, "git"), []byte(spy), 0o700))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("HUMANGATE_GITEA_TOKEN", originToken)

	o.patch(o.judge(head), 999)
	seen, err := os.ReadFile(filepath.Join(bin, "seen"))
	noError(t, err)
	header := base64.StdEncoding.EncodeToString([]byte(o.remote.User + ":" + originToken))
	for text, want := range map[string]bool{"index-pack": true, "diff-tree": true, originToken: false, header: false} {
		if strings.Contains(string(seen), text) != want {
			t.Errorf("whether git saw %s is not %t", text, want)
		}
	}
}

func TestRedirectsStayOnTheForge(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	head := o.commit("main", nil)
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer other.Close()
	o.interfere(func(w http.ResponseWriter, r *http.Request, _ string) bool {
		to, ok := map[string]string{"/renamed.git/info/refs": "", "/moved.git/info/refs": other.URL}[r.URL.Path]
		if ok {
			http.Redirect(w, r, to+"/repo.git/info/refs?"+r.URL.RawQuery, http.StatusMovedPermanently)
		}
		return ok
	})
	o.remote.URL = strings.Replace(o.remote.URL, "repo.git", "renamed.git", 1)
	o.judge(head)
	o.remote.URL = strings.Replace(o.remote.URL, "renamed.git", "moved.git", 1)
	if _, err := o.tryJudge(head); err == nil || !strings.Contains(err.Error(), "redirect") {
		t.Errorf("got %v", err)
	}
}

func TestASilentServerIsGivenUp(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	ctx, cancel := context.WithCancel(t.Context())
	o.interfere(func(_ http.ResponseWriter, r *http.Request, _ string) bool {
		cancel()
		<-r.Context().Done()
		return true
	})
	_, err := o.mirrors.Fetch(ctx, o.want())
	wantError(t, err, context.Canceled)

	o.mirrors.limits.stall = 10 * time.Millisecond
	_, err = o.fetch(o.want())
	wantError(t, err, errStalled)
}

func TestHistoryHasALimit(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	o.mirrors.limits.history = 100
	_, err := o.tryJudge(o.commit("main", revisions{"a": plain("1")}))
	wantError(t, err, ErrTooLarge)
}

func TestAServerWithoutFiltersWorks(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	o.git("", "config", "uploadpack.allowFilter", "false")
	wantSame(t, len(o.patch(o.judge(o.propose(nil, revisions{"a": plain("1")})), 999).Files), 1)
}

func TestGitNeverFetchesOrReadsTheUsersSettings(t *testing.T) {
	o := newOrigin(t)
	broken := filepath.Join(t.TempDir(), ".gitconfig")
	noError(t, os.WriteFile(broken, []byte("[not a config"), 0o600))
	t.Setenv("HOME", filepath.Dir(broken))
	t.Setenv("GIT_CONFIG_GLOBAL", broken)
	t.Setenv("GIT_OBJECT_DIRECTORY", t.TempDir())
	j := o.judge(o.propose(nil, revisions{"a": plain("1")}))

	// Even a mirror that someone has pointed at a remote, over an allowed protocol, stays put.
	read := command{args: []string{"-c", "remote.origin.promisor=true", "-c", "remote.origin.url=" + o.dir, "cat-file", "blob", j.Files[0].Rows[0].NewID},
		env: []string{"GIT_ALLOW_PROTOCOL=file", "GIT_OBJECT_DIRECTORY=" + t.TempDir()}}
	if _, err := j.repo.output(t.Context(), read); err == nil {
		t.Error("git fetched a blob by itself")
	}
	read.env = append(read.env, "GIT_NO_LAZY_FETCH=0")
	_, err := j.repo.output(t.Context(), read)
	noError(t, err)
}

func TestADamagedMirrorIsRebuilt(t *testing.T) {
	t.Parallel()
	garble := func(path string) error {
		old, _ := os.ReadFile(path)
		return errors.Join(os.RemoveAll(path), os.WriteFile(path, []byte(noise(max(len(old), 99))), 0o600))
	}
	inside := func(path string) error {
		old, err := os.ReadFile(path)
		copy(old[12:len(old)-20], noise(len(old)))
		return errors.Join(err, os.Remove(path), os.WriteFile(path, old, 0o600))
	}
	for _, c := range []struct {
		name, files string
		damage      func(string) error
	}{
		{"deleted", "..", os.RemoveAll}, {"no packs", "objects/pack/*", os.Remove}, {"only indexes", "objects/pack/*.pack", os.Remove},
		{"no pack folder", packFolder, os.RemoveAll}, {"no scratch folder", scratchFolder, os.RemoveAll},
		{"packs", "objects/pack/*.pack", garble}, {"objects", "objects/pack/*.pack", inside}, {"indexes", "objects/pack/*.idx", garble},
		{"config", "config", garble}, {"HEAD", "HEAD", garble}, {"refs", "refs", garble}, {"packed refs", "packed-refs", garble},
		{"tips", tipsFile, garble}, {"lock", "config.lock", garble},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			o := newOrigin(t)
			head := o.propose(revisions{"a": plain(poem), ".humangate.yml": plain("threshold: 1\n"), ".gitattributes": plain("INDEX.md -linguist-generated\n")},
				revisions{"a": plain("2\n"), "INDEX.md": plain("3\n")})
			want := o.patch(o.judge(head), 999)
			for _, restart := range []bool{false, true} {
				paths := []string{filepath.Join(o.mirrorDir(), c.files)}
				if strings.Contains(c.files, "*") {
					paths, _ = filepath.Glob(paths[0])
				}
				for _, path := range paths {
					noError(t, c.damage(path))
				}
				if restart {
					o.openMirrors(o.mirrors.dir)
				}
				j, err := o.tryJudge(head)
				if err != nil {
					j = o.judge(head)
				}
				wantSame(t, j.policy.Threshold, 1)
				wantSame(t, o.patch(j, 999), want)
			}
		})
	}
}

func TestAMirrorThatLostItsHistoryNeverSaysNoMergeBase(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	base := o.commit("main", revisions{"a": plain("1")})
	o.judge(base)
	first, _ := filepath.Glob(filepath.Join(o.mirrorDir(), packFolder, "*"))
	o.commit("main", revisions{"b": plain("2")}, base)
	head := o.commit("topic", revisions{"c": plain("3")}, base)
	o.judge(head)
	for _, path := range first {
		noError(t, os.Remove(path))
	}
	if _, err := o.tryJudge(head); err == nil || errors.Is(err, ErrNoMergeBase) {
		t.Errorf("got %v", err)
	}
	wantFiles(t, o.judge(head).Change, "ordinary added c")
}

// proposals returns heads that each edit a dozen of the files of one tree.
func (o *origin) proposals(n, files int, base revisions) []string {
	name := func(i int) string { return fmt.Sprintf("d%02d/f%d", i%files%40, i%files) }
	for i := range files {
		base[name(i)] = plain(poem + name(i))
	}
	tip := o.commit("main", base)
	var script strings.Builder
	for i := range n {
		change := revisions{}
		for k := range 12 {
			change[name(12*i+k)] = plain(fmt.Sprintln(poem, i, k))
		}
		script.WriteString(o.script("topic", change, tip))
	}
	return strings.Fields(o.git(script.String(), "fast-import", "--force", "--quiet"))
}

// burst judges and diffs heads with so many jobs at a time.
func (o *origin) burst(heads []string, jobs int) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range jobs {
		workers.Go(func() {
			for i := next.Add(1); i <= int64(len(heads)); i = next.Add(1) {
				j, err := o.tryJudge(heads[i-1])
				var p Patch
				if err == nil {
					p, err = j.repo.Patch(o.t.Context(), j.Change, 60_000)
				}
				if err != nil || len(p.Files) != 12 {
					o.t.Errorf("%d files, error %v", len(p.Files), err)
				}
			}
		})
	}
	workers.Wait()
}

func (o *origin) packs() int {
	packs, err := newMirror(o.mirrorDir()).packs()
	noError(o.t, err)
	return len(packs)
}

func TestABusyMirrorIsRepackedUnderItsJobs(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	heads := o.proposals(maxBusyPacks+8, 24, revisions{})
	o.burst(heads, 2)
	o.mirrors.repacks.Wait()
	if o.packs() >= o.asked("command=fetch") {
		t.Errorf("%d packs", o.packs())
	}
	downloads := o.asked("command=fetch")
	o.burst(heads, 16)
	wantSame(t, o.asked("command=fetch"), downloads)
	noError(t, o.mirrors.Maintain(t.Context()))
}

func TestTwoProcessesCanShareAFolder(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	heads := o.proposals(3, 24, revisions{})
	o.burst(heads[:1], 1)
	first := o.mirrors
	o.openMirrors(first.dir)
	noError(t, os.Remove(filepath.Join(o.mirrorDir(), "config")))
	o.burst(heads[1:2], 1) // the second process rebuilds the mirror
	o.mirrors = first
	o.burst(heads, 3)
}

func TestMaintainRepacksAndRemovesWhatIsNotInUse(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	heads := o.proposals(maxIdlePacks, 24, revisions{})
	o.burst(heads, 1)
	age := func(path string) {
		past := time.Now().Add(-keepUnused - time.Hour)
		noError(t, errors.Join(os.MkdirAll(path, 0o700), os.Chtimes(path, past, past)))
	}
	leftover := filepath.Join(o.mirrorDir(), scratchFolder, "killed")
	age(leftover)
	noError(t, o.mirrors.Maintain(t.Context()))
	_, err := os.Stat(leftover)
	wantError(t, err, fs.ErrNotExist)
	if o.packs() > 3 {
		t.Errorf("%d packs are left", o.packs())
	}
	downloads := o.asked("command=fetch")
	o.burst(heads, 4)
	wantSame(t, o.asked("command=fetch"), downloads)

	m, err := o.mirrors.Fetch(t.Context(), o.want())
	noError(t, err)
	age(o.mirrorDir())
	for _, want := range []int{1, 0} {
		noError(t, o.mirrors.Maintain(t.Context()))
		left, err := os.ReadDir(o.mirrors.dir)
		noError(t, err)
		wantSame(t, len(left), want)
		m.Release()
	}
}

func TestOldGitIsRefused(t *testing.T) {
	t.Parallel()
	for banner, ok := range map[string]bool{"git version 2.39.5 (Apple Git-154)": true, "git version 2.100.0.windows.1": true, "git version 2.39.4": false, "": false} {
		wantSame(t, checkVersion(banner) == nil, ok)
	}
}
