package git

import (
	"encoding/json"
	"os"
	"testing"

	"humangate/gate"
)

// countingCase is one case of testdata/counting.json.
type countingCase struct {
	Why     string
	Base    map[string]string // path: content
	Write   []string
	Content map[string]string // path: content
	Move    map[string]string // from: to
	Delete  []string
	Chmod   []string
	Want    tally
}

type tally struct {
	Counted, Scratch, Generated int
	Gated                       bool
}

func tallyOf(p gate.Policy, c gate.Change) tally {
	n := c.Counts()
	return tally{n.Counted, n.Scratch, n.Generated, len(gate.Reasons(p, c)) > 0}
}

func countingCases(t testing.TB) []countingCase {
	text, err := os.ReadFile("testdata/counting.json")
	noError(t, err)
	var file struct{ Cases []countingCase }
	noError(t, json.Unmarshal(text, &file))
	if len(file.Cases) == 0 {
		t.Fatal("no cases")
	}
	return file.Cases
}

// build returns the default branch's files, and what the change makes of them.
func (c countingCase) build() (base, change revisions) {
	base, change = revisions{"README.md": plain("base\n")}, revisions{}
	for path, content := range c.Base {
		base[path] = plain(content)
	}
	for _, path := range c.Write {
		change[path] = plain("new text of " + path + "\n")
	}
	for path, content := range c.Content {
		change[path] = plain(content)
	}
	for from, to := range c.Move {
		change[from], change[to] = revision{}, base[from]
	}
	for _, path := range c.Delete {
		change[path] = revision{}
	}
	for _, path := range c.Chmod {
		change[path] = revision{"100755", base[path].content}
	}
	return base, change
}

func TestCountingThroughAMirror(t *testing.T) {
	t.Parallel()
	for _, c := range countingCases(t) {
		t.Run(c.Why, func(t *testing.T) {
			t.Parallel()
			o := newOrigin(t)
			j := o.judge(o.propose(c.build()))
			if got := tallyOf(j.policy, j.Change); got != c.Want {
				t.Errorf("got %+v, want %+v", got, c.Want)
			}
		})
	}
}
