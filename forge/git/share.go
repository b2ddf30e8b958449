package git

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"
)

// batcher runs one piece of work at a time. Callers who arrive meanwhile are served
// together by the next run, which gets all of their keys. With nothing running,
// a caller's work starts at once.
type batcher[V any] struct {
	mu            sync.Mutex
	running, next *batch[V]
}

type batch[V any] struct {
	keys    map[string]bool
	work    func(context.Context, []string) (V, error)
	began   time.Time
	waiting int
	cancel  context.CancelFunc // set once it has begun

	done  chan struct{}
	value V
	err   error
}

// do returns the result of work, or of another caller's, for keys and maybe
// more. That work began after since. The result is shared, so it is read-only.
// After an error, work may still run for others: change nothing that it reads.
func (b *batcher[V]) do(ctx context.Context, keys []string, since time.Time, work func(context.Context, []string) (V, error)) (V, error) {
	mine := b.join(keys, since, work)
	select {
	case <-mine.done:
	case <-ctx.Done():
		b.leave(mine)
		var none V
		return none, ctx.Err()
	}
	// The batch may have failed on another caller's key, so try these keys alone.
	if mine.err != nil && len(mine.keys) > len(distinct(keys)) {
		return work(ctx, distinct(keys))
	}
	return mine.value, mine.err
}

// doAt is do for work that asks a server, and shares it only among callers with
// the same address: a repository's old name may be another repository's by now.
// No key may be empty or start with a space or a control character.
func (b *batcher[V]) doAt(ctx context.Context, address string, keys []string, since time.Time, work func(context.Context, []string) (V, error)) (V, error) {
	// The address goes along as a key that sorts first.
	return b.do(ctx, append([]string{" " + address}, keys...), since, func(ctx context.Context, keys []string) (none V, _ error) {
		if len(keys) > 1 && strings.HasPrefix(keys[1], " ") {
			return none, errors.New("the callers have different addresses") // each then asks by itself
		}
		return work(ctx, keys[1:])
	})
}

func (b *batcher[V]) join(keys []string, since time.Time, work func(context.Context, []string) (V, error)) *batch[V] {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r := b.running; r != nil && r.waiting > 0 && r.began.After(since) &&
		!slices.ContainsFunc(keys, func(key string) bool { return !r.keys[key] }) {
		r.waiting++
		return r
	}
	if b.next == nil {
		b.next = &batch[V]{keys: map[string]bool{}, done: make(chan struct{})}
	}
	mine := b.next
	mine.waiting++
	mine.work = work // the latest caller has the freshest credentials
	for _, key := range keys {
		mine.keys[key] = true
	}
	if b.running == nil {
		b.advance()
	}
	return mine
}

// leave ends a batch that nobody waits for any more.
func (b *batcher[V]) leave(mine *batch[V]) {
	b.mu.Lock()
	mine.waiting--
	abandoned := mine.waiting == 0 && mine.cancel != nil
	if mine.waiting == 0 && b.next == mine {
		b.next = nil
	}
	b.mu.Unlock()
	if abandoned {
		mine.cancel()
		<-mine.done
	}
}

// advance begins the next batch, if there is one. The caller holds b.mu.
func (b *batcher[V]) advance() {
	r := b.next
	b.running, b.next = r, nil
	if r == nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	r.began, r.cancel = time.Now(), cancel
	go func() {
		defer cancel()
		r.value, r.err = r.work(ctx, slices.Sorted(maps.Keys(r.keys)))
		b.mu.Lock()
		defer b.mu.Unlock()
		close(r.done)
		b.advance()
	}()
}

func distinct(keys []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}

// memo remembers a few values that can never change. Callers with the same key
// wait for the first one, and errors are forgotten.
type memo[V any] struct {
	entries *lru.Cache[string, *memoEntry[V]]
}

type memoEntry[V any] struct {
	lock  *semaphore.Weighted // a mutex whose wait ends with the context
	known bool
	value V
}

func newMemo[V any](size int) memo[V] { return memo[V]{newCache[*memoEntry[V]](size)} }

func newCache[V any](size int) *lru.Cache[string, V] {
	cache, err := lru.New[string, V](size)
	if err != nil {
		panic(err) // the size is a positive constant
	}
	return cache
}

func (m memo[V]) get(ctx context.Context, key string, compute func() (V, error)) (value V, err error) {
	e := &memoEntry[V]{lock: semaphore.NewWeighted(1)}
	if earlier, ok, _ := m.entries.PeekOrAdd(key, e); ok {
		e = earlier
	}
	if err := e.lock.Acquire(ctx, 1); err != nil {
		return value, err
	}
	defer e.lock.Release(1)
	if !e.known {
		e.value, err = compute()
		e.known = err == nil
	}
	return e.value, err
}
