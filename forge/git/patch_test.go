package git

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"humangate/gate"
)

func linesByPath(c gate.Change) map[gate.Path]gate.Lines {
	all := map[gate.Path]gate.Lines{}
	for _, f := range c.Files {
		if f.Lines != nil {
			all[f.Path] = *f.Lines
		}
	}
	return all
}

func TestPatchOfEveryKindOfFile(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	one, two := strings.Repeat("1", 40), strings.Repeat("2", 40)
	p := o.patch(o.judge(o.propose(
		revisions{"edit": plain("-- a\nb"), "run": plain("x\n"), "old": plain(poem), "link": plain("file\n"), "module": {modeSubmodule, one}},
		revisions{"edit": plain("++ a\nb"), "run": {"100755", "x\n"}, "old": {}, "new": plain(poem + "seven\n"),
			"link": {"120000", "edit"}, "module": {modeSubmodule, two}, "image": plain("\x00"), "em\npty": plain("")})), 1<<20)

	wantSame(t, p.Files, map[gate.Path]string{
		"edit":    "diff --git a/edit b/edit\n--- a/edit\n+++ b/edit\n@@ -1,2 +1,2 @@\n--- a\n+++ a\n b\n\\ No newline at end of file\n",
		"run":     "diff --git a/run b/run\nold mode 100644\nnew mode 100755\n",
		"new":     "diff --git a/old b/new\nrename from old\nrename to new\n--- a/old\n+++ b/new\n@@ -4,3 +4,4 @@ three\n four\n five\n six\n+seven\n",
		"link":    "diff --git a/link b/link\nold mode 100644\nnew mode 120000\n--- a/link\n+++ b/link\n@@ -1 +1 @@\n-file\n+edit\n\\ No newline at end of file\n",
		"module":  "diff --git a/module b/module\n--- a/module\n+++ b/module\n@@ -1 +1 @@\n-Subproject commit " + one + "\n+Subproject commit " + two + "\n",
		"image":   "diff --git a/image b/image\nnew file mode 100644\nBinary files /dev/null and b/image differ\n",
		"em\npty": `diff --git "a/em\012pty" "b/em\012pty"` + "\nnew file mode 100644\n",
	})
	both := gate.Lines{Added: 1, Removed: 1}
	wantSame(t, linesByPath(p.Change), map[gate.Path]gate.Lines{
		"edit": both, "run": {}, "new": {Added: 1}, "link": both, "module": both, "image": {Binary: true}, "em\npty": {}})
}

func TestGitCanApplyThePatch(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	base, change := revisions{"gone": plain("bye\n")}, revisions{"gone": {}, "long": plain(strings.Repeat("diff ", maxPathBytes) + "\r\n")}
	for _, name := range oddNames {
		base[name], change[name] = plain(poem), plain(name+poem)
	}
	head := o.propose(base, change)
	p := o.patch(o.judge(head), 1<<20)

	o.git("", "read-tree", "main")
	o.git(strings.Join(slices.Collect(maps.Values(p.Files)), ""), "apply", "--cached")
	wantSame(t, o.git("", "write-tree"), o.git("", "rev-parse", head+"^{tree}"))
}

func TestNoAttributeHidesOrRevealsText(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	j := o.judge(o.propose(
		revisions{".humangate.yml": plain("lines: 5\n"), ".gitattributes": plain("* binary\n")},
		revisions{"a/.gitattributes": plain("* -diff\nimage diff\n"), "a/code": plain(poem), "a/image": plain("\x00\n"), "work/x": plain("x")}))
	wantSame(t, linesByPath(j.Change), map[gate.Path]gate.Lines{"a/.gitattributes": {Added: 2}, "a/code": {Added: 6}, "a/image": {Binary: true}})
	if text := o.patch(j, 1<<20).Files["a/code"]; !strings.Contains(text, "+six\n") {
		t.Errorf("the patch is %q", text)
	}
}

