package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"time"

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
		taken, record, err := s.runLockScript(context.WithoutCancel(ctx), "take", lock)
		if taken {
			lock.record = record
			s.keep(lock, asked, func(bool) { pass() })
			return lock, nil
		}
		if err != nil || !retry.Sleep(ctx, lockPoll) {
			pass()
			return nil, cmp.Or(err, ctx.Err())
		}
	}
}

// runLockScript takes or frees a lock, by lua/lock.lua.
func (s *redisStore) runLockScript(ctx context.Context, verb string, lock *Lock) (ours bool, record []byte, _ error) {
	keys := []string{redisLock(lock.queue, lock.name), redisWaiting(lock.queue), redisClaimed(lock.queue), redisRecord(lock.name)}
	reply, err := s.run(ctx, lockScript, keys, verb, lock.name, lock.token, s.lease.Milliseconds()).Slice()
	return len(reply) > 0, replyValue(lo.LastOrEmpty(reply)), redisError(err)
}

// keep looks after a lock that was just taken, and calls ended once it is given up, or freed by a commit.
func (s *redisStore) keep(lock *Lock, taken time.Time, ended func(byCommit bool)) {
	lock.release = func(byCommit bool) {
		defer ended(byCommit)
		s.leases.Delete(lock)
		if byCommit {
			return
		}
		if _, _, err := s.runLockScript(context.Background(), "free", lock); err != nil {
			slog.Warn("could not free a lock; it will lapse by itself", "lock", lock.name, "error", err)
		}
	}
	s.leases.Store(lock, taken)
}

// renewLocks extends the leases of all held locks until the store is closed. They
// outlast a failure of Redis that is shorter than the lease.
func (s *redisStore) renewLocks() {
	every := s.lease / renewalsPerLease
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for {
		select {
		case <-s.closed:
			return
		case <-ticker.C:
		}
		due := map[*Lock]time.Time{}
		for lock, renewed := range s.leases.Range {
			if at := renewed.(time.Time); time.Since(at) > every/2 { // most are freed before that
				due[lock.(*Lock)] = at
			}
		}
		if len(due) > 0 {
			s.renew(due)
		}
	}
}

// renew extends leases in one call. It is given when each lock was last renewed.
func (s *redisStore) renew(due map[*Lock]time.Time) {
	locks, asked := lo.Keys(due), time.Now()
	keys, args := make([]string, len(locks)), []any{s.lease.Milliseconds()}
	for i, lock := range locks {
		keys[i], args = redisLock(lock.queue, lock.name), append(args, lock.token)
	}
	ours, err := s.run(context.Background(), renewScript, keys, args...).BoolSlice()
	for i, lock := range locks {
		switch {
		case err == nil && ours[i]:
			s.leases.CompareAndSwap(lock, due[lock], asked) // unless it has ended meanwhile
		case err == nil, time.Since(due[lock]) > s.lease:
			go lock.lose() // it tries to free the lock, which takes long if Redis doesn't answer
		}
	}
}
