package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// maxNameBytes keeps a list's name and an entry's key, together, within what bbolt takes.
const maxNameBytes = 8 << 10

// Tx is a transaction being put together. The zero value is empty and ready.
//
// Conditions are about the state before the transaction, wherever in it they
// stand; operations apply in order. Values are not copied, so leave them alone
// until Commit has returned. A Tx is not safe for concurrent use.
type Tx struct {
	ops      []op
	expects  []Entry
	holds    []*Lock
	finishes []*Lock
	unlocks  []*Lock
}

type opKind string

const (
	opPut      opKind = "put"
	opDelete   opKind = "delete"
	opAdd      opKind = "add"
	opRemove   opKind = "remove"
	opSchedule opKind = "schedule"
)

type op struct {
	kind  opKind
	in    string // the list or queue
	key   string
	value []byte
	ttl   time.Duration // 0 is for good
	due   int64         // in Unix microseconds
}

// Put stores a record for good. An empty value is still a record.
func (tx *Tx) Put(key string, value []byte) {
	tx.ops = append(tx.ops, op{kind: opPut, key: key, value: value})
}

// PutFor stores a record that expires after ttl: at once, unless ttl is positive.
func (tx *Tx) PutFor(key string, value []byte, ttl time.Duration) {
	if ttl <= 0 {
		tx.Delete(key)
		return
	}
	tx.ops = append(tx.ops, op{kind: opPut, key: key, value: value, ttl: ttl})
}

// Delete removes a record, if it is there.
func (tx *Tx) Delete(key string) {
	tx.ops = append(tx.ops, op{kind: opDelete, key: key})
}

// Add puts an entry into a list, in place of any with the same key.
func (tx *Tx) Add(list, key string, value []byte) {
	tx.ops = append(tx.ops, op{kind: opAdd, in: list, key: key, value: value})
}

// Remove takes an entry out of a list, if it is there.
func (tx *Tx) Remove(list, key string) {
	tx.ops = append(tx.ops, op{kind: opRemove, in: list, key: key})
}

// Schedule makes a job due at a time. A job that is already waiting keeps the
// earlier of the two times.
func (tx *Tx) Schedule(queue, id string, at time.Time) {
	tx.ops = append(tx.ops, op{kind: opSchedule, in: queue, key: id, due: at.UnixMicro()})
}

// Expect makes the transaction fail with [ErrConflict] unless the record under
// key is value. Nil means that there is none.
func (tx *Tx) Expect(key string, value []byte) {
	tx.expects = append(tx.expects, Entry{key, value})
}

// Hold makes the transaction fail with [ErrLockLost] unless lock is still held.
func (tx *Tx) Hold(lock *Lock) {
	tx.holds = append(tx.holds, lock)
}

// Finish ends a job and frees its lock, and implies Hold. If the same id was
// scheduled since the claim, in this transaction or another, that job stands.
func (tx *Tx) Finish(job *Job) {
	tx.Hold(job.Lock)
	tx.finishes = append(tx.finishes, job.Lock)
}

// Unlock frees a lock from [Store.Lock] if the transaction is applied, and implies Hold.
func (tx *Tx) Unlock(lock *Lock) {
	tx.Hold(lock)
	tx.unlocks = append(tx.unlocks, lock)
}

// Empty reports whether committing tx would neither change nor check anything.
func (tx *Tx) Empty() bool { return len(tx.ops)+len(tx.expects)+len(tx.holds) == 0 }

// writes reports whether tx changes more than locks.
func (tx *Tx) writes() bool { return len(tx.ops)+len(tx.finishes) > 0 }

// commit does what a Commit needs in either store, around that store's own apply.
func (tx *Tx) commit(wakers *wakers, apply func() error) error {
	for _, op := range tx.ops {
		if err := checkNames(op.in, op.key); err != nil {
			return err
		}
	}
	for _, lock := range tx.holds {
		if !lock.pin() {
			return ErrLockLost
		}
		defer lock.unpin()
	}
	if err := apply(); err != nil {
		return err
	}
	for _, lock := range slices.Concat(tx.finishes, tx.unlocks) {
		lock.freedByCommit()
	}
	for _, op := range tx.ops {
		if op.kind == opSchedule {
			wakers.wake(op.in)
		}
	}
	return nil
}

func checkNames(names ...string) error {
	for _, name := range names {
		if len(name) > maxNameBytes {
			return fmt.Errorf("a key in the store may have at most %d bytes, not %d", maxNameBytes, len(name))
		}
		if strings.Contains(name, "\x00") {
			return errors.New("a key in the store may not hold NUL")
		}
	}
	return nil
}

func fromMicros(micros int64) time.Time { return time.UnixMicro(micros).UTC() }
