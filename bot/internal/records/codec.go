package records

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	"humangate/bot/internal/store"
)

// format is the version of what this release writes.
const format = 1

type envelope[T any] struct {
	Format int `json:"v"`
	Data   T   `json:"data"`
}

func encode[T any](value T) []byte {
	raw, err := json.Marshal(envelope[T]{format, value})
	if err != nil {
		panic(fmt.Errorf("a %T can't be stored: %w", value, err)) // a fault in its type, not in its data
	}
	return raw
}

func decode[T any](name string, raw []byte) (T, error) {
	var e envelope[T]
	var none T
	switch err := json.Unmarshal(raw, &e); {
	case e.Format > format:
		return none, fmt.Errorf("%s is stored in format %d, and this release reads up to %d; run a later release", name, e.Format, format)
	case err != nil:
		return none, fmt.Errorf("%s is damaged in the store: %w", name, err)
	case e.Format < 1:
		return none, fmt.Errorf("%s is damaged in the store: it has no format version", name)
	}
	return e.Data, nil
}

// Key names a record that holds a T.
type Key[T any] string

// Loaded is a record as it was read.
type Loaded[T any] struct {
	Value T // zero if there is none
	key   Key[T]
	raw   []byte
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

// Delete removes the record.
func (k Key[T]) Delete(tx *store.Tx) { tx.Delete(string(k)) }

// Found reports whether there was a record.
func (l Loaded[T]) Found() bool { return l.raw != nil }

// Reload reads the record again, and decodes it only if it has changed.
func (l Loaded[T]) Reload(ctx context.Context, s store.Store) (Loaded[T], error) {
	raw, err := s.Get(ctx, string(l.key))
	if err != nil || raw == nil {
		return Loaded[T]{key: l.key}, err
	} else if !l.Found() || string(raw) != string(l.raw) {
		l.Value, err = decode[T](string(l.key), raw)
	}
	return Loaded[T]{l.Value, l.key, raw}, err
}

// Expect makes tx fail if the record has changed since it was read.
func (l Loaded[T]) Expect(tx *store.Tx) { tx.Expect(string(l.key), l.raw) }

// Update stores value unless the record already holds it, and reports whether it did.
func (l Loaded[T]) Update(tx *store.Tx, value T) bool {
	raw := encode(value)
	if string(raw) == string(l.raw) {
		return false
	}
	tx.Put(string(l.key), raw)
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
		if items[i].Value, err = decode[T]("an entry of "+string(l), entry.Value); err != nil {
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
