package checkout_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/checkout"
)

func (r repo) destination() (*checkout.Checkout, checkout.Destination) {
	r.t.Helper()
	c := r.open()
	d, err := c.Destination(r.t.Context())
	check(r.t, err)
	return c, d
}

func (r repo) refs() string { return r.git("for-each-ref", "--format=%(refname) %(objectname)") }

func TestAPushSendsOneCommitToOneBranchWhateverTheSettings(t *testing.T) {
	t.Parallel()
	origin := newRepo(t).clone("--bare")
	r := origin.clone()
	judged := r.commit("a.txt", "judged\n")
	r.git("tag", "--annotate", "--message", "Release", "v1")
	r.git("branch", "other")
	r.commit("a.txt", "not judged\n")
	r.configure("push.followTags=true", "remote.origin.mirror=true")
	r.hook("pre-push", "echo checked")

	c, d := r.destination()
	var said string
	check(t, c.Push(t.Context(), d, judged, func(text string) { said += text }))
	same(t, origin.refs(), "refs/heads/main "+judged)
	same(t, said, "checked\n")
}

func TestAChildThatAHookLeavesBehindHoldsNothingUp(t *testing.T) {
	t.Parallel()
	origin := newRepo(t).clone("--bare")
	r := origin.clone()
	for _, hook := range []string{"pre-commit", "pre-push"} {
		r.hook(hook, `while [ -d "$PWD" ]; do sleep 0.2; done &`) // until the test is over
	}
	r.write("a.txt", "judged\n")
	c, s := r.snapshot()
	made, err := c.Commit(t.Context(), s, "Edit", ignore)
	check(t, err)
	c, d := r.destination()
	check(t, c.Push(t.Context(), d, made, ignore))
	same(t, origin.refs(), "refs/heads/main "+made)
}

func TestAPushNeverForcesAndObeysTheUsersHook(t *testing.T) {
	t.Parallel()
	origin := newRepo(t).clone("--bare")
	r := origin.clone()
	first := r.id("HEAD")
	r.commit("a.txt", "pushed\n")
	r.git("push")
	r.configure("remote.origin.push=+refs/heads/*:refs/heads/*")
	defer origin.untouched()()

	c, d := r.destination()
	wantError(t, c.Push(t.Context(), d, first, ignore), "non-fast-forward")
	r.hook("pre-push", "exit 1")
	wantError(t, c.Push(t.Context(), d, r.commit("a.txt", "more\n"), ignore), "exit status")
}

func TestBranchesAndCommitsComeFromThePushURLAndMoveNothing(t *testing.T) {
	t.Parallel()
	origin := newRepo(t)
	r, fork := origin.clone(), origin.clone()
	fork.git("branch", "--move", "trunk")
	trunk := fork.id("HEAD")
	fork.git("switch", "--create", "topic")
	topic := fork.commit("c.txt", "only in the fork\n")
	fork.git("tag", "v1")
	fork.git("switch", "trunk")
	r.git("switch", "--create", "topic")
	r.configure("remote.origin.pushurl=" + fork.url())
	defer r.untouched()()

	c, d := r.destination()
	live, err := c.Branches(t.Context(), d)
	check(t, err)
	same(t, live, checkout.Branches{Default: "trunk", Tips: map[string]string{"trunk": trunk, "topic": topic}})
	check(t, c.Fetch(t.Context(), d, "", topic))
	if follows, err := c.Contains(t.Context(), topic, trunk); err != nil || !follows {
		t.Errorf("the fetched commit can't be read (%v)", err)
	}
}

func TestAnotherNameForABranchIsNoDestination(t *testing.T) {
	t.Parallel()
	origin := newRepo(t)
	r := origin.clone()
	origin.git("symbolic-ref", "refs/heads/topic", "refs/heads/main")
	r.git("switch", "--create", "topic")
	c, d := r.destination()
	_, err := c.Branches(t.Context(), d)
	wantError(t, err, "only another name for refs/heads/main")
}

func TestWhatIsSaidOfARemoteHasNoCredentials(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	r := newRepo(t)
	r.configure("remote.origin.url=" + strings.Replace(server.URL, "://", "://user:secret@", 1) + "/app.git?token=secret")
	c, d := r.destination()

	_, err := c.Branches(t.Context(), d)
	wantError(t, err, "can't read "+server.URL+"/app.git")
	said := err.Error()
	wantError(t, c.Push(t.Context(), d, r.id("HEAD"), func(text string) { said += text }), "exit status")
	if strings.Contains(said, "secret") {
		t.Errorf("got %s", said)
	}
}
