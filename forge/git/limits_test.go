package git

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"humangate/internal/meaning"
)

// unfolding returns a commit of a few small trees that hold 10^depth files.
func (o *origin) unfolding(base string, depth int) string {
	return o.unfoldingOf("100644 blob", o.git("x", "hash-object", "-w", "--stdin"), base, depth)
}

// unfoldingOf is unfolding with any object in the place of each file.
func (o *origin) unfoldingOf(kind, id, base string, depth int) string {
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

func TestLargeAttributesAreReadByGitAndNotKeptParsed(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	text := "*.pb.go linguist-generated\n" + strings.Repeat("a b\n", maxParsedBytes/8)
	base := o.commit("main", revisions{attributesFile: plain(text), "d/" + attributesFile: plain(text)})
	j := o.judge(o.commit("topic", revisions{"a": plain("1"), "d/a.pb.go": plain("1")}, base))
	wantFiles(t, j.Change, "ordinary added a", "generated added d/a.pb.go")
	a, err := j.repo.readAttributes(t.Context(), base, "")
	noError(t, err)
	wantSame(t, a.generated == nil, true)
}

func TestASearchOfTheTargetIsBounded(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	base := o.commit("main", nil)
	holding := func(path string, depth int) string {
		return o.unfoldingOf("040000 tree", o.git("", "rev-parse", o.commit("part", revisions{path: plain("{}")}, base)+"^{tree}"), base, depth)
	}
	long := strings.Repeat("n", 2000) + "/"
	for _, target := range []string{holding("package.json", 6), holding(long+"package.json", 4)} {
		m, err := o.mirrors.Fetch(t.Context(), o.want(target))
		noError(t, err)
		defer m.Release()
		_, err = m.surveyed(t.Context(), target, meaning.Surveyed)
		wantError(t, err, ErrTooLarge)

		// The same when it goes on from an earlier commit's listing.
		_, err = m.surveyed(t.Context(), base, meaning.Surveyed)
		noError(t, err)
		_, err = m.surveyed(t.Context(), target, meaning.Surveyed)
		wantError(t, err, ErrTooLarge)
	}
}
