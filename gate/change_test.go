package gate_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"humangate/gate"
	"pgregory.net/rapid"
)

func TestTheHashIsWhatSha256sumGives(t *testing.T) {
	t.Parallel()
	a, b := strings.Repeat("a", 40), strings.Repeat("b", 40)
	row := func(oldMode, newMode, oldID, newID string, path gate.Path) gate.Row {
		return gate.Row{OldMode: oldMode, NewMode: newMode, OldID: oldID, NewID: newID, Path: path}
	}
	rows := []gate.Row{
		row("100644", "000000", a, zeroID, "a/b"), row("100644", "100644", a, b, "go.lock"), row("100644", "100644", a, b, "a.md"),
		row("000000", "100755", zeroID, b, "Z.sh"), row("100644", "100644", a, b, "work/n"), row("100644", "100644", a, b, "kb/INDEX.md"),
	}
	// { printf 'humangate-diff-v1\n'; printf '%s\0' "000000 100755 $zero $b Z.sh" "100644 100644 $a $b a.md" \
	//   "100644 000000 $a $zero a/b" "100644 100644 $a $b go.lock"; } | sha256sum
	same(t, gate.Classify(defaults, rows, map[gate.Path]bool{"go.lock": true}, nil).Hash,
		"831dbd7d874fba36ff83cc387469e5e38058aec2a71007d629fc5d237946746c")
	same(t, gate.Classify(defaults, nil, nil, nil).Hash, "038991788186cb8e41a947eda59b502b302e3da5270bd870d693939d37abd132")
}

func TestAnyoneCanRecomputeTheHash(t *testing.T) {
	t.Parallel()
	anyRow := rapid.Custom(func(t *rapid.T) gate.Row {
		path := rapid.SampledFrom([]string{"", "work/"}).Draw(t, "folder") + rapid.StringMatching("[aZ. é\n-]{1,2}(/a)?").Draw(t, "name")
		return rapid.SampledFrom([]gate.Row{add(path), remove(path), edit(path, "1"), edit(path, "2")}).Draw(t, "row")
	})
	rapid.Check(t, func(t *rapid.T) {
		rows, policy := rapid.SliceOf(anyRow).Draw(t, "rows"), defaults
		policy.HashAll = rapid.Bool().Draw(t, "hash_all")
		var keyed []string // NUL sorts first, so this orders by path and then by row
		for _, r := range rows {
			if policy.HashAll || !strings.HasPrefix(string(r.Path), "work/") {
				keyed = append(keyed, string(r.Path)+"\x00"+strings.Join([]string{r.OldMode, r.NewMode, r.OldID, r.NewID, string(r.Path)}, " "))
			}
		}
		slices.Sort(keyed)
		text := []byte("humangate-diff-v1\n")
		for _, k := range slices.Compact(keyed) {
			_, line, _ := strings.Cut(k, "\x00")
			text = append(text, line+"\x00"...)
		}
		if got, want := gate.Classify(policy, rows, nil, nil).Hash, fmt.Sprintf("%x", sha256.Sum256(text)); got != want {
			t.Fatalf("the hash is %s, want %s", got, want)
		}
	})
}

func TestEachFileFallsInTheFirstClassThatMatches(t *testing.T) {
	policy := story(t).withRule().policy
	attributes := map[gate.Path]bool{"go.lock": true, "CODEOWNERS": true, "kb/log.md": false, "kb/index.md": true}
	for path, want := range map[string]string{
		"src/a": "ordinary true", "work/n": "scratch false", "a/INDEX.md": "generated false", "INDEX.md/a": "ordinary true",
		"go.lock": "generated true", "kb/index.md": "generated false", "kb/log.md": "ordinary true",
		".humangate.yml": "protected true", "sub/.humangate.yml": "ordinary true", "work/.gitattributes": "protected true",
		"CODEOWNERS": "protected true", "net/INDEX.md": "protected true", "work/moved": "protected true",
	} {
		f := gate.Classify(policy, []gate.Row{edit(path, "new")}, attributes, map[gate.Path]bool{"work/moved": true}).Files[0]
		if got := fmt.Sprintf("%s %t", f.Class, f.Hashed); got != want {
			t.Errorf("the class of %s and whether it is hashed: %s, want %s", path, got, want)
		}
	}
}

func TestOnlyCountedFilesPairAsRenames(t *testing.T) {
	t.Parallel()
	whole := gate.Classify(defaults, []gate.Row{
		remove("src/a"), add("work/a"), remove("src/b"), add("lib/b"), add("lib/copy"), remove("CODEOWNERS"), add("owners.txt"),
	}, nil, nil)
	c := whole.Pair(map[gate.Path]gate.Path{"work/a": "src/a", "lib/b": "src/b", "lib/copy": "src/b", "owners.txt": "CODEOWNERS"})
	same(t, c.Counts(), gate.Counts{Changed: 5, Counted: 4, Scratch: 1})
	same(t, c.Hash, whole.Hash)
	same(t, gate.Reasons(defaults, c)[0].Cause, gate.CauseProtected)
}
