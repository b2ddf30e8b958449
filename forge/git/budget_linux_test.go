package git

import (
	"strings"
	"testing"
)

// It is not parallel, since all tests share the budget that it lowers.
func TestAFileThatGitHasNoMemoryForHidesNoOtherDiff(t *testing.T) {
	usual := blobBudget
	t.Cleanup(func() { blobBudget = usual })
	blobBudget.memory = 64 << 20

	o := newOrigin(t)
	manyLines := strings.Repeat("\n", maxBlobBytes/8)
	j := o.judge(o.propose(revisions{".humangate.yml": plain("lines: 500\n")}, revisions{"large": plain(manyLines), "small": plain("one\n")}))
	p := o.patch(j, 1<<20)
	wantSame(t, []int{len(p.Files), len(linesByPath(j.Change))}, []int{1, 1})
	wantSame(t, strings.HasSuffix(p.Files["small"], "+one\n"), true)
	wantSame(t, j.Oversize && p.Change.Oversize, true)
}
