package records

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/store"
	"humangate/gate"
)

// endedGates lists the gates that have ended and still have their files, by when they ended, and id.
const endedGates List[mention] = "ended"

// DropFiles takes paths and rows out of the gates that ended before a time, and returns how
// many those were. A gate waits until its repository's landings are accounted for up to its
// end, since the account compares what landed with its rows. The store must be migrated.
func DropFiles(ctx context.Context, s store.Store, before time.Time) (dropped int, _ error) {
	var firstDamage error
	accounted := map[RepoID]time.Time{}
	for item, err := range endedGates.Walk(ctx, s, Period(time.Time{}, before)) {
		if err != nil {
			return dropped, err
		}
		d := dropper{store: s, before: before, accounted: accounted}
		switch err := untilSettled(ctx, s, func(tx *store.Tx) error { return d.drop(ctx, tx, item.Key) }); {
		case errors.Is(err, ErrDamaged):
			firstDamage = cmp.Or(firstDamage, err)
		case err != nil:
			return dropped, err
		case d.dropped:
			dropped++
		}
	}
	return dropped, firstDamage
}

// dropper drops one gate's files.
type dropper struct {
	store     store.Store
	before    time.Time
	accounted map[RepoID]time.Time // what [dropper.limit] has found
	dropped   bool
}

// limit returns the time before which a gate of the repository must have ended.
func (d *dropper) limit(ctx context.Context, id RepoID) (time.Time, error) {
	if limit, ok := d.accounted[id]; ok {
		return limit, nil
	}
	repo, repoErr := id.Repo().Load(ctx, d.store)
	account, accountErr := AccountingOf(id).Get(ctx, d.store)
	if err := errors.Join(repoErr, accountErr); err != nil {
		return time.Time{}, err
	}
	if d.accounted[id] = d.before; repo.Found() { // else nothing accounts for it
		d.accounted[id] = lo.Earliest(d.before, account.Through)
	}
	return d.accounted[id], nil
}

// drop takes the key of an entry of [endedGates].
func (d *dropper) drop(ctx context.Context, tx *store.Tx, key string) error {
	d.dropped = false
	head, err := Key[storedGate](GateByID(gateIn(key))).Load(ctx, d.store) // without its files, since it may wait for many passes
	if err != nil {
		return err
	}
	if !head.Found() || !strings.HasPrefix(key, Stamp(head.Value.Record.Gate.EndedAt)) { // it was suspended, and has been resumed
		head.Expect(tx)
		endedGates.Remove(tx, key)
		return nil
	}
	limit, err := d.limit(ctx, head.Value.RepoID)
	if err != nil || !head.Value.Record.Gate.EndedAt.Before(limit) {
		return err
	}
	loaded, err := GateKey(head.key).Load(ctx, d.store)
	if err != nil {
		return err
	}
	head.Expect(tx)
	g := loaded.Value
	decision, err := g.Decision().Load(ctx, d.store)
	if err != nil {
		return err
	}
	decision.head.Expect(tx)
	sh, needed := newShelf(g.PullID, tx), decision.head.Value.Pieces
	had := slices.Concat(loaded.head.Value.Record.Pieces.sums(), needed.sums())
	if over, err := d.isOver(ctx, decision, g, limit); err != nil {
		return err
	} else if over {
		stored := sh.put(withoutPaths(decision.Value))
		decision.head.key.putPacked(tx, stored)
		needed = stored.Pieces
	}
	g.Record, g.Title, g.DroppedAt = withoutPaths(g.Record), loaded.head.Value.Title, time.Now().UTC()
	left := g.save(sh)
	endedGates.Remove(tx, key)
	d.dropped = true
	return sh.release(ctx, d.store, lo.Without(had, slices.Concat(needed.sums(), left.sums())...), []string{g.Record.Gate.ID})
}

// isOver reports whether the pull request was closed before limit with the change of g, so that its
// record would keep the same list for good. If it is reopened, git has its files. While it is
// closed, its card must go on saying the same, and a denial must name the same change.
func (d *dropper) isOver(ctx context.Context, decision Decision, g Gate, limit time.Time) (bool, error) {
	r := decision.Value
	bare := withoutPaths(r).Change
	if !r.Pull.Closed || r.Gate != nil || r.Change.Hash != g.Record.Change.Hash ||
		bare.Arithmetic() != r.Change.Arithmetic() || gate.DenialKey("", bare) != gate.DenialKey("", r.Change) {
		return false, nil
	}
	for item, err := range g.History().Walk(ctx, d.store, store.Span{Reverse: true, Limit: 10}) {
		if e := item.Value; err != nil || e.Type == gate.EventMerged || e.Type == gate.EventLeft {
			return err == nil && e.At.Before(limit), err
		}
	}
	return false, nil
}

// withoutPaths returns the record with no more of its files than it takes to count and weigh them.
func withoutPaths(r gate.Record) gate.Record {
	r.Change.Files = lo.Map(r.Change.Files, func(f gate.File, _ int) gate.File {
		bare := gate.File{Op: f.Op, Class: f.Class, Hashed: f.Hashed, Stale: f.Stale, Routine: f.Routine, Light: f.Light}
		if folder, _, nested := strings.Cut(string(f.Path), "/"); nested && f.Class == gate.Scratch {
			bare.Path = gate.Path(folder + "/") // the count names it
		}
		return bare
	})
	// In this order most pieces are the same one.
	slices.SortFunc(r.Change.Files, func(a, b gate.File) int {
		return cmp.Or(cmp.Compare(a.Class, b.Class), cmp.Compare(a.Op, b.Op), cmp.Compare(a.Routine, b.Routine))
	})
	if r.Before = nil; r.Gate != nil {
		r.Gate = new(*r.Gate)
		r.Gate.Part = nil
	}
	return r
}
