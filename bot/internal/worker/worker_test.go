package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"

	"humangate/bot/internal/store"
	"humangate/forge/forgetest"
)

// bench is a pool on a real store, under synctest's clock.
type bench struct {
	Pool
	t    *testing.T
	down atomic.Bool

	mu      sync.Mutex
	log     strings.Builder
	started []string
}

// flaky is a store that can be switched off.
type flaky struct {
	store.Store
	down *atomic.Bool
}

func (f flaky) Claim(ctx context.Context, queue string, now time.Time, skip []string) (*store.Job, error) {
	if f.down.Load() {
		return nil, errors.New("down")
	}
	return f.Store.Claim(ctx, queue, now, skip)
}

func (f flaky) Commit(ctx context.Context, tx *store.Tx) error {
	if f.down.Load() {
		return errors.New("down")
	}
	return f.Store.Commit(ctx, tx)
}

func onBench(t *testing.T, size int, test func(*testing.T, *bench)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s, err := store.OpenFile(filepath.Join(t.TempDir(), "store.db"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = s.Close() })
		b := &bench{t: t}
		b.Pool = Pool{Store: flaky{s, &b.down}, Queue: "q", Size: size, Log: slog.New(slog.NewTextHandler(b, nil)), Lane: func(id string) string { return id[:2] }}
		test(t, b)
	})
}

func (b *bench) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.log.Write(line)
}

// run starts the pool. A job is finished when work returns nil.
func (b *bench) run(work func(ctx context.Context, id string) error) (stop func()) {
	b.Work = func(ctx context.Context, job *store.Job) error {
		b.mu.Lock()
		b.started = append(b.started, job.ID)
		b.mu.Unlock()
		if err := work(ctx, job.ID); err != nil {
			return err
		}
		var tx store.Tx
		tx.Finish(job)
		return b.Store.Commit(ctx, &tx)
	}
	ctx, cancel := context.WithCancel(b.t.Context())
	var running sync.WaitGroup
	running.Go(func() { b.Run(ctx) })
	b.t.Cleanup(running.Wait)
	return func() { cancel(); running.Wait() }
}

// schedule makes n jobs of a lane due after d.
func (b *bench) schedule(lane string, n int, d time.Duration) {
	var tx store.Tx
	for i := range n {
		tx.Schedule("q", fmt.Sprintf("%s/%02d", lane, i), time.Now().Add(d))
	}
	if err := b.Store.Commit(b.t.Context(), &tx); err != nil {
		b.t.Fatal(err)
	}
}

// wantAfter lets time pass, and names the lane of every start so far.
func (b *bench) wantAfter(d time.Duration, want string) {
	b.t.Helper()
	time.Sleep(d)
	synctest.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	got := ""
	for _, id := range slices.Sorted(slices.Values(b.started)) {
		got += id[:1]
	}
	if got != want {
		b.t.Fatalf("the jobs that started are %q, want %q", got, want)
	}
}

func (b *bench) logged(text string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return strings.Count(b.log.String(), text)
}

func hang(ctx context.Context, _ string) error {
	<-ctx.Done()
	return ctx.Err()
}

func succeed(context.Context, string) error { return nil }

func TestAJobRunsOnceWhenItIsDue(t *testing.T) {
	onBench(t, 1, func(_ *testing.T, b *bench) {
		b.run(succeed)
		b.schedule("a", 3, 0)
		b.schedule("b", 1, time.Minute)
		b.wantAfter(0, "aaa")
		b.wantAfter(time.Minute-time.Millisecond, "aaa")
		b.wantAfter(poll, "aaab")
		b.wantAfter(time.Minute, "aaab")
	})
}

func TestABusyLaneLeavesWorkersForTheOthers(t *testing.T) {
	onBench(t, 8, func(_ *testing.T, b *bench) {
		b.run(hang)
		b.schedule("a", 20, 0)
		b.wantAfter(time.Second, "aaaaaa")
		b.schedule("b", 20, 0)
		b.wantAfter(time.Second, "aaaaaab")
		b.schedule("c", 1, 0)
		b.schedule("d", 1, 0)
		b.wantAfter(time.Second, "aaaaaabc")
	})
}

