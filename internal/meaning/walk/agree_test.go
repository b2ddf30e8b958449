package walk

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

// writtenYAML has each form that pnpm and Yarn write.
const writtenYAML = `---
# a heading
version: '9.0'

importers:

  .:
    a: {}
    '@b/c@1(d@2)':
      resolution: {integrity: sha512-a/b+c==, tarball: https://a.example/b#c}
      cpu: [x64, '!arm']
      note: |-
        one: 1

          # two
      other: "a \"b\"\n\U0001F600"
      quote: 'it''s é'
  ? "long, key"
  : list:
      - a b
      - b: 1
        c:
          - []
---
last: 1
`

var (
	errGaveUp = errors.New("gave up")
	inBraces  = regexp.MustCompile(`([\[{].*)\?`)
)

func quickOnly(content []byte, visit func(Value)) error {
	if !quickYAML(string(content), visit) {
		return errGaveUp
	}
	return nil
}

// mutants returns seeded variants of text, each with a few of the pieces put in, and some bytes taken out.
func mutants(text string, pieces ...string) (all []string) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		mutant := text
		for range 1 + random.IntN(3) {
			at := random.IntN(len(mutant))
			mutant = mutant[:at] + pieces[random.IntN(len(pieces))] + mutant[min(at+random.IntN(3), len(mutant)):]
		}
		all = append(all, mutant)
	}
	return all
}

// checkQuickYAML reports whether the quick reader took text.
func checkQuickYAML(t *testing.T, text string) bool {
	quick := visits(quickOnly, text)
	if slices.Equal(quick, []string{errGaveUp.Error()}) {
		return false
	}
	// The library, unlike YAML's specification and pnpm, refuses a "?" inside a scalar in braces. So it gets a letter instead.
	full := visits(fullYAML, text)
	if len(full) == 1 && strings.HasSuffix(full[0], "is not valid YAML") && inBraces.MatchString(text) {
		return checkQuickYAML(t, inBraces.ReplaceAllString(text, "${1}q"))
	}
	if !slices.Equal(quick, full) {
		t.Fatalf("of %q the quick reader makes\n%q, and the library\n%q", text, quick, full)
	}
	return true
}

func TestTheQuickReaderAgreesWithTheLibraryOrGivesUp(t *testing.T) {
	if !checkQuickYAML(t, writtenYAML) {
		t.Fatal("it gives up on what pnpm and Yarn write")
	}
	taken := 0
	for _, text := range mutants(writtenYAML, "", " ", "  ", "\n", "\n  ", "\n      ", "\t", ":", ": ", "- ", "? ", "?", "#", " #", "'", `"`, `\`,
		",", "[", "]", "{", "}", "&a ", "*a", "!", "|-", ">", "%", "\n---\n", "\n...\n", "<<: ", "\u0085", "\ufeff", "a") {
		if checkQuickYAML(t, text) {
			taken++
		}
	}
	if taken < 100 {
		t.Errorf("it took only %d variants, too few to tell", taken)
	}
}

func FuzzQuickYAML(f *testing.F) {
	f.Add(writtenYAML)
	f.Add("a:\n  - b: |-\n      c\n  - {d: e}\n? f\n: g\n")
	f.Fuzz(func(t *testing.T, text string) { checkQuickYAML(t, text) })
}

func TestCommentsAndCommasAreTakenAsHuJSONDoes(t *testing.T) {
	const text = "{\"a\": [1, \"\\\\\", \"/*,]\\\"\",], // b\n /* c\n */ \"d\": {\"e\": [], },}\n"
	for _, mutant := range mutants(text, "", " ", ",", "/", "*", "/**/", "//\n", `"`, `\`, "[", "]", "{", "}", "1") {
		got := standardize([]byte(mutant + "\n"))
		want, err := hujson.Standardize([]byte(mutant + "\n"))
		if valid := jsontext.Value(got).IsValid(jsontext.AllowDuplicateNames(true)); valid != (err == nil) || valid && !bytes.Equal(got, want) {
			t.Fatalf("%q becomes %q, want %q, %v", mutant, got, want, err)
		}
	}
}
