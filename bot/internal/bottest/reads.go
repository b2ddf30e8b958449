package bottest

import (
	"context"
	"testing"

	"humangate/bot/internal/store"
	"humangate/internal/forgetest/fakeforge"
)

// BetweenReads shows what a reader makes of a transaction that lands while it
// reads. It calls try with one new scene after another: in the first, the
// scene's store commits write just after its first read, in the next just after
// its second, and so on until try is done before the write.
func BetweenReads(t *testing.T, write func(*Scene, *store.Tx), try func(*Scene)) {
	t.Helper()
	for reads := 1; ; reads++ {
		s := New(t, fakeforge.GitHub)
		interrupted := &interruptedStore{Store: s.Store, readsLeft: reads}
		interrupted.interrupt = func() { s.Commit(func(tx *store.Tx) { write(s, tx) }) }
		s.Store = interrupted
		if try(s); interrupted.readsLeft > 0 {
			return
		}
	}
}

type interruptedStore struct {
	store.Store
	readsLeft int
	interrupt func()
}

func (s *interruptedStore) Get(ctx context.Context, key string) ([]byte, error) {
	defer s.countRead()
	return s.Store.Get(ctx, key)
}

func (s *interruptedStore) Range(ctx context.Context, list string, span store.Span) ([]store.Entry, error) {
	defer s.countRead()
	return s.Store.Range(ctx, list, span)
}

func (s *interruptedStore) Read(ctx context.Context, keys, lists []string) (store.Batch, error) {
	defer s.countRead()
	return s.Store.Read(ctx, keys, lists)
}

func (s *interruptedStore) countRead() {
	if s.readsLeft--; s.readsLeft == 0 {
		s.interrupt()
	}
}
