package store

import (
	"context"
	"sync"
)

// Lock is a held lock. It renews itself until it is unlocked, finished or lost.
type Lock struct {
	queue string // the job's queue, if this is a job's lock
	name  string // the lock's name, or the job's id
	token string // what tells this holder from the next, in Redis

	record []byte // under the same name, when the lock was taken

	lost  chan struct{}
	ended chan struct{}

	mu      sync.Mutex
	pins    int              // commits under way that hold this lock
	freed   bool             // by a commit
	release func(freed bool) // gives the lock up; nil once that is done
}

func newLock(queue, name string) *Lock {
	return &Lock{queue: queue, name: name, lost: make(chan struct{}), ended: make(chan struct{})}
}

// Lost is closed when the lock is found to have lapsed; Unlock and Finish don't
// close it. It can come late, so only [Tx.Hold] makes a write safe.
func (l *Lock) Lost() <-chan struct{} { return l.lost }

// Unlock frees the lock. It does nothing the second time, or after [Tx.Finish] or [Tx.Unlock].
func (l *Lock) Unlock() {
	l.change(l.end)
}

// freedByCommit notes that the store has freed the lock itself.
func (l *Lock) freedByCommit() {
	l.change(func() {
		l.end()
		l.freed = true
	})
}

// lose notes that the lock has lapsed. While a commit is under way it does
// nothing, since that commit may be what freed the lock.
func (l *Lock) lose() {
	l.change(func() {
		if l.held() && l.pins == 0 {
			close(l.lost)
			l.end()
		}
	})
}

// pin keeps the lock from passing to its next holder until unpin, so that no
// commit lands after that holder has begun. It reports whether l is held.
func (l *Lock) pin() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.held() {
		return false
	}
	l.pins++
	return true
}

func (l *Lock) unpin() { l.change(func() { l.pins-- }) }

// change runs edit under the mutex, then releases the lock if it has ended and no commit pins it.
func (l *Lock) change(edit func()) {
	var release func(bool)
	l.mu.Lock()
	edit()
	if !l.held() && l.pins == 0 {
		release, l.release = l.release, nil
	}
	freed := l.freed
	l.mu.Unlock()
	if release != nil {
		release(freed)
	}
}

func (l *Lock) end() {
	if l.held() {
		close(l.ended)
	}
}

func (l *Lock) held() bool {
	select {
	case <-l.ended:
		return false
	default:
		return true
	}
}

// turns lets the goroutines of one process take each name in turn, first come
// first served.
type turns struct {
	mu    sync.Mutex
	names map[string]*turn
}

type turn struct {
	taken chan struct{}
	users int
}

// take waits for the name, and returns the function that passes it on.
func (t *turns) take(ctx context.Context, name string) (pass func(), err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	turn := t.count(name, +1)
	select {
	case turn.taken <- struct{}{}:
		return func() {
			<-turn.taken
			t.count(name, -1)
		}, nil
	case <-ctx.Done():
		t.count(name, -1)
		return nil, ctx.Err()
	}
}

func (t *turns) count(name string, users int) *turn {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.names == nil {
		t.names = map[string]*turn{}
	}
	if t.names[name] == nil {
		t.names[name] = &turn{taken: make(chan struct{}, 1)}
	}
	turn := t.names[name]
	if turn.users += users; turn.users == 0 {
		delete(t.names, name)
	}
	return turn
}

// wakers has each queue's channel for [Store.Wake].
type wakers struct {
	mu     sync.Mutex
	queues map[string]chan struct{}
}

func (w *wakers) of(queue string) chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.queues == nil {
		w.queues = map[string]chan struct{}{}
	}
	if w.queues[queue] == nil {
		w.queues[queue] = make(chan struct{}, 1)
	}
	return w.queues[queue]
}

func (w *wakers) wake(queue string) {
	select {
	case w.of(queue) <- struct{}{}:
	default:
	}
}
