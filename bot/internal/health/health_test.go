package health

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"humangate/bot/internal/store"
)

// scene is a running Monitor on a store that fails as it is told to.
type scene struct {
	store.Store
	monitor *Monitor

	full, nearlyFull  atomic.Bool
	instance          atomic.Value
	commits, catchUps atomic.Int64
	failedCatchUps    atomic.Int64 // how many more will fail
}

var errFull = errors.New("it is full")

func (s *scene) Commit(ctx context.Context, tx *store.Tx) error {
	if s.commits.Add(1); s.full.Load() {
		return errFull
	}
	err := s.Store.Commit(ctx, tx)
	if written, _ := s.Get(ctx, testKey); s.nearlyFull.Load() && len(written) > 1000 {
		return errFull
	}
	return err
}

func (s *scene) Instance(context.Context) (string, error) { return s.instance.Load().(string), nil }

func inScene(t *testing.T, test func(*testing.T, *scene)) {
	synctest.Test(t, func(t *testing.T) {
		kept, err := store.OpenFile(filepath.Join(t.TempDir(), "store.db"))
		if err != nil {
			t.Fatal(err)
		}
		s := &scene{Store: kept}
		s.instance.Store("first")
		s.monitor = Watch(s, slog.New(slog.DiscardHandler))
		var running sync.WaitGroup
		t.Cleanup(func() { running.Wait(); kept.Close() })
		running.Go(func() {
			s.monitor.Run(t.Context(), func(context.Context) error {
				if s.failedCatchUps.Add(-1) >= 0 {
					return errFull
				}
				s.catchUps.Add(1)
				return nil
			})
		})
		time.Sleep(time.Second)
		test(t, s)
	})
}

func (s *scene) hasCaughtUp(t *testing.T, after time.Duration, times int64) {
	t.Helper()
	time.Sleep(after)
	if got := s.catchUps.Load(); got != times {
		t.Errorf("it has caught up %d times, not %d", got, times)
	}
}

func TestAHealthyStoreIsLeftAlone(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.hasCaughtUp(t, time.Hour, 0)
		var askers sync.WaitGroup
		for range 100 {
			askers.Go(func() {
				if !s.monitor.Ready() {
					t.Error("it is not ready")
				}
			})
		}
		askers.Wait()
		if n := s.commits.Load(); n > 2 {
			t.Errorf("it made %d writes", n)
		}
	})
}

func TestItCatchesUpOnceTheStoreTakesWritesAndNoSooner(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.full.Store(true)
		s.monitor.Missed()
		s.hasCaughtUp(t, time.Minute, 0)
		s.full.Store(false)
		s.failedCatchUps.Store(1)
		s.hasCaughtUp(t, 2*time.Second, 1)
		s.hasCaughtUp(t, time.Hour, 1)
	})
}

func TestAFailoverThatNoCallNoticedIsCaughtUpOn(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.instance.Store("second")
		s.hasCaughtUp(t, time.Second, 1)
		s.hasCaughtUp(t, time.Hour, 1)
	})
}

func TestAStoreThatHasRefusedAWriteMustShowThatItHasRoom(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.nearlyFull.Store(true)
		var tx store.Tx
		tx.Put(testKey, make([]byte, 2000))
		if err := s.monitor.Commit(t.Context(), &tx); err == nil || s.monitor.Ready() {
			t.Errorf("after %v it is ready", err)
		}
		if s.nearlyFull.Store(false); !s.monitor.Ready() {
			t.Error("with room it is not ready")
		}
	})
}

func TestAStoreThatKeepsFailingNowAndThenCostsFewSweeps(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		for range 1200 {
			s.monitor.Missed()
			time.Sleep(3 * time.Second)
		}
		if n := s.catchUps.Load(); n < 12 || n > 40 {
			t.Errorf("it swept %d times in an hour", n)
		}
	})
}