func TestPatchSpendsItsLimitOnWholeFilesThatMatterMost(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	j := o.judge(o.propose(nil, revisions{"INDEX.md": plain("1\n"), "a": plain(strings.Repeat(poem, 99)), "b": plain("2\n"), "z/CODEOWNERS": plain("3\n")}))
	whole := o.patch(j, 1<<20)
	first := len(whole.Files["z/CODEOWNERS"])
	for limit, want := range map[int][]gate.Path{0: nil, first: {"z/CODEOWNERS"}, first + 110: {"b", "z/CODEOWNERS"}} {
		p := o.patch(j, limit)
		wantSame(t, slices.Sorted(maps.Keys(p.Files)), want)
		wantSame(t, p.Change, whole.Change)
	}
	wantSame(t, len(linesByPath(j.Change)), 0) // the caller's change is as it was
}

func TestPatchHasAFileWithAFindingFirstThoughItIsNotCounted(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	j := o.judge(o.propose(nil, revisions{"CODEOWNERS": plain("1\n"), "work/setup.py": plain("2\n")}))
	j.Change.Files[1].Findings = []gate.Finding{{Guard: gate.GuardInstallScripts}}
	limit := len(o.patch(j, 1<<20).Files["work/setup.py"])
	wantSame(t, slices.Sorted(maps.Keys(o.patch(j, limit).Files)), []gate.Path{"work/setup.py"})
}

func TestPatchBetweenTwoVersionsOfAChange(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	base := o.commit("main", nil)
	approved := o.judge(o.commit("topic", revisions{"a": plain("yes\n")}, base))
	j := o.judge(o.commit("topic", revisions{"a": plain("no\n")}, base))
	row := &j.Files[0].Rows[0]
	row.OldMode, row.OldID = modeFile, approved.Files[0].Rows[0].NewID
	wantSame(t, o.patch(j, 999).Files["a"], "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-yes\n+no\n")
}

func noise(size int) string {
	b := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return string(b)
}

func TestADownloadStopsAtTheBlobLimit(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	o.mirrors.limits.blobs = 100_000
	big := noise(200_000)
	head := o.propose(
		revisions{".humangate.yml": plain("lines: 1000\n"), "old": plain(big), "same": plain(poem)},
		revisions{"old": {}, "new": plain(big + "x"), "same": {}, "moved": plain(poem), "CODEOWNERS": plain("x\n")})

	j := o.judge(head)
	wantFiles(t, j.Change, "protected added CODEOWNERS", "ordinary renamed moved from same", "ordinary added new", "ordinary deleted old")
	p := o.patch(j, 1<<20)
	wantSame(t, j.Oversize && p.Change.Oversize, true)
	wantSame(t, slices.Sorted(maps.Keys(p.Files)), []gate.Path{"CODEOWNERS", "moved"})
	left, err := os.ReadDir(filepath.Join(o.mirrorDir(), scratchFolder))
	noError(t, err)
	wantSame(t, len(left), 0)

	o.patch(o.judge(head), 1<<20)
	downloads := o.asked("command=fetch")
	o.patch(o.judge(head), 1<<20)
	wantSame(t, o.asked("command=fetch"), downloads)
}

// The download is small here, since it has the blob once and compressed.
func TestTheBlobLimitGoesByWhatIsRead(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	j := o.judge(o.propose(nil, revisions{"a": plain("1\n"), "work/big": plain(strings.Repeat("\x00", 1<<20))}))
	for i := range maxBlobBytes>>20 - 1 {
		f := j.Files[1]
		f.Path += gate.Path(pairName(i))
		j.Files = append(j.Files, f)
	}
	p := o.patch(j, 1<<20)
	wantSame(t, p.Change.Oversize, true)
	wantSame(t, linesByPath(p.Change)["a"], gate.Lines{Added: 1})
	wantSame(t, len(linesByPath(p.Change)), len(j.Files)-1)
}
