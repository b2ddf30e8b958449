package gate_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"humangate/gate"
)

func TestNoTwoBranchesShareAContext(t *testing.T) {
	t.Parallel()
	same(t, gate.Context("trunk", "trunk"), "humangate")
	same(t, gate.Context("release/V1", "trunk"), "humangate/release/~v1")
	long := strings.Repeat("A", 200)
	branches := []string{"main", "Main", "k", "K", "\u212a", "s", "\u017f", "é", "É", "σ", "ς", "\xff", "\xfe", long, long + "x"}
	for i, a := range branches {
		if context := gate.Context(a, "main"); len(context) > 255 || !utf8.ValidString(context) {
			t.Errorf("no forge takes the context %q", context)
		}
		for _, b := range branches[:i] {
			if strings.EqualFold(gate.Context(a, "main"), gate.Context(b, "main")) {
				t.Errorf("%q and %q share a context", a, b)
			}
		}
	}
}

func TestADescriptionFitsBothForges(t *testing.T) {
	t.Parallel()
	same(t, gate.NewStatus(gate.Error, "`a`\n😀", "").Description, `a\n?`)
	same(t, gate.NewStatus(gate.Error, strings.Repeat("é", 141), "").Description, strings.Repeat("é", 139)+"…")
}

func TestTheWorstTwinWinsUnlessItIsALaterGuest(t *testing.T) {
	r := story(t)
	claim := func(p *pr) gate.Claim {
		return gate.Claim{Number: p.facts.Pull.Number, State: p.Record.State, Status: p.Record.Status("")}
	}
	approved, waiting := claim(r.mass().approve(maintainer)), claim(r.mass())
	worst := gate.Worst([]gate.Claim{approved, waiting})
	same(t, worst.Signal, gate.Failure)
	contains(t, worst.Description, "#2 shares this commit. Waiting")
	waiting.Guest = true
	same(t, gate.Worst([]gate.Claim{approved, waiting}), approved.Status)
	same(t, gate.Worst([]gate.Claim{waiting, approved}).Signal, gate.Failure)
}
