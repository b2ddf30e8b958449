package records

import (
	"context"
	"errors"
	"iter"

	"github.com/samber/lo"

	"humangate/bot/internal/store"
)

// Format names the format to which the store has been migrated. There is none until the first migration ends.
const Format Key[int] = "format"

const (
	// These bound a transaction of a migration, and so its memory.
	gatesAtOnce, filesAtOnce, eventsAtOnce = 50, 5000, 500
	// settleTries is how often a transaction is tried whose conditions keep failing.
	settleTries = 10
)

// Migrated reports whether all that [Migrate] converts is in this release's format.
func Migrated(ctx context.Context, s store.Store) (bool, error) {
	at, err := Format.Get(ctx, s)
	return at >= format, err
}

// Fence stores every repository's record in this release's format, and returns how many were not.
// An earlier release reads that record before it does anything for the repository, and so does nothing.
func Fence(ctx context.Context, s store.Store) (fenced int, _ error) {
	for entries, err := range oldEntries(ctx, s, string(Repos), eventsAtOnce) {
		if err != nil {
			return fenced, err
		}
		err = untilSettled(ctx, s, func(tx *store.Tx) error {
			Format.Delete(tx) // an earlier release has been at work
			for _, entry := range entries {
				switch repo, err := Key[Repo]("repo/"+entry.Key).Load(ctx, s); {
				case errors.Is(err, ErrDamaged): // which stops every release
				case err != nil:
					return err
				case repo.Found():
					repo.Expect(tx)
					repo.Value.Save(tx)
				}
			}
			return nil
		})
		if err != nil {
			return fenced, err
		}
		fenced += len(entries)
	}
	return fenced, nil
}

// Migration counts what [Migrate] has done.
type Migration struct {
	Gates, Events int
	Unreadable    []error // the first few values that are damaged, and left as they are
}

// Migrate converts gates, pull requests' records and audit events from format 1, and builds their
// indexes. Bots read both formats, and work on meanwhile. Each transaction leaves the store whole, and
// holds lock, so a migration can end at any point: the next one passes over what has been converted.
// progress is called now and then with what has been done.
func Migrate(ctx context.Context, s store.Store, lock *store.Lock, progress func(Migration)) (Migration, error) {
	m := migrator{store: s, lock: lock, progress: progress}
	err := m.gates(ctx)
	if err == nil {
		err = m.events(ctx)
	}
	if err == nil {
		err = m.commit(ctx, func(tx *store.Tx) error { Format.Put(tx, format); return nil })
	}
	return m.Migration, err
}

type migrator struct {
	Migration
	store    store.Store
	lock     *store.Lock
	progress func(Migration)
}

func (m *migrator) commit(ctx context.Context, fill func(*store.Tx) error) error {
	return untilSettled(ctx, m.store, func(tx *store.Tx) error {
		tx.Hold(m.lock)
		return fill(tx)
	})
}

// passOver notes a damaged value, which must not keep the rest in format 1. Other errors it returns.
func (m *migrator) passOver(err error) error {
	if !errors.Is(err, ErrDamaged) {
		return err
	}
	if len(m.Unreadable) < 10 {
		m.Unreadable = append(m.Unreadable, err)
	}
	return nil
}

func (m *migrator) gates(ctx context.Context) error {
	for entries, err := range oldEntries(ctx, m.store, string(Gates), gatesAtOnce) {
		if err == nil {
			err = inBatches(ctx, m, entries, m.gate)
		}
		if err != nil {
			return err
		}
		m.Gates += len(entries)
		m.progress(m.Migration)
	}
	return nil
}

