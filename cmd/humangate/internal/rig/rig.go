// Package rig runs the built program end to end, against a real Gitea, the
// GitHub stand-in and a real Redis. A test package needs
//
//	func TestMain(m *testing.M) { rig.Main(m) }
//
// and then tells stories:
//
//	rig.OnBoth(t, func(t *testing.T, host forgetest.Host) {
//		s := rig.NewStory(t, host, nil)
//		pull := s.Open(rig.Files("src", 12))
//		card := pull.WaitState("waiting")
//		pull.Accepted(s.Maintainer, "/approve "+card.Digest)
//		pull.WaitSignal(gate.Success)
//	})
//
// Every wait is for a condition, and fails the test after [forgetest.Patience].
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"testing"

	"humangate/forge/forgetest"
)

// Main runs the tests, stops whatever they share, and returns their exit code.
func Main(m *testing.M) int {
	// Under nohup, the programs that tests hang up on would ignore that too. They
	// inherit a signal that is ignored, but not one that is caught and dropped.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	defer closeShared()
	return m.Run()
}

var shared struct {
	sync.Mutex
	closers []func()
}

func closeLater(closer func()) {
	shared.Lock()
	defer shared.Unlock()
	shared.closers = append(shared.closers, closer)
}

// closeShared stops the hosts and removes the build.
func closeShared() {
	shared.Lock()
	defer shared.Unlock()
	for _, closer := range shared.closers {
		closer()
	}
	shared.closers = nil
}

var gitea = sync.OnceValues(func() (*forgetest.Gitea, error) {
	host, err := forgetest.StartGitea()
	if err == nil {
		closeLater(host.Close)
	}
	return host, err
})

var githubs sync.Map // *forgetest.GitHub by testing.TB

var binary = sync.OnceValues(func() (string, error) {
	if built := os.Getenv("HUMANGATE_TEST_BINARY"); built != "" {
		return built, nil
	}
	dir, err := os.MkdirTemp("", "humangate-build-")
	if err != nil {
		return "", err
	}
	closeLater(func() { _ = os.RemoveAll(dir) }) // at worst it stays in the temporary folder
	built := filepath.Join(dir, "humangate")
	info, ok := debug.ReadBuildInfo()
	race := ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	out, err := exec.Command("go", "build", fmt.Sprint("-race=", race), "-buildvcs=false", "-o", built, "humangate/cmd/humangate").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building humangate: %w\n%s", err, out)
	}
	return built, nil
})

func must[T any](t testing.TB, get func() (T, error)) T {
	t.Helper()
	value, err := get()
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// Gitea returns the real Gitea that all tests share.
func Gitea(t testing.TB) *forgetest.Gitea {
	t.Helper()
	return must(t, gitea)
}

// GitHub returns the GitHub stand-in of this very test. A bot sweeps every
// repository that has the App, so bots with stores of their own can't share one.
func GitHub(t testing.TB) *forgetest.GitHub {
	t.Helper()
	if host, ok := githubs.Load(t); ok {
		return host.(*forgetest.GitHub)
	}
	host := StartGitHub(t, forgetest.GitHubOptions{})
	githubs.Store(t, host)
	t.Cleanup(func() { githubs.Delete(t) })
	return host
}

// StartGitHub starts a stand-in that ends with the test.
func StartGitHub(t testing.TB, options forgetest.GitHubOptions) *forgetest.GitHub {
	t.Helper()
	host := must(t, func() (*forgetest.GitHub, error) { return forgetest.StartGitHub(options) })
	t.Cleanup(host.Close)
	return host
}

// Binary returns the path of the program: the one that HUMANGATE_TEST_BINARY
// names, or else a fresh build, with the race detector if the tests have it.
func Binary(t testing.TB) string {
	t.Helper()
	return must(t, binary)
}

// OnBoth tells a story on each forge, in parallel subtests. The caller decides
// whether t itself is parallel. A story that wants several bots with stores of
// their own calls OnBoth once for each: see [GitHub].
func OnBoth(t *testing.T, story func(t *testing.T, host forgetest.Host)) {
	t.Helper()
	t.Run("gitea", func(t *testing.T) {
		t.Parallel()
		story(t, Gitea(t))
	})
	t.Run("github", func(t *testing.T) {
		t.Parallel()
		story(t, GitHub(t))
	})
}

// Eventually waits until check returns nil, or fails with its last error.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	var last error
	if !forgetest.Poll(func() bool { last = check(); return last == nil }) {
		t.Fatalf("after %s: %v", forgetest.Patience, last)
	}
}

// Until waits for a condition. what completes "waited for ..." in the failure.
func Until(t testing.TB, what string, done func() bool) {
	t.Helper()
	if !forgetest.Poll(done) {
		t.Fatalf("waited %s for %s", forgetest.Patience, what)
	}
}
