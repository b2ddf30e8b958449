package git

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"humangate/gate"
)

func pick(r *rand.Rand, words string) string {
	all := strings.Split(words, "|")
	return all[r.IntN(len(all))]
}

// randomAttributes returns a file. With odd, it may have what only git can read.
func randomAttributes(r *rand.Rand, odd bool) string {
	globs := "*|*|**|**|a|a|b|A|*.go|a*|*b*|?|a?|[ab]|[!a]|[^b]*|[a-c].go|**.go|{a,b}|é|*é|a]|!a|#a|.|"
	states := "linguist-generated|linguist-generated|-linguist-generated|!linguist-generated|linguist-generated=true|linguist-generated=false|" +
		"linguist-generated=|linguist-generated=set|linguist-generated=TRUE|-linguist-generated=true|Linguist-Generated|" +
		"gen|gen|-gen|!gen|gen=set|outer|-outer|binary|diff|text|eol=lf"
	if odd {
		globs += `|***|a**|[[:alpha:]]|[b-a]|[]a]|[a|\a|\*|[é]|a\|[a-]|"a`
	}
	var text strings.Builder
	for range r.IntN(7) {
		pattern := pick(r, "|||/|**/") + strings.Join(lo.Times(1+r.IntN(1+r.IntN(3)), func(int) string { return pick(r, globs) }), "/") + pick(r, "||||||||/")
		switch r.IntN(10) {
		case 0:
			pattern = `"` + pick(r, pattern+"|a b|a b/*") + `"`
		case 1, 2:
			pattern = "[attr]" + pick(r, "gen|gen|gen|outer|outer|binary|diff|linguist-generated|-gen|")
		}
		text.WriteString(pick(r, "||| |\t") + pattern)
		for range 1 + r.IntN(3) {
			text.WriteString(pick(r, " | | |\t|  |\r") + pick(r, states))
		}
		if odd && r.IntN(10) == 0 {
			text.WriteString(pick(r, "\x00| builtin_x|"+strings.Repeat(" ", 2048)))
		}
		text.WriteString(pick(r, "\n|\n|\n|\n|\n|\r\n|\r\n|\n\n| # note\n| --x\n|\v\n"))
	}
	return strings.TrimSuffix(text.String(), pick(r, "|\n"))
}

func TestGeneratedIsWhatCheckAttrSays(t *testing.T) {
	t.Parallel()
	o, r := newOrigin(t), rand.New(rand.NewPCG(16, 3))
	tip := o.commit("main", nil)
	inProcess, marked, all := 0, 0, 0
	// Each commit has a top file with its macros, and many folders that try other files below it.
	for round := range 9 {
		files, odd := revisions{attributesFile: plain(pick(r, "|\ufeff") + randomAttributes(r, false) + "\n[attr]gen linguist-generated\n" + randomAttributes(r, false))}, round%3 == 0
		var paths []string
		for i := range 40 {
			top := lo.Ternary(i == 0, "", fmt.Sprint(i, "/"))
			for _, folder := range []string{top, top + "a/", top + "a/b/"} {
				if folder != "" {
					files[folder+attributesFile] = lo.Ternary(r.IntN(3) > 0, plain(pick(r, "|\ufeff")+randomAttributes(r, odd)), revision{})
				}
			}
			for range 20 {
				paths = append(paths, top+pick(r, "||a/|a/|b/|a/b/|a/a/b/|a b/|é/")+pick(r, "a|b|A|ab|a.go|c.go|.go|a b|{a,b}|a]|!a|#a|*|é|aé|\xff"))
			}
		}
		tip = o.commit("main", files, tip)
		j := o.judge(tip)

		a, err := j.repo.readAttributes(t.Context(), tip, "")
		noError(t, err)
		o.git("", "read-tree", o.withoutMarks(files))
		printed := strings.Split(o.git(strings.Join(paths, "\x00")+"\x00", "check-attr", "--cached", "-z", "--stdin", generatedAttribute), "\x00")
		values := lo.Times(len(paths), func(i int) string { return printed[3*i+2] })
		for i, path := range paths {
			if got, ok := a.generated.Of(paths[i : i+1]); ok {
				if inProcess++; got[0] != values[i] {
					t.Fatalf("%q is %q, and git says %q, under %q", path, got[0], values[i], lo.PickByKeys(a.files, a.above(paths[i:i+1])))
				}
			}
		}
		got, err := j.repo.Generated(t.Context(), tip, lo.Map(paths, func(p string, _ int) gate.Path { return gate.Path(p) }))
		noError(t, err)
		wantSame(t, got, byPath(paths, values))
		marked, all = marked+lo.Count(slices.Collect(maps.Values(got)), true), all+len(paths)
	}
	if inProcess < all/2 || inProcess == all || marked < all/20 {
		t.Errorf("of %d paths, %d were answered in process and %d are generated", all, inProcess, marked)
	}
}

// withoutMarks commits files without their byte order marks, which git skips only in a checkout.
func (o *origin) withoutMarks(files revisions) string {
	return o.commit("unmarked", lo.MapValues(files, func(v revision, _ string) revision {
		return revision{v.mode, strings.TrimPrefix(v.content, "\ufeff")}
	}))
}

func TestAnUpdatedListingIsWhatAWalkFinds(t *testing.T) {
	t.Parallel()
	o, r := newOrigin(t), rand.New(rand.NewPCG(16, 4))
	tips := []string{o.commit("main", nil)}
	for i := range 20 {
		files := revisions{}
		for range 4 {
			v := []revision{{}, plain(fmt.Sprint(i)), plain("same"), {"100755", "same"}, {"120000", "same"}}[r.IntN(5)]
			files[pick(r, "|a/|a.b/|a/b/|a0/|x/")+pick(r, "x|x|x|a|b")] = v
		}
		tips = append(tips, o.commit("main", files, tips[i]))
	}
	repo := o.judge(tips[len(tips)-1]).repo
	q := search{name: "x", most: maxRows, match: func(p gate.Path) bool { return strings.HasSuffix(string(p), "x") }}
	last := listing{commit: tips[0]}
	for _, i := range r.Perm(len(tips)) {
		want, err := repo.walk(t.Context(), tips[i], q)
		noError(t, err)
		got, err := repo.update(t.Context(), last, tips[i], q)
		noError(t, err)
		wantSame(t, fmt.Sprint(got), fmt.Sprint(want))
		last = listing{tips[i], got}
	}
}
