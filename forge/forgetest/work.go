package forgetest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Work is one person's working copy. No git configuration of the machine or of
// its user applies in it.
type Work struct {
	Dir string
	as  Account
}

// Clone checks out the repository's default branch, with the account's
// credentials in the remote "origin".
func Clone(t testing.TB, repo Repo, as Account) *Work {
	t.Helper()
	w := &Work{Dir: t.TempDir(), as: as}
	w.Git(t, "clone", "--quiet", "--template=", repo.CloneURL(as), ".")
	return w
}

// Git runs git, and returns its output without the last line break.
func (w *Work) Git(t testing.TB, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir = w.Dir
	cmd.Env = w.env()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %s as %s: %v\n%s%s", args[0], w.as.Login, err, out, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

func (w *Work) env() []string {
	email := w.as.Login + "@example.com"
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	return append(env,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "XDG_CONFIG_HOME="+os.DevNull,
		"GIT_TERMINAL_PROMPT=0", "GIT_EDITOR=true",
		"GIT_AUTHOR_NAME="+w.as.Login, "GIT_AUTHOR_EMAIL="+email,
		"GIT_COMMITTER_NAME="+w.as.Login, "GIT_COMMITTER_EMAIL="+email,
		// Housekeeping in the background would outlive the test's folder.
		"GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=maintenance.auto", "GIT_CONFIG_VALUE_0=false",
		"GIT_CONFIG_KEY_1=core.fsync", "GIT_CONFIG_VALUE_1=none",
	)
}

// Branch checks out name, created or reset at from: "main", "origin/main" or a
// commit id. It fetches nothing.
func (w *Work) Branch(t testing.TB, name, from string) {
	t.Helper()
	w.Git(t, "checkout", "--quiet", "--no-track", "-B", name, from)
}

// Commit writes files, deletes those whose content is empty, commits the whole
// working tree, and returns the commit's id.
func (w *Work) Commit(t testing.TB, files map[string]string) (id string) {
	t.Helper()
	for name, content := range files {
		if err := writeOrRemove(filepath.Join(w.Dir, name), content); err != nil {
			t.Fatal(err)
		}
	}
	w.Git(t, "add", "--all", "--force")
	w.Git(t, "commit", "--quiet", "--allow-empty", "--message", "Update files")
	return w.Git(t, "rev-parse", "HEAD")
}

func writeOrRemove(path, content string) error {
	if content == "" {
		return os.Remove(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}

// Push force-pushes the current branch to origin.
func (w *Work) Push(t testing.TB) {
	t.Helper()
	w.PushTo(t, "origin", "HEAD")
}

// PushTo force-pushes a refspec to a URL, such as a fork's.
func (w *Work) PushTo(t testing.TB, url, refspec string) {
	t.Helper()
	w.Git(t, "push", "--quiet", "--force", url, refspec)
}
