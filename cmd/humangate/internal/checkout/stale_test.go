package checkout_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

func TestAskingForTheDefaultBranchAsksTheUserNothing(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	r := newRepo(t).clone()
	r.hook("askpass", "touch "+r.path("asked"))
	r.configure("core.askPass=" + r.path(".git/hooks/askpass"))
	r.git("remote", "set-url", "origin", server.URL+"/app.git")
	r.write(".git/FETCH_HEAD", "") // as a fetch that failed leaves it

	d := r.defaultBranch()
	if d.Name != "origin/main" || !strings.Contains(strings.Join(d.Doubts, ""), "may be wrong") {
		t.Errorf("got %s, with the doubts %q", d.Name, d.Doubts)
	}
	if _, err := os.Stat(r.path("asked")); err == nil {
		t.Error("the user was asked for a password")
	}
}

func TestAFetchCountsOnlyForItsOwnRemote(t *testing.T) {
	t.Parallel()
	origin := newRepo(t)
	r, fork := origin.clone(), origin.clone()
	origin.git("branch", "--move", "trunk")
	r.git("remote", "add", "fork", fork.url())
	r.git("fetch", "--all")
	same(t, r.defaultBranch().Name, "origin/trunk")
}