// inBatches converts items, in as many transactions as their files call for.
func inBatches[T any](ctx context.Context, m *migrator, items []T, convert func(context.Context, *store.Tx, T) (files int, _ error)) error {
	for len(items) > 0 {
		var done int
		err := m.commit(ctx, func(tx *store.Tx) error {
			done = 0
			for total := 0; done < min(len(items), gatesAtOnce) && total < filesAtOnce; done++ {
				files, err := convert(ctx, tx, items[done])
				if total += files; m.passOver(err) != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		items = items[done:]
	}
	return nil
}

func (m *migrator) gate(ctx context.Context, tx *store.Tx, entry store.Entry) (files int, _ error) {
	listing, _, err := decode[Listing]("an entry of "+string(Gates), entry.Value)
	if err != nil {
		return 0, err
	}
	g, err := loadListed(ctx, m.store, Item[Listing]{entry.Key, listing})
	if err != nil || !isOld(g.head.raw) { // its job has stored it meanwhile
		return 0, err
	}
	g.head.Expect(tx)
	g.Value.Save(tx)
	return len(g.Value.Record.Change.Files), nil
}

func (m *migrator) decision(ctx context.Context, tx *store.Tx, pull PullID) (files int, _ error) {
	head, err := Key[storedRecord](pull.Decision()).Load(ctx, m.store)
	if err != nil || !isOld(head.raw) {
		return 0, err
	}
	head.Expect(tx)
	pull.Decision().Put(tx, head.Value.Record)
	return len(head.Value.Change.Files), nil
}

// events also converts the records of the pull requests that they tell of, since no list has them all.
func (m *migrator) events(ctx context.Context) error {
	var stamps []string
	batches := map[string]batch{}
	for entries, err := range oldEntries(ctx, m.store, string(Audit), eventsAtOnce) {
		if err != nil {
			return err
		}
		for _, entry := range entries {
			e, _, err := decode[Event]("the audit event "+entry.Key, entry.Value)
			if m.passOver(err) != nil {
				return err
			}
			// An event that doesn't follow on in its batch stays in its entries.
			if stamp, i := splitEventKey(entry.Key); err == nil && i == len(batches[stamp].Events) {
				if i == 0 {
					stamps = append(stamps, stamp)
				}
				batches[stamp] = batch{e.Place, append(batches[stamp].Events, e.Event)}
			}
		}
		whole := max(len(stamps)-1, 0) // the last may go on in the next page
		if err := m.saveBatches(ctx, stamps[:whole], batches); err != nil {
			return err
		}
		stamps = stamps[whole:]
		m.progress(m.Migration)
	}
	return m.saveBatches(ctx, stamps, batches)
}

// saveBatches stores those with the stamps, and takes them out of batches.
func (m *migrator) saveBatches(ctx context.Context, stamps []string, batches map[string]batch) error {
	pulls := lo.FilterMap(stamps, func(stamp string, _ int) (PullID, bool) { return batches[stamp].PullID, batches[stamp].Number != 0 })
	if err := inBatches(ctx, m, lo.Uniq(pulls), m.decision); err != nil {
		return err
	}
	var tx store.Tx
	tx.Hold(m.lock)
	for _, stamp := range stamps {
		b := batches[stamp]
		for _, trail := range b.trails() {
			for i := range len(b.Events) - 1 { // the batch's entry replaces the last
				List[Event](trail).Remove(&tx, eventKey(stamp, i))
			}
		}
		b.save(&tx, stamp)
		m.Events += len(b.Events)
		delete(batches, stamp)
	}
	return m.store.Commit(ctx, &tx)
}

// oldEntries reads a list so many entries at a time, and yields those that are in format 1.
func oldEntries(ctx context.Context, s store.Store, list string, atOnce int) iter.Seq2[[]store.Entry, error] {
	return func(yield func([]store.Entry, error) bool) {
		for span := (store.Span{Limit: atOnce}); ; {
			entries, err := s.Range(ctx, list, span)
			old := lo.Filter(entries, func(e store.Entry, _ int) bool { return isOld(e.Value) })
			if (err != nil || len(old) > 0) && !yield(old, err) || len(entries) < atOnce {
				return
			}
			span.After = entries[len(entries)-1].Key
		}
	}
}

// untilSettled fills and commits a transaction, and starts again if what it read has changed meanwhile.
func untilSettled(ctx context.Context, s store.Store, fill func(*store.Tx) error) error {
	for try := 1; ; try++ {
		var tx store.Tx
		if err := fill(&tx); err != nil {
			return err
		} else if err := s.Commit(ctx, &tx); !errors.Is(err, store.ErrConflict) || try == settleTries {
			return err
		}
	}
}
