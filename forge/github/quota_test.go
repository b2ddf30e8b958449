package github_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"humangate/forge/forgetest"
	"humangate/forge/github"
)

func TestEachCallIsOneRequest(t *testing.T) {
	t.Parallel()
	s := newScene(t, forgetest.GitHubOptions{})
	options := s.host.Options()
	var observed []string
	options.Observe = func(method string, status int) { observed = append(observed, fmt.Sprint(method, status)) }
	var err error
	s.adapter, err = github.New(options)
	noError(t, err)
	noError(t, errorOf(s.adapter.Self(t.Context())))
	for name, call := range s.repeatable(t.Context()) {
		s.host.ResetRequests()
		observed = nil
		noError(t, errorOf(s.adapter.Self(t.Context())))
		noError(t, call())
		noError(t, errorOf(s.adapter.Remote(t.Context(), s.ref)))
		sent := s.host.Requests()
		if len(sent) != 1 || !slices.Equal(observed, []string{fmt.Sprint(sent[0].Method, sent[0].Status)}) {
			t.Errorf("%s sent %+v, and reported %q", name, sent, observed)
		}
	}
}

func TestASweepOverAnUnchangedRepositoryCostsNoQuota(t *testing.T) {
	t.Parallel()
	s := newScene(t, forgetest.GitHubOptions{})
	calls := s.repeatable(t.Context())
	sweep := func() (remaining int) {
		s.ResetRequests()
		for _, name := range []string{"Repo", "OpenPulls", "Groups", "Pull", "Status", "Comments"} {
			noError(t, calls[name]())
		}
		remaining, limit := s.adapter.Quota(s.ref)
		if limit != 5000 {
			t.Errorf("the limit is %d", limit)
		}
		return remaining
	}
	if first, second := sweep(), sweep(); first != 4994 || second != first {
		t.Errorf("%d calls are left after one sweep and %d after two, want 4994 both times", first, second)
	}
	sent := s.Requests()
	if len(sent) != 6 || slices.ContainsFunc(sent, func(r forgetest.GitHubRequest) bool { return r.Status != http.StatusNotModified }) {
		t.Errorf("the second sweep must ask all six again, and hear 304: %+v", sent)
	}
}

func TestOpenPullsAreWholeAcrossPages(t *testing.T) {
	t.Parallel()
	s := newScene(t, forgetest.GitHubOptions{})
	agent := s.host.Cast().Agent
	var commits []forgetest.GitHubCommit
	for i := range 100 {
		commits = append(commits, forgetest.GitHubCommit{Branch: fmt.Sprint("b", i), Files: map[string]string{"a": fmt.Sprint(i)}})
	}
	s.Import(t, agent, commits...)
	want := []int{1}
	for _, c := range commits {
		want = append(want, s.Open(t, agent, c.Branch, "main"))
	}
	check := func(want []int) {
		t.Helper()
		if got, err := s.adapter.OpenPulls(t.Context(), s.ref); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	}
	// The oldest comes last, so the first page stays as it is all along.
	s.Close(t, agent, 1)
	check(want[1:])
	s.Reopen(t, agent, 1)
	check(want)
	s.Close(t, agent, 1)
	check(want[1:])
}
