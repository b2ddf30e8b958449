package objects

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"strconv"
	"time"
)

// Format is a kind of object id, by its size in bytes.
type Format int

// The formats that git has.
const (
	SHA1   Format = sha1.Size
	SHA256 Format = sha256.Size
)

// oid is an object's id, padded with zeros.
type oid [sha256.Size]byte

func toID(raw []byte) (id oid) {
	copy(id[:], raw)
	return id
}

func (f Format) parse(text string) (id oid, err error) {
	if len(text) != 2*int(f) {
		return id, decline("an id of another format")
	}
	_, err = hex.Decode(id[:], []byte(text))
	return id, declineFor(err)
}

func (f Format) newHash() hash.Hash {
	if f == SHA256 {
		return sha256.New()
	}
	return sha1.New()
}

// emptyTrees are the trees that git knows without having them.
var emptyTrees = map[Format]oid{SHA1: object{kind: kindTree}.id(sha1.New()), SHA256: object{kind: kindTree}.id(sha256.New())}

// kind is the type of an entry in a pack.
type kind byte

const (
	kindCommit      kind = 1
	kindTree        kind = 2
	kindBlob        kind = 3
	kindTag         kind = 4
	kindOffsetDelta kind = 6
	kindIDDelta     kind = 7
)

var kindNames = [8]string{kindCommit: "commit", kindTree: "tree", kindBlob: "blob", kindTag: "tag"}

func (k kind) isDelta() bool { return k == kindOffsetDelta || k == kindIDDelta }

// object is an object's content, which is shared and so read-only.
type object struct {
	data  []byte
	kind  kind
	plain bool // it is a tree that isPlainTree has accepted
}

func (o object) id(h hash.Hash) oid {
	head := append(make([]byte, 0, len(oid{})), kindNames[o.kind]...)
	head = append(strconv.AppendInt(append(head, ' '), int64(len(o.data)), 10), 0)
	h.Reset()
	h.Write(head)
	h.Write(o.data)
	return toID(h.Sum(head[:0]))
}

// The limits of one call. Work is counted in bytes: those read, inflated, copied
// by deltas and passed over in trees, and a flat price for each step.
const (
	maxObjectBytes = 4 << 20
	maxDeltaDepth  = 128 // git's default is 50
	maxWork        = 256 << 20
	MaxTime        = 5 * time.Second
)

// budget is what is left to one call.
type budget struct {
	ctx       context.Context
	deadline  time.Time
	spent     int
	nextCheck int // the clock and the context are asked only now and then
}

func (b *budget) spend(work int) error {
	if b.spent += work; b.spent < b.nextCheck {
		return nil
	}
	if b.spent > maxWork || b.ctx.Err() != nil || time.Now().After(b.deadline) {
		return decline("too much work")
	}
	b.nextCheck = b.spent + 256<<10
	return nil
}

// within calls work with a new budget, and turns a panic into a refusal.
func within(ctx context.Context, work func(*budget) error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%w: %w: %v", ErrDeclined, errPanic, p)
		}
		if err != nil && ctx.Err() != nil {
			err = ctx.Err()
		}
	}()
	if err := ctx.Err(); err != nil {
		return err
	}
	return work(&budget{ctx: ctx, deadline: time.Now().Add(MaxTime)})
}

var errPanic = errors.New("a bug in reading objects")

// reader is one call's use of a store.
type reader struct {
	*budget
	store   *Store
	format  Format
	view    *view
	indexes []*index  // of the view's first packs, to spare the cache a question for each pack and object
	hash    hash.Hash // made when it is needed
}

func (s *Store) read(ctx context.Context, use func(*reader) error) error {
	if s == nil {
		return ErrDeclined
	}
	return within(ctx, func(b *budget) error {
		v, err := s.current()
		if err != nil {
			return declineFor(err)
		}
		return use(&reader{budget: b, store: s, format: s.format, view: v})
	})
}

// at calls use with the place of an object, unless the store lacks it. If a
// pack has gone meanwhile, as it does in a repack, it looks once more.
func (r *reader) at(id oid, use func(pack, int64) error) (found bool, err error) {
	try := func() (bool, error) {
		for i, p := range r.view.packs {
			if i == len(r.indexes) {
				x, err := r.store.index(p)
				if err != nil {
					return false, err
				}
				r.indexes = append(r.indexes, x)
			}
			if offset, err := r.store.find(p, r.indexes[i], id); err != nil {
				return false, err
			} else if offset != 0 {
				return true, use(p, offset)
			}
		}
		return false, nil
	}
	if found, err = try(); errors.Is(err, fs.ErrNotExist) {
		var v *view
		if v, err = r.store.relist(); err == nil {
			r.view, r.indexes = v, nil
			found, err = try()
		}
	}
	return found, declineFor(err)
}

// load reads an object from its pack, and checks it against its id.
func (r *reader) load(id oid, want kind) (o object, err error) {
	found, err := r.at(id, func(p pack, offset int64) (err error) {
		o, err = r.unpack(p, offset, 0)
		return err
	})
	if err != nil {
		return object{}, err
	}
	if !found && id == emptyTrees[r.format] {
		o = object{kind: kindTree}
	}
	if r.hash == nil {
		r.hash = r.format.newHash()
	}
	if o.kind != want || o.id(r.hash) != id {
		return object{}, decline("an object is missing, damaged or of another kind")
	}
	return o, nil
}

// content returns a tree or a blob.
func (r *reader) content(id oid, want kind) (object, error) {
	if o, ok := contents.get(objectKey{r.view.space, id}); ok && o.kind == want {
		return o, nil
	}
	o, err := r.load(id, want)
	if err != nil {
		return object{}, err
	}
	return r.format.keep(objectKey{r.view.space, id}, o), nil
}

// keep puts a tree or a blob into the cache.
func (f Format) keep(key objectKey, o object) object {
	o.plain = o.kind == kindTree && f.isPlainTree(o.data)
	contents.add(key, o, entryBytes+cap(o.data))
	return o
}

// Blob returns a blob's content, which the caller must not change. It declines if the store lacks it.
func (s *Store) Blob(ctx context.Context, id string) (content []byte, err error) {
	err = s.read(ctx, func(r *reader) error {
		id, err := r.format.parse(id)
		if err != nil {
			return err
		}
		o, err := r.content(id, kindBlob)
		content = o.data
		return err
	})
	return content, err
}

// Stat visits each of the objects with git's word for its kind, and its size. The kind is empty if the store lacks it.
func (s *Store) Stat(ctx context.Context, ids []string, visit func(id, kind string, size int64)) error {
	return s.read(ctx, func(r *reader) error {
		for _, text := range ids {
			id, err := r.format.parse(text)
			if err != nil {
				return err
			}
			k, size, err := r.stat(id)
			if err != nil {
				return err
			}
			visit(text, kindNames[k], size)
		}
		return nil
	})
}

func (r *reader) stat(id oid) (k kind, size int64, err error) {
	key := objectKey{r.view.space, id}
	if o, ok := contents.get(key); ok {
		return o.kind, int64(len(o.data)), nil
	}
	if c, ok := commits.get(key); ok {
		return kindCommit, c.size, nil
	}
	found, err := r.at(id, func(p pack, offset int64) (err error) {
		k, size, err = r.describe(p, offset)
		return err
	})
	if !found && id == emptyTrees[r.format] {
		k = kindTree
	}
	return k, size, err
}
