package workflow

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	second "github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// sample marks each routine edit as «old|new». All its other words have a meaning.
const sample = `name: CI
on:
  push:
    branches: [main, 'release/1.2']
permissions: {contents: read}
env:
  GO_VERSION: «1.21|1.22»
  LIMIT: 1.5
jobs:
  test:
    name: Test
    if: github.actor != 'bot'
    strategy:
      matrix:
        python: [«'3.8'|'3.8', '3.12'»]
        exclude:
          - python: '3.7'
    steps:
      - uses: a/checkout@«v3|v4»
        with:
          name: artifact
          uses: a/b@v1
          node-version: «18|20.x»
          persist-credentials: false
      - name: «Scan|Look»
        run: |
          # uses: a/b@v1
          scan --level 1.2
        env:
          TOKEN: ${{ secrets.TOKEN }}
      - uses: a/upload@«` + oldCommit + ` # v1|` + newCommit + ` # v2»
  call:
    uses: a/b/.github/workflows/c.yml@«v1.0|v1.1»
`

var (
	routineEdit = regexp.MustCompile(`«(.*)\|(.*)»`)
	anyWord     = regexp.MustCompile(`«.*»|\w+`)
	wordEdge    = regexp.MustCompile(`(?m)\b|^|$`)
	sampleWas   = routineEdit.ReplaceAllString(sample, "$1")
)

// someRoutineEdits makes any of the marked edits.
func someRoutineEdits(t *rapid.T, marked string) string {
	return routineEdit.ReplaceAllStringFunc(marked, func(mark string) string {
		return routineEdit.FindStringSubmatch(mark)[rapid.IntRange(1, 2).Draw(t, "side")]
	})
}

func TestAnyMixOfRoutineEditsIsRoutine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if got := verdictOf(ciPath, sampleWas, someRoutineEdits(t, sample)).Not; got != routine {
			t.Fatal(got)
		}
	})
}

func TestARoutineEditWithAnyOtherGates(t *testing.T) {
	elsewhere := slices.DeleteFunc(anyWord.FindAllStringIndex(sample, -1), func(at []int) bool { return strings.HasPrefix(sample[at[0]:], "«") })
	rapid.Check(t, func(t *rapid.T) {
		at := rapid.SampledFrom(elsewhere).Draw(t, "word")
		word := sample[at[0]:at[1]]
		other := rapid.SampledFrom([]string{"", "9", "v9", "other", word + "1", word + "_", strings.ToUpper(word) + "X"}).Draw(t, "other")
		after := someRoutineEdits(t, sample[:at[0]]+other+sample[at[1]:])
		if verdictOf(ciPath, sampleWas, after).Not == routine {
			t.Fatalf("routine with %q for %q:\n%s", other, word, after)
		}
	})
}

// mayDiffer matches the paths of the sample's routine places.
var mayDiffer = regexp.MustCompile(`^/(env/GO_VERSION|jobs/call/uses|jobs/test/(strategy/matrix/python/\d|steps/\d/(name|uses|with/node-version)))$`)

// flatten lists the values outside the routine places, with their types.
func flatten(into map[string]string, path string, value any) map[string]string {
	switch value := value.(type) {
	case map[string]any:
		for key, below := range value {
			flatten(into, path+"/"+key, below)
		}
	case []any:
		for i, below := range value {
			flatten(into, fmt.Sprint(path, "/", i), below)
		}
	default:
		if !mayDiffer.MatchString(path) {
			into[path] = fmt.Sprintf("%T %[1]v", value)
		}
	}
	return into
}

func TestASecondParserSeesNoOtherDifferenceInARoutineEdit(t *testing.T) {
	read := func(content string) (map[string]string, error) {
		var value any
		err := second.Unmarshal([]byte(strings.TrimPrefix(content, "\ufeff")), &value) // runners skip the mark, and this parser doesn't
		return flatten(map[string]string{}, "", value), err
	}
	want, err := read(sampleWas)
	if err != nil {
		t.Fatal(err)
	}
	pieces := []string{
		" ", "\t", "\n", "\n\n", "\r", "\r\n", "\u0085", "\u2028", "\u00a0", "\ufeff", "#", " # a", "\n# a\n", "\n          # a\n", "'", `"`, `\`,
		"?", "? ", ":", ",", "- ", "!", "! ", "!!str ", "&a ", "*a", "|", ">", "[", "]", "{", "}", "\n---\n", "\n...\n", "<<: ", "\n        name: a\n",
	}
	compared := 0
	rapid.Check(t, func(t *rapid.T) {
		edited := someRoutineEdits(t, sample)
		edges := wordEdge.FindAllStringIndex(edited, -1)
		for range 5 {
			at := rapid.SampledFrom(edges).Draw(t, "at")[0]
			after := edited[:at] + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 2).Draw(t, "pieces"), "") + edited[at:]
			if verdictOf(ciPath, sampleWas, after).Not != routine {
				continue
			}
			got, err := read(after)
			if err != nil {
				continue // a file that a runner refuses runs nothing
			}
			compared++
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("%s\n%q", diff, after)
			}
		}
	})
	if compared == 0 {
		t.Error("no edit was routine, so nothing was compared")
	}
}
