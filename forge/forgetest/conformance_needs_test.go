package forgetest

import (
	"net/url"
	"strconv"
	"strings"
	"testing"

	"humangate/forge"
	"humangate/forge/git"
	"humangate/gate"
)

// This file has what the conformance suite needs beyond a [Host] and a [Repo].

// mergingRepo is a repository of a forge whose adapter is a [forge.Merger].
type mergingRepo interface {
	AllowMerge(t testing.TB, branch string, people ...gate.Person)
	SetMergeStyle(t testing.TB, style string)
}

// queueingRepo is a repository of a forge whose adapter is a [forge.Queuer].
type queueingRepo interface {
	Repo
	Stack(t testing.TB, as Account, numbers ...int)
	CommentViaApp(t testing.TB, as Account, number int, body string) int64
	Enqueue(t testing.TB, as Account, number int) forge.Group
	Dequeue(t testing.TB, as Account, number int)
	Groups(target string) []forge.Group
	MergeGroup(t testing.TB, target string) bool
}

// workingCopy is a [Work], or its like for the fake forge, which real git can't reach.
type workingCopy interface {
	Branch(t testing.TB, name, from string)
	Commit(t testing.TB, files map[string]string) string
	Push(t testing.TB)
	PushTo(t testing.TB, url, refspec string)
	pushAll(t testing.TB, refspecs ...string)
	commitsOnMain(t testing.TB) int
}

func clone(t *testing.T, repo Repo, as Account) workingCopy {
	t.Helper()
	if fake, ok := repo.(fakeRepo); ok {
		return &fakeWork{repo: fake.repo, as: as.Person, main: fake.repo.Tip("main")}
	}
	return gitWork{Clone(t, repo, as)}
}

type gitWork struct{ *Work }

func (w gitWork) pushAll(t testing.TB, refspecs ...string) {
	t.Helper()
	w.Git(t, append([]string{"push", "--quiet", "origin"}, refspecs...)...)
}

func (w gitWork) commitsOnMain(t testing.TB) int {
	t.Helper()
	w.Git(t, "fetch", "--quiet")
	n, err := strconv.Atoi(w.Git(t, "rev-list", "--count", "origin/main"))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// wantMainAt checks that the branch main can be fetched with the remote's address and credentials.
func wantMainAt(t *testing.T, host Host, remote forge.Remote) {
	t.Helper()
	if fake, ok := host.(fakeHost); ok {
		noError(t, errorOf(fake.forge.Client(nil).Fetch(t.Context(), git.Want{Remote: remote, Branches: []string{"main"}})))
		return
	}
	address, err := url.Parse(remote.URL)
	noError(t, err)
	address.User = url.UserPassword(remote.User, remote.Password)
	if refs := (&Work{Dir: t.TempDir()}).Git(t, "ls-remote", address.String()); !strings.Contains(refs, "refs/heads/main") {
		t.Errorf("git sees %q", refs)
	}
}
