package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/records"
	"humangate/bot/internal/retry"
	"humangate/bot/internal/store"
	"humangate/gate"
)

const (
	// A transaction of a restore has at most so many items, and about so many bytes.
	batchItems = 5000
	batchBytes = 4 << 20
	// lockWait outlasts the lock of a restore that was killed.
	lockWait = 10 * time.Second
)

var (
	errNotEmpty = errors.New("the store is not empty, and is left as it is; restore into a new data folder or an empty Redis database")
	errInUse    = errors.New("a bot is using the store; stop it first")
)

// Restore loads a backup, of which [Check] has returned whole, into s. That must be
// empty, or have a part of this same backup.
func Restore(ctx context.Context, s store.Store, from io.Reader, whole Summary) error {
	wait, cancel := context.WithTimeoutCause(ctx, lockWait, errors.New("another restore is loading this store"))
	defer cancel()
	lock, err := s.Lock(wait, "restore")
	if err != nil {
		return lo.CoalesceOrEmpty(context.Cause(wait), err)
	}
	defer lock.Unlock()
	l := loader{store: s, lock: lock}
	if err := l.begin(ctx, whole.Sum); err != nil {
		return err
	}
	loaded, err := read(from, func(item store.Item) error { return l.add(ctx, item) })
	if err == nil && loaded.Sum != whole.Sum {
		err = errors.New("the file changed while it was read")
	}
	if err == nil {
		err = l.finish(ctx, whole.Header)
	}
	if err != nil {
		return fmt.Errorf("%w; %w", err, ErrUnfinished)
	}
	return nil
}

// loader fills a store, some items at a time.
type loader struct {
	store        store.Store
	lock         *store.Lock
	tx           store.Tx
	items, bytes int // in tx
}

func (l *loader) commit(ctx context.Context) error {
	l.tx.Hold(l.lock)
	err := l.store.Commit(ctx, &l.tx)
	l.tx, l.items, l.bytes = store.Tx{}, 0, 0
	return err
}

// begin marks the store as being restored, if it may be.
func (l *loader) begin(ctx context.Context, sum string) error {
	switch begun, err := restoring.Get(ctx, l.store); {
	case err != nil, begun == sum: // loading an item again changes nothing
		return err
	case begun != "":
		return errors.New("the store has a part of another backup; restore that one, or use a new data folder or an empty Redis database")
	}
	// A bot that has only been started leaves its format, and some records that expire.
	err := l.store.Snapshot(ctx, nil, func(item store.Item) error {
		return lo.Ternary(item.Kind == store.KindRecord && (!item.At.IsZero() || item.Key == string(records.Format)), nil, errNotEmpty)
	})
	if err != nil {
		return err
	}
	// One that has just stopped is still marked as serving.
	for giveUp := time.Now().Add(servingLasts); ; {
		l.tx.Expect(string(serving), nil)
		restoring.Put(&l.tx, sum)
		records.Format.Delete(&l.tx) // so that the next bot migrates whatever the backup has in an earlier one
		late := time.Now().After(giveUp)
		if err := l.commit(ctx); !errors.Is(err, store.ErrConflict) {
			return err
		} else if late {
			return errInUse
		}
		retry.Sleep(ctx, servingEvery/5) // if ctx has ended, the next commit says so
	}
}

func (l *loader) add(ctx context.Context, item store.Item) error {
	l.tx.Load(item)
	if l.items, l.bytes = l.items+1, l.bytes+len(item.Value); l.items < batchItems && l.bytes < batchBytes {
		return nil
	}
	return l.commit(ctx)
}

// finish loads the last items. Then it puts the restore on record, and opens the store to bots, in one step.
func (l *loader) finish(ctx context.Context, h Header) error {
	if err := l.commit(ctx); err != nil {
		return err
	}
	earlier, earlierErr := records.Restores.Get(ctx, l.store)
	repos, reposErr := records.Repos.Range(ctx, l.store, store.Span{})
	if err := errors.Join(earlierErr, reposErr); err != nil {
		return err
	}
	for _, repo := range repos {
		if err := l.markGreens(ctx, repo.Value.ID()); err != nil {
			return err
		}
	}
	now := time.Now().UTC()
	records.Restores.Put(&l.tx, append(earlier, records.Restore{BackupAt: h.TakenAt, At: now}))
	event := gate.Event{At: now, Type: gate.EventRestored, Source: "operator",
		Why: "from a backup of " + h.TakenAt.Format(time.RFC3339) + "; what happened since then is not in this trail"}
	// Every event is of one forge. Each repository's trail has its forge's, under the same key.
	key := func(forge string) string { return records.Stamp(now) + "-restored-" + forge }
	audit := func(list records.Trail, at records.RepoID, name string) {
		list.Add(&l.tx, key(at.Forge), records.Event{Place: records.Place{PullID: at.Pull(0), Repository: name}, Event: event})
	}
	audit(records.Audit, records.RepoID{Forge: h.Forge}, "")
	for _, repo := range repos {
		id := repo.Value.ID()
		audit(records.Audit, records.RepoID{Forge: id.Forge}, "")
		audit(id.Audit(), id, repo.Value.Repo.FullName())
		if err := l.dropRechecks(ctx, id); err != nil {
			return err
		}
	}
	restoring.Delete(&l.tx)
	return l.commit(ctx)
}

// markGreens keeps the green claims of open pull requests from being posted before each has
// been looked at. A twin, or another member of a merge queue's group, may have its look first.
func (l *loader) markGreens(ctx context.Context, id records.RepoID) error {
	open, err := id.Open().Range(ctx, l.store, store.Span{})
	if err != nil || len(open) == 0 {
		return err
	}
	claimants := map[records.StatusID][]int{}
	for _, pull := range open {
		published, err := id.Pull(pull.Value.Number).Published().Get(ctx, l.store)
		if err != nil {
			return err
		}
		for _, on := range published.Statuses {
			claimants[on.StatusID] = append(claimants[on.StatusID], pull.Value.Number)
		}
	}
	for on, numbers := range claimants {
		shared, err := id.SharedStatus(on).Get(ctx, l.store)
		if err != nil {
			return err
		}
		for i, claim := range shared.Claims {
			if claim.Status.Signal == gate.Success && slices.Contains(numbers, claim.Number) {
				shared.Claims[i].FromBackup = true
				id.SharedStatus(on).Put(&l.tx, shared)
			}
		}
	}
	return l.commit(ctx)
}

// dropRechecks takes out the notes that would post a status again as the backup has it,
// before its pull request has been looked at. That look compares it anyway.
func (l *loader) dropRechecks(ctx context.Context, id records.RepoID) error {
	notes, err := id.RepoInbox().Range(ctx, l.store, store.Span{})
	for _, note := range notes {
		if note.Value.Verify != nil {
			id.RepoInbox().Remove(&l.tx, note.Key)
		}
	}
	return err
}
