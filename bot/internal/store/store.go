// Package store keeps the bot's state, in Redis or in an embedded file. Both
// offer the same five primitives and pass one suite; every feature is written
// once, above them. The keys are in package records.
//
//   - A record is bytes under a key, and may expire.
//   - A list holds entries in the byte order of their keys.
//   - A queue holds jobs, each due at a time. A claimed job is locked.
//   - A lock has one holder, and lapses within 10 s of the holder's death.
//   - A transaction changes any of these, all or nothing, if its conditions hold.
//
// Names and keys are any text without NUL, of up to 8 KiB. Each primitive has its
// own name space; a queue's name is not empty. Times are kept to the microsecond,
// and come back in UTC.
package store

import (
	"context"
	"errors"
	"time"
)

// Store is safe for concurrent use. What Commit has acknowledged is as durable
// as the store can make it.
type Store interface {
	// Get returns the record under key, or nil if there is none.
	Get(ctx context.Context, key string) ([]byte, error)
	// Range returns entries of a list. Its cost doesn't depend on what is outside the span.
	Range(ctx context.Context, list string, span Span) ([]Entry, error)
	// Read returns records and whole lists in one round trip. [Prefetch] is the usual way to call it.
	Read(ctx context.Context, keys, lists []string) (Batch, error)
	// Commit applies tx. If a condition fails it changes nothing, and returns
	// ErrLockLost or else ErrConflict. After any other error it may or may not
	// have been applied, but never in part.
	Commit(ctx context.Context, tx *Tx) error

	// Claim takes the job that has been due longest at now, is not locked, and
	// whose id starts with none of skip. It returns nil if there is none.
	//
	// The job leaves the queue, so that scheduling its id again makes a new
	// job, which waits for the lock. If the lock is unlocked or lapses without
	// [Tx.Finish], the job is due again. A lapse may take one more call to show,
	// and shows to the holder's own process only with [Lock.Lost].
	Claim(ctx context.Context, queue string, now time.Time, skip []string) (*Job, error)
	// Backlog returns how many jobs are due at now, and since when the oldest is.
	Backlog(ctx context.Context, queue string, now time.Time) (due int, oldest time.Time, err error)
	// Wake returns a channel that is signalled when this process schedules or
	// unlocks a job of the queue. It is for one receiver, who must still poll for jobs
	// that fall due later, come from other processes, or waited for one to finish.
	Wake(queue string) <-chan struct{}

	// Lock waits for the named lock, until ctx ends. It also reads the record of that name, for [Lock.Prefetched].
	Lock(ctx context.Context, name string) (*Lock, error)

	// Snapshot calls visit for all that the store held at one instant, in no order, and
	// stops at its first error. An item may come twice. Claimed jobs count as waiting,
	// and locks are left out. A queue that is not among queues may be read at a later
	// instant. Commits go on meanwhile, however slow visit is, but a stall of two
	// minutes may fail the snapshot. While another is under way, the error is ErrBusy.
	Snapshot(ctx context.Context, queues []string, visit func(Item) error) error

	// Ping reports whether the store answers, though it may still refuse writes.
	Ping(ctx context.Context) error
	// Instance names the run of the server that has the data, or is empty. When the
	// name changes, as with a restart or a failover, the latest writes may be lost.
	Instance(ctx context.Context) (string, error)
	// Warnings says how the store, as it is configured, could lose data.
	Warnings(ctx context.Context) []string
	Close() error
}

// The ways in which a transaction's conditions fail.
var (
	ErrConflict = errors.New("a record changed meanwhile")
	ErrLockLost = errors.New("the lock has lapsed")
)

// Entry is one element of a list.
type Entry struct {
	Key   string
	Value []byte
}

// Span selects entries of a list. The zero value is all of them.
type Span struct {
	After   string // only keys above this, if set
	Before  string // only keys below this, if set
	Limit   int    // at most so many, if set
	Reverse bool   // from the highest key down
}

// Job is a claimed job.
type Job struct {
	*Lock
	ID  string
	Due time.Time
}
