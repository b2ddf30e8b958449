package git

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// unfolding returns a commit of a few small trees that hold 10^depth files.
func (o *origin) unfolding(base string, depth int) string {
	id, kind := o.git("x", "hash-object", "-w", "--stdin"), "100644 blob"
	for range depth {
		var entries strings.Builder
		for i := range 10 {
			fmt.Fprintf(&entries, "%s %s\t%d\n", kind, id, i)
		}
		id, kind = o.git(entries.String(), "mktree"), "040000 tree"
	}
	return o.git("", "commit-tree", "-m", "many", "-p", base, id)
}

func TestTooManyFilesAreRefused(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	base := o.commit("main", revisions{"a": plain("1")})
	_, err := o.tryJudge(o.unfolding(base, 5)) // and a is deleted
	wantError(t, err, errRowLimit)
	if runtime.GOOS == "linux" {
		_, err = o.tryJudge(o.unfolding(base, 12))
		wantError(t, err, ErrTooLarge)
	}
	_, err = o.tryJudge(o.commit("topic", revisions{strings.Repeat(strings.Repeat("n", 255)+"/", maxPathBytes/256) + "x": plain("")}, base))
	wantError(t, err, ErrTooLarge)

	o.judge(base)
	wantSame(t, o.asked("want "+base), 0) // the mirror was not taken for damaged
}

func TestTooManyMergeBasesAreRefused(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	root := o.commit("main", nil)
	var script strings.Builder
	for range maxBases + 1 {
		script.WriteString(o.script("side", nil, root))
	}
	bases := strings.Fields(o.git(script.String(), "fast-import", "--force", "--quiet"))
	o.commit("main", nil, bases...)
	_, err := o.tryJudge(o.commit("topic", nil, bases...))
	wantError(t, err, ErrTooLarge)
	wantSame(t, len(o.judge(o.commit("topic", nil, bases[1:]...)).Bases), maxBases)
}

func TestTooManyAttributesAreRefused(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	_, err := o.tryJudge(o.propose(revisions{".gitattributes": plain(strings.Repeat("\n", maxAttributeBytes+1))}, revisions{"a": plain("1")}))
	wantError(t, err, errAttributeLimit)
}
