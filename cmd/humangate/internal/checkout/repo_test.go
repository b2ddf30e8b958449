package checkout_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"humangate/cmd/humangate/internal/checkout"
)

// TestMain keeps the developer's own git settings, and a hook's variables, out of the tests.
func TestMain(m *testing.M) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "GIT_") {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.DevNull, "no_proxy": "*",
		"GIT_AUTHOR_NAME": "author", "GIT_AUTHOR_EMAIL": "author@example.test",
		"GIT_COMMITTER_NAME": "author", "GIT_COMMITTER_EMAIL": "author@example.test",
	} {
		_ = os.Setenv(name, value)
	}
	m.Run()
}

// repo is a real repository in a temporary folder.
type repo struct {
	t   *testing.T
	dir string
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want an error with %q", err, words)
	}
}

func folder(t *testing.T) repo {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	return repo{t, dir}
}

// emptyRepo is on main, which has no commit yet.
func emptyRepo(t *testing.T) repo {
	r := folder(t)
	r.git("init", "--template=", "--initial-branch=main")
	return r
}

// newRepo has one commit on main, with a.txt and b.txt.
func newRepo(t *testing.T) repo {
	r := emptyRepo(t)
	r.write("b.txt", "b\n")
	r.commit("a.txt", "a\n")
	return r
}

func (r repo) url() string { return "file://" + r.dir }

func (r repo) clone(flags ...string) repo {
	r.t.Helper()
	to := folder(r.t)
	to.git(append(append([]string{"clone", "--template="}, flags...), r.url(), ".")...)
	return to
}

func (r repo) try(args ...string) (string, error) {
	out, err := exec.Command("git", append([]string{"-C", r.dir, "-c", "maintenance.auto=false"}, args...)...).CombinedOutput()
	return strings.TrimSuffix(string(out), "\n"), err
}

func (r repo) git(args ...string) string {
	r.t.Helper()
	out, err := r.try(args...)
	if err != nil {
		r.t.Fatalf("git %q: %s (%v)", args, out, err)
	}
	return out
}

// configure adds settings, each as key=value.
func (r repo) configure(settings ...string) {
	r.t.Helper()
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		r.git("config", "--add", key, value)
	}
}

func (r repo) path(name string) string { return filepath.Join(r.dir, name) }

func (r repo) write(name, content string) {
	r.t.Helper()
	check(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	check(r.t, os.WriteFile(r.path(name), []byte(content), 0o600))
}

func (r repo) hook(name, script string) {
	r.t.Helper()
	name = ".git/hooks/" + name
	// Written by another process: a parallel test's fork could hold our descriptor, and the hook would be "busy".
	check(r.t, exec.Command("sh", "-c", `mkdir -p "${1%/*}" && printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod +x "$1"`, "sh", r.path(name), script).Run())
}

// commit writes a file, commits everything, and returns the commit's id.
func (r repo) commit(name, content string) string {
	r.t.Helper()
	r.write(name, content)
	r.git("add", "--all")
	r.git("commit", "--message", "Change "+name)
	return r.id("HEAD")
}

func (r repo) id(revision string) string {
	r.t.Helper()
	return r.git("rev-parse", revision)
}

func (r repo) open() *checkout.Checkout {
	r.t.Helper()
	c, err := checkout.Open(r.t.Context(), r.dir)
	check(r.t, err)
	r.t.Cleanup(func() { check(r.t, c.Close()) })
	return c
}

func (r repo) snapshot() (*checkout.Checkout, checkout.Snapshot) {
	r.t.Helper()
	c := r.open()
	s, err := c.Snapshot(r.t.Context())
	check(r.t, err)
	return c, s
}

// untouched returns a check that every file still has the bytes that it has
// now. That includes those in .git, but for the folders to ignore.
func (r repo) untouched(ignore ...string) func() {
	sums := func() map[string]string {
		found := map[string]string{}
		check(r.t, fs.WalkDir(os.DirFS(r.dir), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case slices.Contains(ignore, name):
				return fs.SkipDir
			case entry.IsDir():
				return nil
			}
			content, err := os.ReadFile(r.path(name))
			found[name] = fmt.Sprintf("%.8x", sha256.Sum256(content))
			return err
		}))
		return found
	}
	before := sums()
	return func() {
		r.t.Helper()
		same(r.t, sums(), before)
	}
}
