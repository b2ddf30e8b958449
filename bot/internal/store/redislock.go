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

// runLockScript takes, renews or frees a lock, by lua/lock.lua.
func (s *redisStore) runLockScript(ctx context.Context, verb string, lock *Lock) (ours bool, record []byte, _ error) {
	keys := []string{redisLock(lock.queue, lock.name), redisWaiting(lock.queue), redisClaimed(lock.queue), redisRecord(lock.name)}
	reply, err := s.run(ctx, lockScript, keys, verb, lock.name, lock.token, s.lease.Milliseconds()).Slice()
	return len(reply) > 0, replyValue(lo.LastOrEmpty(reply)), redisError(err)
}

// keep looks after a lock that was just taken, and calls ended once it is given up, or freed by a commit.
func (s *redisStore) keep(lock *Lock, taken time.Time, ended func(byCommit bool)) {
	lock.release = func(byCommit bool) {
		defer ended(byCommit)
		if byCommit {
			return
		}
		if _, _, err := s.runLockScript(context.Background(), "free", lock); err != nil {
			slog.Warn("could not free a lock; it will lapse by itself", "lock", lock.name, "error", err)
		}
	}
	go lock.renew(s, taken)
}

// renew extends the lease until the lock ends. It outlasts a failure of Redis
// that is shorter than the lease.
func (l *Lock) renew(s *redisStore, renewed time.Time) {
	ticker := time.NewTicker(s.lease / renewalsPerLease)
	defer ticker.Stop()
	for {
		select {
		case <-l.ended:
			return
		case <-s.closed:
			return
		case <-ticker.C:
		}
		asked := time.Now()
		ours, _, err := s.runLockScript(context.Background(), "renew", l)
		switch {
		case ours:
			renewed = asked
		case err == nil, time.Since(renewed) > s.lease:
			l.lose()
		}
	}
}
