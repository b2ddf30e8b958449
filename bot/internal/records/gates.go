package records

import (
	"bytes"
	"context"
	"regexp"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/store"
	"humangate/gate"
)

// Place says which pull request something is about, with the name that its
// repository had at the time.
type Place struct {
	PullID
	Repository string `json:"repository"` // owner/name
}

// Gate is a pull request's record as it last was under one gate.
type Gate struct {
	Place
	Record gate.Record // its Gate is never nil
	// Title is for lists alone. A gate that is read back has none, so its page can't show it.
	Title string
	// DroppedAt is set once [DropFiles] has been at the gate. Its files can then be counted, but have no paths or rows.
	DroppedAt time.Time
}

// IsGateID reports whether text, as a request has it, could be a gate's id.
var IsGateID = regexp.MustCompile(`^[0-9a-f]{32}$`).MatchString

// storedGate is a [Gate] without its long lists.
type storedGate struct {
	Place
	Record    storedRecord `json:"record"`
	Title     string       `json:"title,omitempty"` // format 1 has it in the lists alone
	DroppedAt time.Time    `json:"dropped_at,omitzero"`
}

// GateKey names a gate's record.
type GateKey Key[storedGate]

// GateByID names a gate's record.
func GateByID(id string) GateKey { return GateKey("gate/" + id) }

// LoadedGate is a gate as it was read.
type LoadedGate struct {
	Value Gate // zero if there is none
	head  Loaded[storedGate]
}

// Load reads the gate whole.
func (k GateKey) Load(ctx context.Context, s store.Store) (LoadedGate, error) {
	head, record, err := loadWhole(ctx, s, Key[storedGate](k), func(g storedGate) (PullID, storedRecord) { return g.PullID, g.Record })
	return LoadedGate{Gate{Place: head.Value.Place, Record: record, DroppedAt: head.Value.DroppedAt}, head}, err
}

// Get returns the gate, which is zero if there is none.
func (k GateKey) Get(ctx context.Context, s store.Store) (Gate, error) {
	loaded, err := k.Load(ctx, s)
	return loaded.Value, err
}

// Found reports whether there was a gate.
func (l LoadedGate) Found() bool { return l.head.Found() }

// Reload reads the gate again, and its files only if it has changed.
func (l LoadedGate) Reload(ctx context.Context, s store.Store) (LoadedGate, error) {
	if head, err := l.head.Reload(ctx, s); err != nil || bytes.Equal(head.raw, l.head.raw) {
		return l, err
	}
	return GateKey(l.head.key).Load(ctx, s)
}

// Quorum is a quorum of a gate, with the approvals that it has so far.
type Quorum struct {
	gate.Quorum
	Have       int  `json:"have"`
	Overridden bool `json:"overridden,omitempty"` // an override stands in for it
}

// Quorums returns how far each quorum of the record's gate has come.
func Quorums(r gate.Record) (quorums []Quorum) {
	g := r.Gate
	for i, q := range g.Terms.Quorums {
		q.Approvals = r.Takes(q)
		quorums = append(quorums, Quorum{q, lo.NthOrEmpty(g.Progress, i), g.Lifted(q)})
	}
	return quorums
}

// Summary is a gate that has not ended, as the inbox shows it.
type Summary struct {
	Place
	// Record leaves out what grows with the change: its files, the earlier
	// version, the approved part and the reports.
	Record gate.Record `json:"record"`
	Counts gate.Counts `json:"counts"`
	// Title is the pull request's: the author's words, and no evidence. Show it through [gate.Visible].
	Title string `json:"title,omitempty"`
}

// LiveGates lists the gates that have not ended, by id.
const LiveGates List[Summary] = "live"

// Save stores the gate, and keeps the lists of gates in step. A look has [Decision.Save].
func (g Gate) Save(tx *store.Tx) { g.save(newShelf(g.PullID, tx)) }

// save returns the pieces that the gate needs.
func (g Gate) save(sh *shelf) pieces {
	tx, head, stored := sh.tx, *g.Record.Gate, sh.put(g.Record)
	Key[storedGate](GateByID(head.ID)).putPacked(tx, storedGate{g.Place, stored, g.Title, g.DroppedAt})

	listing := ListingOf(g.PullID, g.Record)
	for _, list := range []List[Listing]{Gates, g.Gates(), g.ownGates()} {
		list.Add(tx, ListingKey(head), listing)
	}
	if listing.Ended {
		LiveGates.Remove(tx, head.ID)
		if g.DroppedAt.IsZero() {
			endedGates.Add(tx, Stamp(head.EndedAt)+"-"+head.ID, mention{})
		}
		return stored.Pieces
	}
	s := Summary{g.Place, g.Record, g.Record.Change.Counts(), g.Title}
	head.Part = nil
	s.Record.Gate, s.Record.Change.Files, s.Record.Before, s.Record.Reports, s.Record.Replied = &head, nil, nil, nil, nil
	tx.Add(string(LiveGates), head.ID, pack(marshal(s))) // most are just too short for [wrap] to compress
	return stored.Pieces
}
