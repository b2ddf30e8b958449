package gate_test

import (
	"strings"
	"testing"
	"time"

	"humangate/gate"
)

func TestAPassageIsShownOnlyWithAllThatItNeeds(t *testing.T) {
	t.Parallel()
	facts := gate.Facts{DefaultBranch: "main", Pull: gate.Pull{Number: 1, Target: "main", Head: "head"}, Policy: gate.DefaultPolicy()}
	facts.Policy.Threshold = 1
	facts.Change = gate.Classify(facts.Policy, []gate.Row{add("a"), add("b"), add("c"), add("d")}, nil, nil)
	card := gate.Decide(gate.Record{}, facts, nil, time.Unix(1, 0)).Record.Card(gate.View{Reading: []gate.Passage{
		{Text: "+needs two that need each other", Files: []gate.Path{"d"}, Needs: []int{4}},
		{Text: "+needs one that is too large", Files: []gate.Path{"c"}, Needs: []int{6}},
		{Text: "+needs one that is not there", Files: []gate.Path{"b"}, Needs: []int{7}},
		{Files: []gate.Path{"a"}},
		{Text: "+one\n", Needs: []int{5}},
		{Text: "+other\n", Needs: []int{4}},
		{Text: "+" + strings.Repeat("x", gate.MaxCardBytes)},
	}})
	if want := "```diff\n+needs two that need each other\n+one\n+other\n```\n\n3 more files are in the diff."; !strings.Contains(card, want) {
		t.Error(card)
	}
}
