// Package worker runs the jobs of a store's queue.
package worker

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/retry"
	"humangate/bot/internal/store"
)

const (
	// poll is how soon a job is found that fell due, or came from another replica.
	poll = 200 * time.Millisecond
	// jobTimeout leaves time for the first fetch of a very large repository.
	jobTimeout = 15 * time.Minute
	// grace is how long running jobs get to finish when the process stops. One
	// that doesn't is due again at the next start.
	grace = 8 * time.Second
	// pause keeps a job that fails without scheduling itself from spinning.
	pause = 2 * time.Second
)

// Pool runs up to Size jobs of one queue at once.
type Pool struct {
	Store store.Store
	Queue string
	Size  int
	Log   *slog.Logger

	// Lane returns the start of a job's id that it shares with jobs of the same
	// origin. A busy lane always leaves workers free for the others.
	Lane func(id string) string
	// PerLane, if set, is how many jobs of one lane run at once. It is for a few
	// known lanes, all of which may be stuck together.
	PerLane int
	// Work does a job, and commits a transaction that finishes it. After an
	// error the job is tried again soon. Its context ends if the lock lapses.
	Work func(ctx context.Context, job *store.Job) error
}

// Run works until ctx ends, and then waits briefly for the jobs that are running.
func (p Pool) Run(ctx context.Context) {
	jobs, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	var running sync.WaitGroup
	busy, free := map[string]int{}, p.Size
	done := make(chan string, p.Size)
	tick := time.NewTicker(poll)
	defer tick.Stop()

	// While drained, no job waits outside the lanes that the last empty claim skipped, so the store isn't asked.
	var drained bool
	var skipped []string
	for down := false; ctx.Err() == nil; {
		if skip := p.crowded(busy, free); free > 0 && len(done) == 0 && (!drained || !lo.Every(skip, skipped)) {
			job, err := p.Store.Claim(jobs, p.Queue, time.Now(), skip)
			if err != nil && !down {
				p.Log.Error("the store doesn't answer; work waits until it does", "queue", p.Queue, "error", err)
			}
			if down = err != nil; job != nil {
				lane := p.Lane(job.ID)
				busy[lane]++
				free--
				running.Go(func() { p.do(jobs, job); done <- lane })
				continue
			}
			drained, skipped = true, skip
		}
		select {
		case lane := <-done:
			if busy[lane]--; busy[lane] == 0 {
				delete(busy, lane)
			}
			free++
			drained = drained && slices.Contains(skipped, lane) // the same job may have been scheduled again
		case <-p.Store.Wake(p.Queue):
			drained = false
		case <-tick.C:
			drained = false
		case <-ctx.Done():
		}
	}
	defer time.AfterFunc(grace, abort).Stop()
	running.Wait()
}

// crowded returns the lanes that have their share: PerLane workers, or else
// three for each that is free.
func (p Pool) crowded(busy map[string]int, free int) []string {
	return lo.Keys(lo.PickBy(busy, func(_ string, n int) bool { return n >= cmp.Or(p.PerLane, 3*free) || free == 1 }))
}

func (p Pool) do(jobs context.Context, job *store.Job) {
	defer job.Unlock()
	ctx, cancel := context.WithTimeout(jobs, jobTimeout)
	defer cancel()
	go func() {
		select {
		case <-job.Lost():
			cancel()
		case <-ctx.Done():
		}
	}()
	err := p.work(ctx, job)
	if err == nil || jobs.Err() != nil {
		return
	}
	p.Log.Warn("a job failed and will be tried again", "job", job.ID, "error", err)
	var tx store.Tx
	tx.Finish(job)
	tx.Schedule(p.Queue, job.ID, time.Now().Add(pause))
	if err := p.Store.Commit(jobs, &tx); err != nil && !errors.Is(err, store.ErrLockLost) {
		retry.Sleep(jobs, pause) // unlocking makes the job due again at once
	}
}

// work keeps a panic in one job from ending all the others.
func (p Pool) work(ctx context.Context, job *store.Job) (err error) {
	defer retry.CatchPanic(&err)
	return p.Work(ctx, job)
}
