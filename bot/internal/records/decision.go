package records

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"humangate/bot/internal/store"
	"humangate/gate"
)

// DecisionKey names a pull request's record.
type DecisionKey Key[storedRecord]

const decisionPrefix = "decision/"

// Decision names the pull request's record. Only its job changes what it says.
func (p PullID) Decision() DecisionKey { return DecisionKey(decisionPrefix + p.String()) }

func (k DecisionKey) pull() (p PullID) {
	_, _ = fmt.Sscan(strings.ReplaceAll(string(k[len(decisionPrefix):]), "/", " "), &p.Forge, &p.ID, &p.Number) // [PullID.Decision] made it
	return p
}

// Decision is a pull request's record as it was read.
type Decision struct {
	Value gate.Record // zero if there is none
	pull  PullID
	head  Loaded[storedRecord]
}

// Load reads the record whole.
func (k DecisionKey) Load(ctx context.Context, s store.Store) (Decision, error) {
	pull := k.pull()
	head, record, err := loadWhole(ctx, s, Key[storedRecord](k), func(r storedRecord) (PullID, storedRecord) { return pull, r })
	return Decision{record, pull, head}, err
}

// Get returns the record, which is zero if there is none.
func (k DecisionKey) Get(ctx context.Context, s store.Store) (gate.Record, error) {
	loaded, err := k.Load(ctx, s)
	return loaded.Value, err
}

// Put stores the first record of a pull request. [Decision.Save] replaces one.
func (k DecisionKey) Put(tx *store.Tx, r gate.Record) {
	Key[storedRecord](k).putPacked(tx, newShelf(k.pull(), tx).put(r))
}

// Found reports whether there was a record.
func (d Decision) Found() bool { return d.head.Found() }

// Revision is what a look stores in place of a [Decision].
type Revision struct {
	Place  Place
	Title  string
	Record gate.Record
	Ended  []gate.Record // the gates that have ended, each as it last was
	Relist bool          // store the record's gate even if the record is the same
}

// Save stores the gates that have ended, and the record with its gate if that has changed. It
// writes only pieces that the record did not have, and deletes those that nothing needs any more.
func (d Decision) Save(ctx context.Context, s store.Store, tx *store.Tx, next Revision) error {
	had := d.head.Value.Pieces.sums()
	sh := newShelf(d.pull, tx, had...)
	stored := sh.put(next.Record)
	needed, text, gates := stored.Pieces.sums(), marshal(stored), next.Ended
	changed := !bytes.Equal(text, d.head.text)
	if changed {
		tx.Put(string(d.head.key), pack(text))
	}
	if next.Record.Gate != nil && (changed || next.Relist) {
		gates = append(slices.Clip(gates), next.Record)
	}
	var saved []string
	for _, r := range gates {
		needed = append(needed, Gate{Place: next.Place, Record: r, Title: next.Title}.save(sh).sums()...)
		saved = append(saved, r.Gate.ID)
	}
	if len(had) > 0 && (changed || len(gates) > 0) {
		d.head.Expect(tx) // the pieces that it had are stored only as long as it is
	}
	return sh.release(ctx, s, lo.Without(had, needed...), saved)
}
