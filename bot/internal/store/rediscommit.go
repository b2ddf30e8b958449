package store

import (
	"context"
	"crypto/rand"
	"time"
)

const (
	// A transaction gets this much more time than another call, for its size.
	timePerByte = time.Second / (4 << 20)
	timePerStep = 100 * time.Microsecond
	// receiptLife is how long Redis remembers a commit beyond its timeout, so that a retry isn't applied twice.
	receiptLife = 30 * time.Second
)

func (s *redisStore) Commit(ctx context.Context, tx *Tx) error {
	return tx.commit(&s.wakers, func() error {
		s.outlooks.scheduled(tx)
		call := newCommitCall(tx, s.timeout)
		ctx, cancel := context.WithTimeout(ctx, call.timeout)
		defer cancel()
		var answer string
		var err error
		if s.failsOver && tx.writes() {
			answer, err = call.runReplicated(ctx, s.client)
		} else {
			answer, err = commitScript.Run(ctx, s.client, call.keys, call.args...).Text()
		}
		switch answer {
		case "lost":
			return ErrLockLost
		case "conflict":
			return ErrConflict
		}
		return redisError(err)
	})
}

// commitCall is a transaction as lua/commit.lua takes it, and how long that may take.
type commitCall struct {
	keys    []string
	args    []any
	timeout time.Duration
}

func newCommitCall(tx *Tx, timeout time.Duration) *commitCall {
	c := &commitCall{keys: []string{redisReceipt(rand.Text()), redisUndo}, args: []any{0, time.Now().UnixMilli()}, timeout: timeout}
	for _, lock := range tx.holds {
		c.add("hold", "", []byte(lock.token), 0, redisLock(lock.queue, lock.name))
	}
	for _, expect := range tx.expects {
		if expect.Value == nil {
			c.add("absent", "", nil, 0, redisRecord(expect.Key))
		} else {
			c.add("expect", "", expect.Value, 0, redisRecord(expect.Key))
		}
	}
	for _, op := range tx.ops {
		switch op.kind {
		case opPut, opDelete:
			var millis int64
			if op.ttl > 0 {
				millis = max(op.ttl.Milliseconds(), 1)
			}
			c.add(op.kind, "", op.value, millis, redisRecord(op.key))
		case opAdd, opRemove:
			c.add(op.kind, op.key, op.value, 0, redisList(op.in)...)
		case opSchedule:
			c.add(op.kind, op.key, nil, op.due, redisWaiting(op.in))
		}
	}
	for _, lock := range tx.finishes {
		c.add("finish", lock.name, nil, 0, redisClaimed(lock.queue), redisLock(lock.queue, lock.name))
	}
	for _, lock := range tx.unlocks {
		c.add("unlock", "", nil, 0, redisLock(lock.queue, lock.name))
	}
	if tx.writes() || len(tx.unlocks) > 0 {
		c.args[0] = (c.timeout + receiptLife).Milliseconds()
	}
	return c
}

func (c *commitCall) add(kind opKind, member string, value []byte, number int64, keys ...string) {
	c.keys, c.args = append(c.keys, keys...), append(c.args, string(kind), member, value, number)
	c.timeout += timePerStep + timePerByte*time.Duration(len(value))
}
