package objects

import (
	"errors"
	"math"
	"os"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// What all stores together keep between calls: 5 MiB at most, and 128 open files.
var (
	contents = newCache[objectKey, object](3<<19, nil)
	bases    = newCache[placeKey, object](1<<20, nil) // what deltas are built on
	commits  = newCache[objectKey, *commit](2<<20, nil)
	indexes  = newCache[serial, *index](1<<19, nil)
	files    = newCache[fileKey](128, func(f *os.File) { f.Close() })
)

// entryBytes is about what a cache spends on an entry, besides what that points to.
const entryBytes = 200

type objectKey struct {
	space serial
	id    oid
}

type placeKey struct {
	pack   serial
	offset int64
}

type fileKey struct {
	pack serial
	ext  string
}

// cache drops the least recently used values once their weights add up to too much.
type cache[K comparable, V any] struct {
	mu           sync.Mutex
	entries      *simplelru.LRU[K, weighed[V]]
	weight, most int
}

type weighed[V any] struct {
	value  V
	weight int
}

func newCache[K comparable, V any](most int, dropped func(V)) *cache[K, V] {
	c := &cache[K, V]{most: most}
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ K, w weighed[V]) { // fails only for a size below 1
		if c.weight -= w.weight; dropped != nil {
			dropped(w.value)
		}
	})
	return c
}

func (c *cache[K, V]) get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	w, ok := c.entries.Get(key)
	return w.value, ok
}

// add passes over a value that would push out too many others.
func (c *cache[K, V]) add(key K, value V, weight int) {
	if weight > c.most/4 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	c.entries.Add(key, weighed[V]{value, weight})
	for c.weight += weight; c.weight > c.most; {
		c.entries.RemoveOldest()
	}
}

func (c *cache[K, V]) remove(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
}

func (p pack) evict() {
	indexes.remove(p.serial)
	files.remove(fileKey{p.serial, packExt})
	files.remove(fileKey{p.serial, indexExt})
}

// readAt is [os.File.ReadAt] for a pack or its index.
func (s *Store) readAt(p pack, ext string, into []byte, offset int64) (int, error) {
	key := fileKey{p.serial, ext}
	if f, ok := files.get(key); ok {
		// The cache may close the file at any time.
		if n, err := f.ReadAt(into, offset); !errors.Is(err, os.ErrClosed) {
			return n, err
		}
	}
	f, err := os.Open(s.path(p, ext))
	if err != nil {
		return 0, err
	}
	defer files.add(key, f, 1)
	return f.ReadAt(into, offset)
}
