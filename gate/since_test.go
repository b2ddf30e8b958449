package gate_test

import (
	"strings"
	"testing"

	"humangate/gate"
)

func TestSinceSaysWhatBecameOfAFile(t *testing.T) {
	rebased := func(r gate.Row) gate.Row {
		r.OldID = strings.Repeat("b", 40)
		return r
	}
	var none gate.Row
	for _, c := range []struct {
		before, now gate.Row
		how         string
		op          gate.Op
	}{
		{none, add("f"), "new", gate.Added},
		{none, edit("f", "1"), "changed", gate.Modified},
		{none, remove("f"), "deleted", gate.Deleted},
		{edit("f", "1"), edit("f", "2"), "changed", gate.Modified},
		{edit("f", "1"), remove("f"), "deleted", gate.Deleted},
		{edit("f", "1"), rebased(remove("f")), "deleted", gate.Deleted},
		{remove("f"), rebased(remove("f")), "deleted", gate.Deleted},
		{remove("f"), edit("f", "1"), "restored with edits", gate.Added},
		{remove("f"), rebased(edit("f", "1")), "restored with edits", gate.Modified},
		{add("f"), none, "dropped", gate.Deleted},
		{edit("f", "1"), none, "reverted", gate.Modified},
		{remove("f"), none, "restored", gate.Added},
	} {
		rows := func(r gate.Row) []gate.Row {
			if r == none {
				return nil
			}
			return []gate.Row{r}
		}
		r := gate.Record{Before: &gate.Version{Rows: rows(c.before)}, Change: gate.Classify(gate.DefaultPolicy(), rows(c.now), nil, nil)}
		if got := r.Since(); len(got) != 1 || got[0].How != c.how || got[0].Op != c.op {
			t.Errorf("from %v to %v: got %+v, want %s", c.before, c.now, got, c.how)
		}
	}
}
