package objects

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"os"
	"slices"

	"github.com/pjbgf/sha1cd"
	"golang.org/x/sync/semaphore"
)

// The limits on a pack that is taken.
const (
	MaxPackBytes     = 1 << 20
	maxPackObjects   = 4096
	maxUnpackedBytes = 8 << 20 // all of its objects, which are held at once
)

// unpacking bounds the memory of all packs that are being checked.
var unpacking = semaphore.NewWeighted(2)

// Intake is the way into a store for one pack.
//
// A pack leaves out what the store is known to have, so it must not end up in a
// folder that has replaced the store's meanwhile. An Intake holds on to the
// folder itself: ask what the store has after Begin, and no such pack can.
type Intake struct {
	store  *Store
	folder *os.Root
}

// Begin returns an Intake, which the caller closes.
func (s *Store) Begin() (*Intake, error) {
	folder, err := os.OpenRoot(s.dir)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	return &Intake{s, folder}, nil
}

// Close ends the use of the Intake.
func (in *Intake) Close() error { return in.folder.Close() }

// Current reports whether the store's path still leads to the folder that it did at Begin.
func (in *Intake) Current() bool {
	then, thenErr := in.folder.Stat(".")
	now, nowErr := os.Stat(in.store.dir)
	return thenErr == nil && nowErr == nil && os.SameFile(then, now)
}

// Take checks a pack, and adds it with its index, as git index-pack would.
// Any error but [ErrDeclined] and the context's is one of the file system.
func (in *Intake) Take(ctx context.Context, data []byte) error {
	if err := unpacking.Acquire(ctx, 1); err != nil {
		return err
	}
	defer unpacking.Release(1)
	f := in.store.format
	var entries []packed
	var x *index
	err := within(ctx, func(b *budget) (err error) {
		if entries, err = f.unpackAll(data, b); err == nil {
			x, err = f.newIndex(entries, data[len(data)-int(f):])
		}
		return declineFor(err)
	})
	if err != nil || len(entries) == 0 {
		return err
	}
	p := pack{"pack-" + hex.EncodeToString(data[len(data)-int(f):]), nextSerial()}
	v, err := in.install(p, data, x)
	if v == nil {
		return err
	}
	// They were fetched in order to be read.
	for _, e := range entries {
		if key := (objectKey{v.space, e.id}); e.kind != kindCommit {
			f.keep(key, e.object)
		} else if c, ok := f.parseCommit(e.data); ok {
			c.keep(key)
		}
	}
	return nil
}

// install writes a pack's files. It returns the view that has the pack, unless the folder must be read again.
func (in *Intake) install(p pack, data []byte, x *index) (*view, error) {
	s := in.store
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	// git looks for the index, so that comes last.
	err := in.write(p.name+packExt, data)
	if err == nil {
		err = in.write(p.name+indexExt, x.held)
	}
	now, statErr := in.folder.Stat(".")
	old := s.view.Load()
	// A pack that comes twice may be the repair of a damaged one.
	again := old != nil && slices.ContainsFunc(old.packs, func(q pack) bool { return q.name == p.name })
	if err != nil || statErr != nil || old == nil || again || !os.SameFile(now, s.seen) {
		s.forget()
		return nil, err
	}
	s.seen, s.settled = now, false
	if len(x.held) <= maxHeldIndex {
		x.keep(p)
	}
	v := &view{space: old.space, packs: slices.Concat([]pack{p}, old.packs)}
	s.view.Store(v)
	return v, nil
}

// write makes a file appear whole. What a killed process leaves has the prefix of git's own temporary files.
func (in *Intake) write(name string, content []byte) error {
	temporary := "tmp_" + rand.Text()
	err := in.folder.WriteFile(temporary, content, 0o600)
	if err == nil {
		err = in.folder.Rename(temporary, name)
	}
	if err != nil {
		_ = in.folder.Remove(temporary) // it may not have been made
	}
	return err
}

// packed is an object with its place in a pack.
type packed struct {
	object
	id     oid
	offset int64
	crc    uint32
	depth  int // of deltas
}

// unpackAll returns a pack's objects, with the ids that their contents give them.
func (f Format) unpackAll(data []byte, b *budget) ([]packed, error) {
	end := len(data) - int(f)
	if end < packHeaderBytes || len(data) > MaxPackBytes || !bytes.HasPrefix(data, []byte(packSignature)) {
		return nil, errors.New("a pack is large, short or of another version")
	}
	h := f.newHash()
	h.Write(data[:end])
	count := binary.BigEndian.Uint32(data[len(packSignature):])
	if count > maxPackObjects || !bytes.Equal(h.Sum(nil), data[end:]) {
		return nil, errors.New("a pack has many objects, or the wrong checksum")
	}
	if f == SHA1 {
		h = sha1cd.New()
	}
	z := inflaters.Get().(*inflater)
	defer inflaters.Put(z)
	in := bytes.NewReader(data[packHeaderBytes:end])
	z.buffer.Reset(in)
	defer z.buffer.Reset(nil)
	offset := func() int { return end - in.Len() - z.buffer.Buffered() }
	entries, room := make([]packed, 0, count), maxUnpackedBytes
	for range count {
		e, err := f.unpackNext(z, int64(offset()), entries, b)
		if room -= len(e.data); err != nil || room < 0 {
			return nil, cmp.Or(err, errLarge)
		}
		e.id, e.crc = e.object.id(h), crc32.ChecksumIEEE(data[e.offset:offset()])
		if detector, ok := h.(sha1cd.CollisionResistantHash); ok {
			if _, collides := detector.CollisionResistantSum(nil); collides {
				return nil, errors.New("an object is made to collide with another")
			}
		}
		entries = append(entries, e)
	}
	if offset() != end {
		return nil, errEntry
	}
	return entries, nil
}

// unpackNext reads the entry at offset. A delta's base must be among the earlier ones.
func (f Format) unpackNext(z *inflater, offset int64, earlier []packed, b *budget) (e packed, err error) {
	h, err := f.readHeader(z.buffer, offset)
	if err != nil {
		return e, err
	}
	e.offset, e.kind = offset, h.kind
	if e.data, err = z.inflate(h.size, b); err != nil || !h.kind.isDelta() {
		return e, err
	}
	i, found := slices.BinarySearchFunc(earlier, h.baseOffset, func(e packed, offset int64) int { return cmp.Compare(e.offset, offset) })
	if !found {
		return e, errors.New("a delta's base is named by id, or is no entry")
	}
	if e.kind, e.depth = earlier[i].kind, earlier[i].depth+1; e.depth > maxDeltaDepth {
		return e, errDeep
	}
	e.data, err = applyDelta(earlier[i].data, e.data, b)
	return e, err
}
