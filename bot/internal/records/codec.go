package records

import (
	"bytes"
	"context"
	"crypto/rand"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/store"
)

// Key names a record that holds a T.
type Key[T any] string

// Loaded is a record as it was read.
type Loaded[T any] struct {
	Value T // zero if there is none
	key   Key[T]
	raw   []byte // as stored
	text  []byte // its JSON, which is the same in every format
}

// Load reads the record.
func (k Key[T]) Load(ctx context.Context, s store.Store) (Loaded[T], error) {
	return Loaded[T]{key: k}.Reload(ctx, s)
}

// Get returns the record's value, which is zero if there is none.
func (k Key[T]) Get(ctx context.Context, s store.Store) (T, error) {
	loaded, err := k.Load(ctx, s)
	return loaded.Value, err
}

// Put stores value for good.
func (k Key[T]) Put(tx *store.Tx, value T) { tx.Put(string(k), encode(value)) }

// PutFor stores value for a while.
func (k Key[T]) PutFor(tx *store.Tx, value T, ttl time.Duration) {
	tx.PutFor(string(k), encode(value), ttl)
}

// putPacked is Put for a kind of record that piles up, and so is worth compressing however small.
func (k Key[T]) putPacked(tx *store.Tx, value T) { tx.Put(string(k), pack(marshal(value))) }

// Delete removes the record.
func (k Key[T]) Delete(tx *store.Tx) { tx.Delete(string(k)) }

// Found reports whether there was a record.
func (l Loaded[T]) Found() bool { return l.raw != nil }

// Reload reads the record again, and decodes it only if it has changed.
func (l Loaded[T]) Reload(ctx context.Context, s store.Store) (Loaded[T], error) {
	raw, err := s.Get(ctx, string(l.key))
	if err != nil {
		return Loaded[T]{key: l.key}, err
	} else if l.Found() && bytes.Equal(raw, l.raw) {
		return l, nil
	}
	return l.key.decode(raw)
}

func (k Key[T]) decode(raw []byte) (l Loaded[T], err error) {
	if l.key, l.raw = k, raw; raw != nil {
		l.Value, l.text, err = decode[T](string(k), raw)
	}
	return l, err
}

// loadAll reads many records in one exchange with the store.
func loadAll[T any](ctx context.Context, s store.Store, keys []Key[T]) (map[Key[T]]Loaded[T], error) {
	all := map[Key[T]]Loaded[T]{}
	if len(keys) == 0 {
		return all, nil
	}
	keys = lo.Uniq(keys)
	fetched, err := store.Prefetch(ctx, s, lo.Map(keys, func(key Key[T], _ int) string { return string(key) }), nil)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		if all[key], err = key.Load(ctx, fetched); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Expect makes tx fail if the record has changed since it was read.
func (l Loaded[T]) Expect(tx *store.Tx) { tx.Expect(string(l.key), l.raw) }

// Update stores value unless the record already holds it, and reports whether it did.
func (l Loaded[T]) Update(tx *store.Tx, value T) bool {
	text := marshal(value)
	if bytes.Equal(text, l.text) {
		return false
	}
	tx.Put(string(l.key), wrap(text))
	return true
}

// List names a list whose entries hold a T.
type List[T any] string

// Item is an entry of a list.
type Item[T any] struct {
	Key   string
	Value T
}

// Range reads a span of the list.
func (l List[T]) Range(ctx context.Context, s store.Store, span store.Span) ([]Item[T], error) {
	entries, err := s.Range(ctx, string(l), span)
	if err != nil {
		return nil, err
	}
	items := make([]Item[T], len(entries))
	for i, entry := range entries {
		items[i].Key = entry.Key
		if items[i].Value, _, err = decode[T]("an entry of "+string(l), entry.Value); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// Add puts value into the list, in place of any under the same key.
func (l List[T]) Add(tx *store.Tx, key string, value T) { tx.Add(string(l), key, encode(value)) }

// Remove takes an entry out.
func (l List[T]) Remove(tx *store.Tx, key string) { tx.Remove(string(l), key) }

// Stamp writes a time so that byte order is time order. Lists that go by time
// have keys that start with one.
func Stamp(t time.Time) string { return t.UTC().Format("20060102T150405.000000000") }

// uniqueStamp is a Stamp that no other process makes.
func uniqueStamp(t time.Time) string { return Stamp(t) + "-" + rand.Text()[:10] }
