// Package health knows whether the store takes writes, and has the bot make up
// for the deliveries that it missed while the store didn't.
//
// It goes by what happens to a write, so every reason counts alike: an outage, a
// full Redis or disk, a read-only replica, failed persistence.
package health

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"humangate/bot/internal/retry"
	"humangate/bot/internal/store"
)

const (
	// testKey is the record that a test write makes. Nothing reads it.
	testKey = "health"
	// room is the size of a test write after a failure. A store that is all but full
	// takes a few bytes, and would still refuse most deliveries.
	room        = 256 << 10
	testTimeout = 4 * time.Second
	// testGap paces the test writes, since anyone may ask for one.
	testGap = 100 * time.Millisecond

	poll = 500 * time.Millisecond
	// rejoin is how long a load balancer may stay away after it was told that the bot isn't ready.
	rejoin = 10 * time.Second
	// longestPause between catch-ups is for a store that keeps failing now and then.
	longestPause = 5 * time.Minute
)

// Monitor is a store that notices its own failures. It is safe for concurrent use.
type Monitor struct {
	store.Store
	log *slog.Logger

	failed atomic.Bool // a write has failed since the last test that passed
	tests  singleflight.Group
	tested time.Time // only the one test under way touches it

	mu          sync.Mutex
	missedUntil time.Time // deliveries may have been missed up to then
}

// Watch returns s under a Monitor.
func Watch(s store.Store, log *slog.Logger) *Monitor { return &Monitor{Store: s, log: log} }

// Commit is the store's.
func (m *Monitor) Commit(ctx context.Context, tx *store.Tx) error {
	err := m.Store.Commit(ctx, tx)
	if err != nil && !errors.Is(err, store.ErrConflict) && !errors.Is(err, store.ErrLockLost) {
		m.failed.Store(true)
	}
	return err
}

// Ready tells a load balancer whether the store takes writes now.
func (m *Monitor) Ready() bool {
	if m.test() != nil {
		m.missUntil(time.Now().Add(rejoin))
		return false
	}
	return true
}

// Missed notes that a delivery could not be stored.
func (m *Monitor) Missed() { m.missUntil(time.Now()) }

func (m *Monitor) missUntil(t time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if t.After(m.missedUntil) {
		m.missedUntil = t
	}
}

func (m *Monitor) missedAfter(t time.Time) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.missedUntil.After(t)
}

// test makes a write, which callers at the same time share.
func (m *Monitor) test() error {
	result := m.tests.DoChan("", func() (any, error) {
		time.Sleep(time.Until(m.tested.Add(testGap)))
		m.tested = time.Now()
		return nil, m.write()
	})
	select {
	case r := <-result:
		return r.Err
	case <-time.After(testTimeout): // a write to a disk that hangs outlasts its context
		return context.DeadlineExceeded
	}
}

func (m *Monitor) write() error {
	ctx, cancel := context.WithTimeout(context.Background(), testTimeout)
	defer cancel()
	if m.failed.Swap(false) {
		var large store.Tx
		large.PutFor(testKey, make([]byte, room), time.Minute)
		if err := m.Commit(ctx, &large); err != nil {
			return err
		}
	}
	var small store.Tx
	small.PutFor(testKey, nil, time.Minute)
	return m.Commit(ctx, &small)
}

// Run calls catchUp as soon as the store takes writes again after deliveries may
// have been missed, or lost in a restart or a failover. It runs until ctx ends.
func (m *Monitor) Run(ctx context.Context, catchUp func(context.Context) error) {
	var caughtUp, firstTry, nextTry time.Time
	for instance := m.checkInstance(ctx, ""); retry.Sleep(ctx, poll); {
		instance = m.checkInstance(ctx, instance)
		switch now := time.Now(); {
		case now.Before(nextTry):
		case !m.missedAfter(caughtUp):
			firstTry = time.Time{}
		case m.test() == nil:
			firstTry = cmp.Or(firstTry, now)
			pause := rejoin
			if err := catchUp(ctx); err != nil {
				m.log.Warn("the sweep for missed deliveries can't be started; trying again", "error", err)
				pause = poll
			} else {
				m.log.Info("the store takes writes; sweeping for missed deliveries")
				caughtUp = now
			}
			// A sweep costs calls to the forge, so those for one spell of trouble come ever further apart.
			nextTry = now.Add(retry.Backoff(now.Sub(firstTry), pause, longestPause))
		}
	}
}

// checkInstance returns the store's instance, and notes a loss if that is out of reach or no longer the last.
func (m *Monitor) checkInstance(ctx context.Context, last string) string {
	instance, err := m.Instance(ctx)
	if err != nil || last != "" && instance != last {
		m.Missed()
	}
	return instance
}
