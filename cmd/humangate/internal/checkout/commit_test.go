package checkout_test

import (
	"testing"

	"humangate/gate"
)

func ignore(string) {}

func TestACommitIsTheSnapshotWhateverHappenedSince(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.hook("pre-commit", "echo checked")
	r.write("a.txt", "judged\n")
	c, s := r.snapshot()
	r.write("a.txt", "edited later\n")
	r.write("late.txt", "added later\n")

	var said string
	made, err := c.Commit(t.Context(), s, "--amend is only text", func(text string) { said += text })
	check(t, err)
	check(t, c.Close())
	same(t, said, "checked\n")
	same(t, r.git("log", "-1", "--format=%H %P %s", "main"), made+" "+s.Head+" --amend is only text")
	same(t, r.git("show", "main:a.txt"), "judged")
	same(t, r.git("status", "--porcelain"), " M a.txt\n?? late.txt")
}

func TestTheFirstCommitOfARepository(t *testing.T) {
	t.Parallel()
	r := emptyRepo(t)
	r.write("a.txt", "a\n")
	c, s := r.snapshot()
	same(t, s.Head, "")
	same(t, uncommitted(t, c, s), []gate.Path{"a.txt"})
	made, err := c.Commit(t.Context(), s, "Begin", ignore)
	check(t, err)
	same(t, r.git("log", "--format=%H %T"), made+" "+s.Tree)
}

func TestARefusedCommitLeavesTheFilesAndTheIndex(t *testing.T) {
	t.Parallel()
	for want, obstruct := range map[string]func(repo){
		"refused the commit":  func(r repo) { r.hook("pre-commit", "exit 1") },
		"another git process": func(r repo) { r.write(".git/index.lock", "another's") },
		"moved HEAD":          func(r repo) { r.git("commit", "--allow-empty", "--message", "Meanwhile") },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t)
			r.write("a.txt", "edited\n")
			c, s := r.snapshot()
			obstruct(r)
			defer r.untouched(".git/objects")()
			made, err := c.Commit(t.Context(), s, "Edit", ignore)
			wantError(t, err, want)
			same(t, made, "")
		})
	}
}

func TestACommitThatAHookChangedIsAnError(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"pre-commit":  "echo unjudged >b.txt && git add b.txt",
		"post-commit": `git update-ref HEAD "$(git commit-tree -p HEAD -m Again 'HEAD^{tree}')"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t)
			r.hook(name, script)
			r.write("a.txt", "edited\n")
			c, s := r.snapshot()
			_, err := c.Commit(t.Context(), s, "Edit", ignore)
			wantError(t, err, "a git hook changed what was committed")
		})
	}
}
