package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/samber/lo"

	"humangate/bot/internal/retry"
)

const (
	lockPoll         = 20 * time.Millisecond
	renewalsPerLease = 8
)

// Lock queues this process's callers in memory, so that only one of them polls Redis.
func (s *redisStore) Lock(ctx context.Context, name string) (*Lock, error) {
	if err := checkNames(name); err != nil {
		return nil, err
	}
	pass, err := s.turns.take(ctx, name)
	if err != nil {
		return nil, err
	}
	lock := newLock("", name)
	lock.token = rand.Text()
	for {
		asked := time.Now()
		// Giving up halfway through the call would leave the lock taken for a whole lease.
		taken, record, err := s.leases.call(context.WithoutCancel(ctx), "take", lock)
		if taken {
			lock.record = record
			s.leases.keep(lock, asked, func(bool) { pass() })
			return lock, nil
		}
		if err != nil || !retry.Sleep(ctx, lockPoll) {
			pass()
			return nil, cmp.Or(err, ctx.Err())
		}
	}
}

// leases keeps the locks that this process holds in Redis, its jobs' included, from lapsing.
type leases struct {
	run     func(ctx context.Context, script *redis.Script, keys []string, args ...any) *redis.Cmd
	length  time.Duration
	renewed sync.Map // when each held *Lock was taken or last renewed
}

// call takes or frees a lock, by lua/lock.lua.
func (l *leases) call(ctx context.Context, verb string, lock *Lock) (ours bool, record []byte, _ error) {
	keys := []string{redisLock(lock.queue, lock.name), redisWaiting(lock.queue), redisClaimed(lock.queue), redisRecord(lock.name)}
	reply, err := l.run(ctx, lockScript, keys, verb, lock.name, lock.token, l.length.Milliseconds()).Slice()
	return len(reply) > 0, replyValue(lo.LastOrEmpty(reply)), redisError(err)
}

// keep looks after a lock that was just taken, and calls ended once it is given up, or freed by a commit.
func (l *leases) keep(lock *Lock, taken time.Time, ended func(byCommit bool)) {
	lock.release = func(byCommit bool) {
		defer ended(byCommit)
		l.renewed.Delete(lock)
		if byCommit {
			return
		}
		if _, _, err := l.call(context.Background(), "free", lock); err != nil {
			slog.Warn("could not free a lock; it will lapse by itself", "lock", lock.name, "error", err)
		}
	}
	l.renewed.Store(lock, taken)
}

// renewUntil extends the leases of all held locks until closed is. They
// outlast a failure of Redis that is shorter than the lease.
func (l *leases) renewUntil(closed <-chan struct{}) {
	every := l.length / renewalsPerLease
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for {
		select {
		case <-closed:
			return
		case <-ticker.C:
		}
		due := map[*Lock]time.Time{}
		for lock, renewed := range l.renewed.Range {
			if at := renewed.(time.Time); time.Since(at) > every/2 { // most are freed before that
				due[lock.(*Lock)] = at
			}
		}
		if len(due) > 0 {
			l.renew(due)
		}
	}
}

// renew extends leases in one call. It is given when each lock was last renewed.
func (l *leases) renew(due map[*Lock]time.Time) {
	locks, asked := lo.Keys(due), time.Now()
	keys, args := make([]string, len(locks)), []any{l.length.Milliseconds()}
	for i, lock := range locks {
		keys[i], args = redisLock(lock.queue, lock.name), append(args, lock.token)
	}
	ours, err := l.run(context.Background(), renewScript, keys, args...).BoolSlice()
	for i, lock := range locks {
		switch {
		case err == nil && ours[i]:
			l.renewed.CompareAndSwap(lock, due[lock], asked) // unless it has ended meanwhile
		case err == nil, time.Since(due[lock]) > l.length:
			go lock.lose() // it tries to free the lock, which takes long if Redis doesn't answer
		}
	}
}
