package checkout_test

import (
	"os"
	"testing"

	"humangate/cmd/humangate/internal/checkout"
	"humangate/forge/git"
	"humangate/gate"
)

func (r repo) defaultBranch() checkout.Default {
	r.t.Helper()
	d, err := r.open().DefaultBranch(r.t.Context())
	check(r.t, err)
	return d
}

func TestTheDefaultBranchIsTheRecordedOneOrElseAGuess(t *testing.T) {
	t.Parallel()
	origin := newRepo(t)
	main := origin.id("main")
	origin.git("branch", "master")
	origin.git("switch", "--create", "trunk")
	trunk := origin.commit("a.txt", "on trunk\n")
	r := origin.clone()
	want := func(ref checkout.Ref, guessed bool) {
		t.Helper()
		if d := r.defaultBranch(); d.Ref != ref || d.Guessed != guessed {
			t.Errorf("got %s, guessed %t; want %s, guessed %t", d.Ref, d.Guessed, ref, guessed)
		}
	}
	want(checkout.Ref{Name: "origin/trunk", Commit: trunk}, false)
	r.git("remote", "set-head", "origin", "--delete")
	want(checkout.Ref{Name: "origin/main", Commit: main}, true)
	r.git("branch", "--remotes", "--delete", "origin/main", "origin/master")
	r.git("update-ref", "refs/remotes/origin/main/old", main)
	want(checkout.Ref{}, false)
	wantError(t, r.defaultBranch().Unknown(), "fetch it and run")
}

func TestAShallowCloneWorksAndSaysHowToDeepenIt(t *testing.T) {
	t.Parallel()
	origin := newRepo(t)
	origin.git("switch", "--create", "topic")
	origin.commit("a.txt", "on topic\n")
	origin.git("switch", "main")
	r := origin.clone("--depth=1", "--branch=topic")
	wantError(t, r.defaultBranch().Unknown(), "git fetch --unshallow origin")

	r.write("c.txt", "c\n")
	defer r.untouched()()
	c, s := r.snapshot()
	same(t, c.Shallow, true)
	same(t, addedLines(t, c, s.Commit, s.Head), map[gate.Path]int{"c.txt": 1})
}

// countingLines asks for a change in a way that needs its files' content.
func countingLines(head, target string) git.Query {
	return git.Query{Head: head, Target: target, Rules: target, Policy: gate.Policy{Lines: 100}}
}

func addedLines(t *testing.T, c *checkout.Checkout, head, target string) map[gate.Path]int {
	t.Helper()
	change, err := c.Change(t.Context(), countingLines(head, target))
	check(t, err)
	added := map[gate.Path]int{}
	for _, f := range change.Files {
		added[f.Path] = f.Lines.Added
	}
	return added
}

func TestAPartialCloneBorrowsWhatItLacksAndKeepsNoneOfIt(t *testing.T) {
	t.Parallel()
	for _, filter := range []string{"blob:none", "tree:0"} {
		t.Run(filter, func(t *testing.T) {
			t.Parallel()
			origin := newRepo(t)
			origin.configure("uploadpack.allowFilter=true", "uploadpack.allowAnySHA1InWant=true")
			origin.git("switch", "--create", "topic")
			topic := origin.commit("deep/c.txt", "one\ntwo\n")
			origin.git("switch", "main")
			main := origin.commit("a.txt", "main has moved\n")
			r := origin.clone("--filter=" + filter)
			defer r.untouched()()

			c := r.open()
			check(t, c.NeedTrees(t.Context(), topic, main))
			same(t, addedLines(t, c, topic, main), map[gate.Path]int{"deep/c.txt": 2})

			// Without the remote there is an error, and never a smaller change.
			check(t, os.RemoveAll(origin.path(".git")))
			c = r.open()
			err := c.NeedTrees(t.Context(), topic, main)
			if err == nil {
				_, err = c.Change(t.Context(), countingLines(topic, main))
			}
			wantError(t, err, "origin did not send what it lacks")
		})
	}
}

func TestAReplacedCommitIsReadAsTheForgeHasIt(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	first := r.id("HEAD")
	second := r.commit("c.txt", "c\n")
	r.git("replace", second, first)
	files, err := r.open().Files(t.Context(), second)
	check(t, err)
	same(t, files, []gate.Path{"a.txt", "b.txt", "c.txt"})
}
