package records

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"humangate/bot/internal/store"
	"humangate/gate"
)

// Listing is a gate in a list by opening time: no more than it takes to filter the list.
type Listing struct {
	PullID
	State gate.State `json:"state"`
	Ended bool       `json:"ended,omitempty"`

	title string // of an entry in format 1
}

// ListingOf returns the listing of a record's gate.
func ListingOf(pull PullID, r gate.Record) Listing {
	return Listing{PullID: pull, State: r.State, Ended: !r.Gate.EndedAt.IsZero()}
}

// ListingKey returns the key of a gate's listing.
func ListingKey(g gate.Gate) string { return Stamp(g.OpenedAt) + "-" + g.ID }

// gateIn returns the id of the gate that a key of a time and an id stands for.
func gateIn(key string) string {
	_, id, _ := strings.Cut(key, "-")
	return id
}

// UnmarshalJSON also reads format 1, where each entry was a [Summary].
func (l *Listing) UnmarshalJSON(text []byte) error {
	type plain Listing
	var entry struct {
		plain
		Record gate.Record `json:"record"`
		Title  string      `json:"title"`
	}
	err := json.Unmarshal(text, &entry)
	if *l = Listing(entry.plain); entry.Record.Gate != nil {
		*l = ListingOf(entry.PullID, entry.Record)
		l.title = entry.Title
	}
	return err
}

// Gates lists the gates of all repositories by opening time.
const Gates List[Listing] = "gates"

// Gates lists the repository's gates, under the same keys.
func (r RepoID) Gates() List[Listing] { return List[Listing]("gates/" + r.String()) }

// ownGates lists the pull request's gates, under the same keys. It lacks those in format 1.
func (p PullID) ownGates() List[Listing] { return List[Listing]("gatesof/" + p.String()) }

// GatesOf returns the shortest list that has all gates of a pull request: its
// own, or until the store is migrated, its repository's.
func GatesOf(ctx context.Context, s store.Store, p PullID) (List[Listing], error) {
	if done, err := Migrated(ctx, s); !done {
		return p.Gates(), err
	}
	return p.ownGates(), nil
}

// LoadListed reads the gate of a listing, with its pull request's title. It is zero if there is none.
func LoadListed(ctx context.Context, s store.Store, item Item[Listing]) (Gate, error) {
	loaded, err := loadListed(ctx, s, item)
	return loaded.Value, err
}

func loadListed(ctx context.Context, s store.Store, item Item[Listing]) (LoadedGate, error) {
	loaded, err := GateByID(gateIn(item.Key)).Load(ctx, s)
	loaded.Value.Title = cmp.Or(loaded.head.Value.Title, item.Value.title)
	return loaded, err
}

// Listing returns the gate as the lists by opening time have it.
func (s Summary) Listing() Item[Listing] {
	listing := ListingOf(s.PullID, s.Record)
	listing.title = s.Title
	return Item[Listing]{ListingKey(*s.Record.Gate), listing}
}
