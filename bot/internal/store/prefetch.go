package store

import "context"

// Batch is records and whole lists as they were at one instant, by their names. A record that wasn't there is nil.
type Batch struct {
	Records map[string][]byte
	Lists   map[string][]Entry
}

func newBatch() Batch { return Batch{map[string][]byte{}, map[string][]Entry{}} }

// Prefetch reads records and whole lists in one round trip. The store that it returns
// answers for those as they were then, whatever is committed later, and passes all else on to s.
func Prefetch(ctx context.Context, s Store, keys, lists []string) (Store, error) {
	batch, err := s.Read(ctx, keys, lists)
	return prefetched{s, batch}, err
}

// Prefetched is [Prefetch] of the record that has the lock's name, as it was when
// [Store.Lock] took the lock. It costs no round trip.
func (l *Lock) Prefetched(s Store) Store {
	return prefetched{s, Batch{Records: map[string][]byte{l.name: l.record}}}
}

type prefetched struct {
	Store
	batch Batch
}

func (p prefetched) Get(ctx context.Context, key string) ([]byte, error) {
	if value, ok := p.batch.Records[key]; ok {
		return value, nil
	}
	return p.Store.Get(ctx, key)
}

func (p prefetched) Range(ctx context.Context, list string, span Span) ([]Entry, error) {
	if entries, ok := p.batch.Lists[list]; ok && span == (Span{}) {
		return entries, nil
	}
	return p.Store.Range(ctx, list, span)
}
