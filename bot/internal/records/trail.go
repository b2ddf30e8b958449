package records

import (
	"context"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/store"
	"humangate/gate"
)

// Event is an audit event, with what it is about.
type Event struct {
	Place
	gate.Event
}

// Trail names a list of audit events, by when they were written. An event has the same key in every trail.
//
// The events of one transaction are stored once, as a batch. An entry is an empty [mention],
// whose key names the batch and a place in it, or else holds its event, as all do in format 1.
type Trail List[Event]

// mention is an entry of which the key says all.
type mention struct{}

// batch is the events that one transaction has written about one place.
type batch struct {
	Place
	Events []gate.Event `json:"events"`
}

// Audit lists every event.
const Audit Trail = "audit"

// Audit lists the repository's events.
func (r RepoID) Audit() Trail { return Trail("audit/" + r.String()) }

// History lists the pull request's events.
func (p PullID) History() Trail { return Trail("history/" + p.String()) }

func batchOf(stamp string) Key[batch] { return Key[batch]("events/" + stamp) }

func eventKey(stamp string, i int) string { return fmt.Sprintf("%s-%05d", stamp, i) }

// splitEventKey undoes eventKey. For any other key, i is negative.
func splitEventKey(key string) (stamp string, i int) {
	at := strings.LastIndexByte(key, '-')
	i, err := strconv.Atoi(key[at+1:])
	if at < 0 || err != nil || key != eventKey(key[:at], i) {
		return key, -1
	}
	return key[:at], i
}

// Record adds events to the audit trail, in their order. A place without a
// repository or a number is left out of that list.
func (p Place) Record(tx *store.Tx, now time.Time, events ...gate.Event) {
	if len(events) > 0 {
		batch{p, events}.save(tx, uniqueStamp(now))
	}
}

func (b batch) save(tx *store.Tx, stamp string) {
	batchOf(stamp).putPacked(tx, b)
	trails := []Trail{Audit}
	if b.ID != 0 {
		trails = append(trails, b.RepoID.Audit())
	}
	if b.Number != 0 {
		trails = append(trails, b.History())
	}
	for _, trail := range trails {
		for i := range b.Events {
			List[mention](trail).Add(tx, eventKey(stamp, i), mention{})
		}
	}
}

// Add puts an event into this trail alone.
func (t Trail) Add(tx *store.Tx, key string, e Event) { List[Event](t).Add(tx, key, e) }

// Range reads a span of the trail.
func (t Trail) Range(ctx context.Context, s store.Store, span store.Span) ([]Item[Event], error) {
	items, err := List[Event](t).Range(ctx, s, span)
	if err != nil {
		return nil, err
	}
	batches, err := loadAll(ctx, s, lo.FilterMap(items, func(item Item[Event], _ int) (Key[batch], bool) {
		stamp, _ := splitEventKey(item.Key)
		return batchOf(stamp), item.Value.isMention()
	}))
	if err != nil {
		return nil, err
	}
	for n, item := range items {
		if !item.Value.isMention() {
			continue
		}
		stamp, i := splitEventKey(item.Key)
		b := batches[batchOf(stamp)].Value
		if i < 0 || i >= len(b.Events) {
			return nil, damaged("the audit event "+item.Key, errMissing)
		}
		items[n].Value = Event{b.Place, b.Events[i]}
	}
	return items, nil
}

// Walk is as [List.Walk].
func (t Trail) Walk(ctx context.Context, s store.Store, span store.Span) iter.Seq2[Item[Event], error] {
	return walk(span, func(span store.Span) ([]Item[Event], error) { return t.Range(ctx, s, span) })
}

func (e Event) isMention() bool { return e.Type == "" }
