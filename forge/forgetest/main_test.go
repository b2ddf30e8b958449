package forgetest

import (
	"errors"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var testGitea struct {
	once sync.Once
	host *Gitea
	err  error
}

func TestMain(m *testing.M) {
	m.Run()
	if testGitea.host != nil {
		testGitea.host.Close()
	}
}

// sharedGitea returns the one Gitea of this package's tests.
func sharedGitea(t *testing.T) *Gitea {
	t.Helper()
	testGitea.once.Do(func() { testGitea.host, testGitea.err = StartGitea() })
	noError(t, testGitea.err)
	return testGitea.host
}

// ownGitHub starts a stand-in that ends with the test.
func ownGitHub(t *testing.T, options GitHubOptions) *GitHub {
	t.Helper()
	g, err := StartGitHub(options)
	noError(t, err)
	t.Cleanup(g.Close)
	return g
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got the error %v, want %v", what, got, want)
	}
}

func wantSame[T any](t *testing.T, what string, got, want T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, append(options, cmpopts.EquateEmpty())...); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// errorOf drops a call's result.
func errorOf[T any](_ T, err error) error { return err }
