package git

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"humangate/forge/git/internal/textdiff"
	"humangate/gate"
)

// randomLines is like code: some lines are unique, and others repeat a lot or a little.
func randomLines(r *rand.Rand, n, unique int) (lines []string) {
	common := []string{"\n", "}\n", "\t}\n", "\treturn nil\n", "\r\n", "func f() {\n", "  \n", "@@ -1 +1 @@\n", "-- x\n", "é" + strings.Repeat("ü", 50) + "\n"}
	for range n {
		switch {
		case r.IntN(100) < unique:
			lines = append(lines, fmt.Sprintf("%sv%d\n", strings.Repeat("\t", r.IntN(3)), r.Uint32()))
		case r.IntN(4) == 0:
			lines = append(lines, fmt.Sprintf("\tcall(%d)\n", r.IntN(20)))
		default:
			lines = append(lines, common[r.IntN(1+r.IntN(len(common)))])
		}
	}
	return lines
}

// randomEdit returns a text, and that text with blocks replaced, copied and moved.
func randomEdit(r *rand.Rand) (before, after string) {
	unique := []int{0, 30, 75, 85, 95}[r.IntN(5)]
	old := randomLines(r, r.IntN([]int{5, 40, 200, 900}[r.IntN(4)]), unique)
	now := slices.Clone(old)
	for range 1 + r.IntN(1+r.IntN(12)) {
		size := []int{2, 8, 40, 250}[r.IntN(1+r.IntN(4))]
		from := r.IntN(len(now) + 1)
		to := min(len(now), from+r.IntN(size))
		block := slices.Clone(now[from:to])
		if r.IntN(4) > 0 {
			now = slices.Replace(now, from, to, randomLines(r, r.IntN(size), unique)...)
		}
		if r.IntN(4) == 0 {
			now = slices.Insert(now, r.IntN(len(now)+1), block...)
		}
	}
	join := func(lines []string) string { return strings.TrimSuffix(strings.Join(lines, ""), "\n"[:r.IntN(8)/7]) }
	return join(old), join(now)
}

func TestPatchesApplyAndTheirCountsAreGits(t *testing.T) {
	t.Parallel()
	const files = 600
	o, r := newOrigin(t), rand.New(rand.NewPCG(16, 1))
	base, change, inProcess := revisions{".humangate.yml": plain("lines: 10\n")}, revisions{}, 0
	for i := range files {
		before, after := randomEdit(r)
		base[pairName(i)], change[pairName(i)] = plain(before), plain(after)
		if _, ok := textdiff.Compare(before, after); ok {
			inProcess++
		}
	}
	if inProcess < files*8/10 || inProcess == files {
		t.Errorf("%d of %d files are compared in process, so one of the two ways is hardly tested", inProcess, files)
	}
	head := o.propose(base, change)
	j := o.judge(head)
	p := o.patch(j, 1<<30)
	wantSame(t, p.Change, j.Change)
	wantSame(t, o.judge(head).Change, j.Change) // from memory

	counted := linesByPath(j.Change)
	for line := range strings.Lines(o.git("", "diff-tree", "--numstat", "main", head) + "\n") {
		name := strings.Fields(line)[2]
		got := counted[gate.Path(name)]
		wantSame(t, fmt.Sprintf("%d\t%d\t%s\n", got.Added, got.Removed, name), line)
	}
	o.git("", "read-tree", "main")
	o.git(strings.Join(slices.Collect(maps.Values(p.Files)), ""), "apply", "--cached", "--whitespace=nowarn")
	wantSame(t, o.git("", "write-tree"), o.git("", "rev-parse", head+"^{tree}"))
}

// With one edit there is no other diff as short, but for where it slides to.
func TestAnEditWithOnlyOnePlaceReadsExactlyAsGits(t *testing.T) {
	t.Parallel()
	o, r := newOrigin(t), rand.New(rand.NewPCG(16, 2))
	base, change := revisions{}, revisions{}
	for i := range 400 {
		old := randomLines(r, 1+r.IntN(60), 30)
		old[0] = []string{old[0], "x" + strings.Repeat("ü", 50) + "\n", "$ \t\r\n", "_\xff\n"}[r.IntN(4)]
		at := r.IntN(len(old))
		block := slices.Concat([]string{"first\n"}, randomLines(r, r.IntN(6), 30), []string{"last\n"})
		texts := []string{strings.Join(old, ""), strings.Join(slices.Insert(old, at, block...), "")}
		base[pairName(i)], change[pairName(i)] = plain(texts[i%2]), plain(texts[1-i%2])
	}
	head := o.propose(base, change)
	p := o.patch(o.judge(head), 1<<30)
	for _, text := range strings.SplitAfter(o.git("", "diff-tree", "-p", "main", head)+"\n", "diff --git a/")[1:] {
		_, want, _ := strings.Cut(strings.TrimSuffix(text, "diff --git a/"), "\n@@")
		_, got, _ := strings.Cut(p.Files[gate.Path(text[:len(pairName(0))])], "\n@@")
		wantSame(t, got, want)
	}
}

func TestLargeAndSmallFilesKeepTheirOrderAcrossBatches(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	change, want := revisions{}, map[gate.Path]gate.Lines{}
	for i := range 3 * maxBatchBytes / maxPlainBytes {
		size := maxPlainBytes - 100 + i%3*100
		change[pairName(i)], want[gate.Path(pairName(i))] = plain(strings.Repeat("\n", i)+strings.Repeat("x", size-i)), gate.Lines{Added: i + 1}
	}
	p := o.patch(o.judge(o.propose(nil, change)), 7*maxPlainBytes/2)
	wantSame(t, linesByPath(p.Change), want)
	wantSame(t, slices.Sorted(maps.Keys(p.Files)), slices.Sorted(maps.Keys(want))[:3])
}
