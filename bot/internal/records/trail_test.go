package records

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/store"
	"humangate/gate"
)

func TestABatchTakesOneEntryOfATrail(t *testing.T) {
	s := newScene(t)
	s.commit(func(tx *store.Tx) {
		here.Record(tx, dawn, gate.Event{Type: gate.EventEnded}, gate.Event{Type: gate.EventOpened})
	})
	for _, trail := range []Trail{Audit, here.Audit(), here.History()} {
		entries, err := s.Range(t.Context(), string(trail), store.Span{})
		must(t, err)
		same(t, []int{1, 2}, []int{len(entries), len(s.trail(trail))})
	}
}

// A cursor is an event's key, so a span may start or end in the middle of a batch, in either format.
func TestEverySpanOfATrailHasTheEventsThatAPlainListWould(t *testing.T) {
	const plain List[Event] = "plain"
	s, bounds := newScene(t), []string{""}
	s.commit(func(tx *store.Tx) {
		for n, size := range []int{3, 4, 1, 1, 2} {
			at := dawn.Add(time.Duration(n) * time.Second)
			stamp, b := uniqueStamp(at), batch{Place: here}
			bounds = append(bounds, Stamp(at))
			for i := range size {
				e := Event{here, gate.Event{Type: gate.EventVoted, Why: fmt.Sprint(n, i)}}
				b.Events, bounds = append(b.Events, e.Event), append(bounds, eventKey(stamp, i))
				if plain.Add(tx, eventKey(stamp, i), e); n%2 == 1 {
					tx.Add(string(Audit), eventKey(stamp, i), formatOne(e))
				}
			}
			if n%2 == 0 {
				b.save(tx, stamp)
			}
		}
	})
	for _, c := range lo.CrossJoin4(bounds, bounds, []int{0, 1, 2, 5}, []bool{false, true}) {
		span := store.Span{After: c.A, Before: c.B, Limit: c.C, Reverse: c.D}
		want, err := plain.Range(t.Context(), s, span)
		must(t, err)
		got, err := Audit.Range(t.Context(), s, span)
		if must(t, err); !slices.EqualFunc(want, got, func(a, b Item[Event]) bool { return a.Key == b.Key && a.Value.Why == b.Value.Why }) {
			t.Fatalf("%+v has %v, and not %v", span, got, want)
		}
	}
}
