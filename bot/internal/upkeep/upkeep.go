// Package upkeep looks after the store beside the bot's work: it migrates what earlier releases
// have stored, and drops old file lists under RETENTION. One replica does so at a time, and
// another takes over if that one dies. No verdict waits for either.
package upkeep

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/retry"
	"humangate/bot/internal/store"
)

const (
	passEvery = time.Minute
	// shortestPause is between passes at the least, and before the first retry.
	shortestPause = time.Second
	// firstProgress is after how many gates and events a migration first says how far it is. It does so again at each doubling.
	firstProgress = 500
)

// Keeper does the upkeep of one store.
type Keeper struct {
	Store     store.Store
	Retention time.Duration // 0 keeps everything
	Log       *slog.Logger

	fenced bool // this process has fenced earlier releases out
	// again asks for a second migration, of what an earlier release's jobs that were under way may store after the fence.
	again bool
}

// Run makes a pass now and then, until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	for healthy := time.Now(); ; {
		pause := passEvery
		if k.Retention > 0 {
			pause = min(max(k.Retention, shortestPause), passEvery)
		}
		switch err := k.pass(ctx); {
		case ctx.Err() != nil:
			return
		case err != nil:
			k.Log.Warn("the store's upkeep failed; trying again", "error", err)
			pause = retry.Backoff(time.Since(healthy), shortestPause, passEvery)
		default:
			healthy = time.Now().Add(pause)
		}
		if !retry.Sleep(ctx, pause) {
			return
		}
	}
}

func (k *Keeper) pass(ctx context.Context) (err error) {
	defer retry.CatchPanic(&err)
	again := k.again
	if !k.fenced {
		repos, err := records.Fence(ctx, k.Store)
		if k.again = k.again || repos > 0; err != nil {
			return err
		}
		if k.fenced = true; k.again {
			k.Log.Info("the store is being migrated to format 2, which earlier releases can't use; the bot works on meanwhile")
		}
	}
	if migrated, err := records.Migrated(ctx, k.Store); err != nil || migrated && !again && k.Retention == 0 {
		return err
	}
	lock, err := k.Store.Lock(ctx, "upkeep")
	if err != nil {
		return err
	}
	defer lock.Unlock()
	if err := k.migrate(ctx, lock, again); err != nil || k.Retention == 0 {
		return err
	}
	dropped, err := records.DropFiles(ctx, k.Store, time.Now().Add(-k.Retention))
	if dropped > 0 {
		k.Log.Info("the file lists of ended gates are dropped", "gates", dropped)
	}
	return err
}

func (k *Keeper) migrate(ctx context.Context, lock *store.Lock, again bool) error {
	migrated, err := records.Migrated(ctx, k.Store) // another replica may just have done it
	if err != nil || migrated && !again {
		return err
	}
	began, tellAt := time.Now(), firstProgress
	done, err := records.Migrate(ctx, k.Store, lock, func(m records.Migration) {
		if count := m.Gates + m.Events; count >= tellAt {
			tellAt = 2 * count
			k.Log.Info("the migration goes on", "gates", m.Gates, "events", m.Events)
		}
	})
	if err != nil {
		return err
	}
	if len(done.Unreadable) > 0 {
		k.Log.Warn("the migration has left damaged values as they are", "error", errors.Join(done.Unreadable...))
	}
	if !migrated && k.again || done.Gates+done.Events > 0 {
		k.Log.Info("the store is migrated to format 2", "gates", done.Gates, "events", done.Events, "took", time.Since(began).Round(time.Millisecond))
	}
	k.again = k.again && !again
	return nil
}
