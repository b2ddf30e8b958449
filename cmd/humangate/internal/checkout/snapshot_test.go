package checkout_test

import (
	"os"
	"testing"

	"humangate/cmd/humangate/internal/checkout"
	"humangate/gate"
)

func uncommitted(t *testing.T, c *checkout.Checkout, s checkout.Snapshot) []gate.Path {
	t.Helper()
	paths, err := c.Uncommitted(t.Context(), s)
	check(t, err)
	return paths
}

func TestASnapshotHasWhatGitAddWouldAndChangesNothing(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	head := r.commit(".gitignore", "*.log\n")
	r.write("staged.txt", "staged\n")
	r.git("add", "staged.txt")
	r.write("a.txt", "edited\n")
	r.write("deep/new\nline é.txt", "untracked\n")
	r.write("ignored.log", "ignored\n")
	check(t, os.Remove(r.path("b.txt")))
	r.configure("core.splitIndex=true")
	r.hook("post-index-change", "touch hook-ran")

	defer r.untouched()()
	c, s := repo{t, r.path("deep")}.snapshot()
	same(t, c.Root, r.dir)
	same(t, s.Head, head)
	same(t, uncommitted(t, c, s), []gate.Path{"a.txt", "b.txt", "deep/new\nline é.txt", "staged.txt"})
	if follows, err := c.Contains(t.Context(), s.Commit, head); err != nil || !follows {
		t.Errorf("the snapshot doesn't follow HEAD (%v)", err)
	}
}

func TestTheScratchFolderIsInNoSnapshotAndIsRemoved(t *testing.T) {
	r := newRepo(t)
	t.Setenv("TMPDIR", r.dir)
	defer r.untouched()()
	c, s := r.snapshot()
	same(t, uncommitted(t, c, s), nil)
	check(t, c.Close())
}

func TestThereIsNoSnapshotWithoutAWorkingTree(t *testing.T) {
	t.Parallel()
	_, err := newRepo(t).clone("--bare").open().Snapshot(t.Context())
	wantError(t, err, "no working tree")
	_, err = checkout.Open(t.Context(), folder(t).path("missing"))
	wantError(t, err, "run this in a git checkout")
}

func TestFilesThatWereNeverCheckedOutAreNotDeletions(t *testing.T) {
	t.Parallel()
	origin := newRepo(t)
	origin.commit("deep/c.txt", "c\n")
	c, s := origin.clone("--sparse").snapshot()
	same(t, uncommitted(t, c, s), nil)

	c, s = origin.clone("--no-checkout").snapshot()
	_, err := c.Uncommitted(t.Context(), s)
	wantError(t, err, "run `git checkout` first")
}

func TestWhatACommitWouldLeaveOutIsFound(t *testing.T) {
	t.Parallel()
	r, library := newRepo(t), newRepo(t)
	r.git("-c", "protocol.file.allow=always", "submodule", "add", library.url(), "library")
	r.commit("c.txt", "c\n")
	r.write("library/a.txt", "edited in the submodule\n")
	r.write("a.txt", "only in the index\n")
	r.write("b.txt", "in both\n")
	r.git("add", "a.txt", "b.txt")
	r.write("a.txt", "a\n")

	c, s := r.snapshot()
	staged, err := c.OnlyStaged(t.Context(), s, uncommitted(t, c, s))
	check(t, err)
	same(t, staged, []checkout.Version{{Path: "a.txt", ID: r.id(":a.txt")}})
	dirty, err := c.DirtySubmodules(t.Context())
	if err != nil || len(dirty) != 1 || dirty[0].Path != "library" {
		t.Errorf("the dirty submodules are %v (%v)", dirty, err)
	}
}

func TestUnfinishedWorkIsNotSettled(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.git("switch", "--create", "other")
	other := r.commit("a.txt", "theirs\n")
	r.git("switch", "main")
	r.commit("a.txt", "ours\n")
	c := r.open()
	check(t, c.Settled(t.Context()))
	conflict := func(command string) {
		t.Helper()
		if out, err := r.try(command, "other"); err == nil {
			t.Fatalf("git %s had no conflict: %s", command, out)
		}
	}
	for _, command := range []string{"merge", "rebase", "cherry-pick", "revert"} {
		conflict(command)
		wantError(t, c.Settled(t.Context()), "git "+command+" is under way")
		r.git(command, "--abort")
	}

	conflict("merge")
	s, err := c.Snapshot(t.Context())
	check(t, err)
	if merged, err := c.Contains(t.Context(), s.Commit, other); err != nil || !merged {
		t.Errorf("the snapshot lacks the commit that is being merged (%v)", err)
	}
	r.git("merge", "--quit")
	wantError(t, c.Settled(t.Context()), "a.txt has a conflict")
}