func TestPerLaneGivesEachLaneTheSameShare(t *testing.T) {
	onBench(t, 8, func(_ *testing.T, b *bench) {
		b.PerLane = 2
		b.run(hang)
		for _, lane := range []string{"a", "b", "c"} {
			b.schedule(lane, 20, 0)
		}
		b.wantAfter(time.Second, "aabbcc")
	})
}

func TestAJobThatPanicsIsTriedAgainAfterAPause(t *testing.T) {
	onBench(t, 2, func(t *testing.T, b *bench) {
		var panicked atomic.Bool
		b.run(func(_ context.Context, id string) error {
			if id == "a/00" && !panicked.Swap(true) {
				panic("a fault")
			}
			return nil
		})
		b.schedule("a", 1, 0)
		b.schedule("b", 1, 0)
		b.wantAfter(pause-time.Millisecond, "ab")
		b.wantAfter(time.Minute, "aab")
		if b.logged("panic: a fault") != 1 || b.logged("worker_test.go") == 0 {
			t.Error("the log lacks the panic or its stack")
		}
	})
}

func TestAJobThatHangsIsCutOffAndTriedAgain(t *testing.T) {
	onBench(t, 1, func(_ *testing.T, b *bench) {
		b.run(hang)
		b.schedule("a", 1, 0)
		b.wantAfter(jobTimeout, "a")
		b.wantAfter(pause+poll, "aa")
	})
}

func TestWorkWaitsForAStoreThatIsDownAndSaysSoOnce(t *testing.T) {
	onBench(t, 2, func(t *testing.T, b *bench) {
		var once sync.Once
		b.schedule("a", 1, 0)
		b.run(func(context.Context, string) error { once.Do(func() { b.down.Store(true) }); return nil })
		b.wantAfter(time.Minute, "a")
		b.down.Store(false)
		b.wantAfter(time.Minute, "aa")
		if n := b.logged("the store doesn't answer"); n != 1 {
			t.Errorf("it was logged %d times", n)
		}
	})
}

func TestStoppingLetsShortJobsFinishAndKeepsTheRest(t *testing.T) {
	onBench(t, 2, func(t *testing.T, b *bench) {
		stop := b.run(func(ctx context.Context, id string) error {
			if id == "a/00" {
				time.Sleep(grace / 2)
				return ctx.Err()
			}
			return hang(ctx, id)
		})
		for _, lane := range []string{"a", "b", "c"} {
			b.schedule(lane, 1, 0)
		}
		b.wantAfter(0, "ab")
		asked := time.Now()
		if stop(); time.Since(asked) != grace {
			t.Errorf("stopping took %s", time.Since(asked))
		}
		b.wantAfter(0, "ab")
		b.run(succeed)
		b.wantAfter(0, "abbc")
	})
}

// Only in Redis can a lock lapse.
func TestAJobsContextEndsWhenItsLockLapses(t *testing.T) {
	t.Parallel()
	program, programErr := forgetest.Tool("redis-server")
	address, addressErr := forgetest.FreeAddress()
	host, port, _ := strings.Cut(address, ":")
	server, serverErr := forgetest.StartProcess(exec.Command(program, "--bind", host, "--port", port, "--dir", t.TempDir(), "--save", ""), "")
	s, err := store.OpenRedis("redis://" + address)
	if err := errors.Join(programErr, addressErr, serverErr, err); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close(); server.Kill() })
	if err := server.Await(func() bool { return s.Ping(t.Context()) == nil }); err != nil {
		t.Fatal(err)
	}
	b := &bench{t: t, Pool: Pool{Store: s, Queue: "q", Size: 1, Log: slog.New(slog.DiscardHandler), Lane: strings.Clone}}
	var ended atomic.Bool
	b.run(func(ctx context.Context, id string) error {
		client := redis.NewClient(&redis.Options{Addr: address})
		defer client.Close()
		if err := client.FlushAll(ctx).Err(); err != nil {
			return err
		}
		defer ended.Store(true)
		return hang(ctx, id)
	})
	b.schedule("a", 1, 0)
	if !forgetest.Poll(ended.Load) {
		t.Error("the job still runs")
	}
}
