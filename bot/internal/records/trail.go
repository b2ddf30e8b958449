package records

import (
	"context"
	"fmt"
	"iter"
	"slices"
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
// The events of one transaction are stored once, as a batch. An entry is an empty [mention] of a
// whole batch, under the key of its last event, or else holds one event, as all do in format 1.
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
	for _, trail := range b.trails() {
		List[mention](trail).Add(tx, eventKey(stamp, len(b.Events)-1), mention{})
	}
}

func (b batch) trails() []Trail {
	trails := []Trail{Audit}
	if b.ID != 0 {
		trails = append(trails, b.Audit())
	}
	if b.Number != 0 {
		trails = append(trails, b.History())
	}
	return trails
}

// Add puts an event into this trail alone.
func (t Trail) Add(tx *store.Tx, key string, e Event) { List[Event](t).Add(tx, key, e) }

// Range reads a span of the trail.
func (t Trail) Range(ctx context.Context, s store.Store, span store.Span) ([]Item[Event], error) {
	wide := span
	if stamp, i := splitEventKey(span.Before); i >= 0 {
		wide.Before = stamp + "." // past all of its batch, whose entry may lie beyond the span
	}
	for ; ; wide.Limit *= 2 { // only entries that lie beyond it can leave too few events
		entries, err := List[Event](t).Range(ctx, s, wide)
		if err != nil {
			return nil, err
		}
		items, err := eventsOf(ctx, s, entries)
		if err != nil {
			return nil, err
		}
		items = slices.DeleteFunc(items, func(e Item[Event]) bool { return e.Key <= span.After || span.Before != "" && e.Key >= span.Before })
		if span.Reverse {
			slices.Reverse(items)
		}
		if span.Limit > 0 && len(items) >= span.Limit {
			return items[:span.Limit], nil
		} else if span.Limit <= 0 || len(entries) < wide.Limit {
			return items, nil
		}
	}
}

// eventsOf returns the events that entries hold or mention, by key.
func eventsOf(ctx context.Context, s store.Store, entries []Item[Event]) ([]Item[Event], error) {
	mentions, items := lo.FilterReject(entries, func(e Item[Event], _ int) bool { return e.Value.isMention() })
	stamps := lo.Uniq(lo.Map(mentions, func(e Item[Event], _ int) string { stamp, _ := splitEventKey(e.Key); return stamp }))
	batches, err := loadAll(ctx, s, lo.Map(stamps, func(stamp string, _ int) Key[batch] { return batchOf(stamp) }))
	if err != nil {
		return nil, err
	}
	for _, stamp := range stamps {
		b := batches[batchOf(stamp)]
		if !b.Found() {
			return nil, damaged(string(b.key), errMissing)
		}
		for i, e := range b.Value.Events {
			items = append(items, Item[Event]{eventKey(stamp, i), Event{b.Value.Place, e}})
		}
	}
	slices.SortFunc(items, func(a, b Item[Event]) int { return strings.Compare(a.Key, b.Key) })
	return items, nil
}

// Walk is as [List.Walk].
func (t Trail) Walk(ctx context.Context, s store.Store, span store.Span) iter.Seq2[Item[Event], error] {
	return walk(span, func(span store.Span) ([]Item[Event], error) { return t.Range(ctx, s, span) })
}

func (e Event) isMention() bool { return e.Type == "" }
