package records

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/store"
	"humangate/internal/reading"
)

// The limits on one person's read marks in one repository. Beyond either, the oldest go.
const (
	MaxMarks     = 20_000
	MarkLifetime = 90 * 24 * time.Hour
)

// Marking is the files that a person marked as read at one time.
type Marking struct {
	At    time.Time      `json:"at"` // in whole milliseconds, and later than that of the marking before
	Marks []reading.Mark `json:"marks"`
}

// Reader is one person in one repository.
type Reader struct {
	Repo   RepoID
	UserID int64
}

// markings names what the person has marked, the oldest first. No mark is in it twice.
func (r Reader) markings() Key[[]Marking] {
	return Key[[]Marking](fmt.Sprintf("read/%s/%d", r.Repo, r.UserID))
}

// Marks returns the person's read marks, each with the time at which it was made.
func (r Reader) Marks(ctx context.Context, s store.Store) (map[reading.Mark]time.Time, error) {
	markings, err := r.markings().Get(ctx, s)
	marks := map[reading.Mark]time.Time{}
	for _, marking := range withinLimits(markings) {
		for _, mark := range marking.Marks {
			marks[mark] = marking.At
		}
	}
	return marks, err
}

// Mark marks files as read. One that is marked already keeps its time.
func (r Reader) Mark(ctx context.Context, s store.Store, marks []reading.Mark) error {
	return r.update(ctx, s, func(markings []Marking) []Marking {
		known := lo.FlatMap(markings, func(m Marking, _ int) []reading.Mark { return m.Marks })
		next := Marking{At: time.Now().UTC().Truncate(time.Millisecond), Marks: lo.Without(lo.Uniq(marks), known...)}
		if last, ok := lo.Last(markings); ok && !next.At.After(last.At) { // as when another replica's clock is ahead
			next.At = last.At.Add(time.Millisecond)
		}
		return append(markings, next)
	})
}

// Unmark takes read marks off.
func (r Reader) Unmark(ctx context.Context, s store.Store, marks []reading.Mark) error {
	gone := lo.Keyify(marks)
	return r.update(ctx, s, func(markings []Marking) []Marking {
		for i, m := range markings {
			markings[i].Marks = slices.DeleteFunc(m.Marks, func(mark reading.Mark) bool { return lo.HasKey(gone, mark) })
		}
		return markings
	})
}

// update starts again if another request has changed the marks meanwhile, so that none is lost.
func (r Reader) update(ctx context.Context, s store.Store, change func([]Marking) []Marking) error {
	for {
		stored, err := r.markings().Load(ctx, s)
		if err != nil {
			return err
		}
		var tx store.Tx
		stored.Expect(&tx)
		r.markings().PutFor(&tx, withinLimits(change(withinLimits(stored.Value))), MarkLifetime)
		if err := s.Commit(ctx, &tx); !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}

// withinLimits returns the newest marks that [MaxMarks] and [MarkLifetime] allow.
func withinLimits(markings []Marking) (kept []Marking) {
	room := MaxMarks
	for _, m := range slices.Backward(markings) {
		if m.Marks = m.Marks[max(0, len(m.Marks)-room):]; len(m.Marks) > 0 && time.Since(m.At) < MarkLifetime {
			kept, room = append(kept, m), room-len(m.Marks)
		}
	}
	slices.Reverse(kept)
	return kept
}
