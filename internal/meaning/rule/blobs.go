package rule

import (
	"errors"

	lru "github.com/hashicorp/golang-lru/v2"

	"humangate/gate"
)

// Why a blob can't be read. Each is a doubt, so a rule must gate. Like a
// parser's error, they are worded to follow the file's name.
var (
	ErrTooLarge = errors.New("is too large to check")
	ErrMissing  = errors.New("is missing or too large to fetch, so it can't be checked")
	ErrNoFile   = errors.New("is a symlink or a submodule, so it can't be checked")
)

// Store gives the rules their content.
type Store interface {
	// Blob fails with ErrTooLarge past most bytes, and else only with ErrMissing. The bytes are shared.
	Blob(id string, most int64) ([]byte, error)
	// TargetFiles returns the files of the target that match. It fails only with ErrMissing.
	TargetFiles(match func(gate.Path) bool) ([]Version, error)
}

// Blobs reads content through a memory of what was made of it before.
type Blobs struct {
	Store
	Memory *Memory
}

// Memory keeps results by blob id. It is safe for concurrent use.
type Memory struct{ ofSmall, ofLarge *lru.Cache[question, answer] }

// A result can be as large as its blobs, so fewer are kept of large ones.
const (
	largeBytes    = 64 << 10
	smallPerLarge = 32
)

// question is a reader's name, and the ids that it was given.
type question struct{ reader, before, after string }

// answer is a result[T], of the T that the question's reader gives.
type answer interface{ isResult() }

type result[T any] struct {
	value T
	err   error
}

func (result[T]) isResult() {}

// NewMemory returns a memory that keeps so many of the latest results.
func NewMemory(results int) *Memory {
	ofSmall, _ := lru.New[question, answer](max(results, 1)) // fails only below 1
	ofLarge, _ := lru.New[question, answer](max(results/smallPerLarge, 1))
	return &Memory{ofSmall, ofLarge}
}

func (m *Memory) get(q question) (answer, bool) {
	if known, ok := m.ofSmall.Get(q); ok {
		return known, true
	}
	return m.ofLarge.Get(q)
}

func (m *Memory) add(q question, a answer, blobBytes int) {
	if blobBytes > largeBytes {
		m.ofLarge.Add(q, a)
	} else {
		m.ofSmall.Add(q, a)
	}
}

// Reader makes something small out of one version of a file. Results are
// remembered and shared, so Read must go by its bytes alone, keep none of them,
// and nobody may change what it returns.
type Reader[T any] struct {
	Name string // unique among readers and comparers
	Most int64  // the largest blob, in bytes
	Read func(content []byte) (T, error)
}

// Of reads v. An absent file gives the zero value.
func (r Reader[T]) Of(b *Blobs, v Version) (value T, err error) {
	if !v.Exists() {
		return value, nil
	}
	return Comparer[T]{r.Name, r.Most, func(_, content []byte) (T, error) { return r.Read(content) }}.Of(b, Edit{After: v})
}

// Comparer is a [Reader] of both versions at once, for when what is made of one would be too large to keep.
type Comparer[T any] struct {
	Name    string
	Most    int64
	Compare func(before, after []byte) (T, error) // an absent version is nil
}

// Of compares the versions of e.
func (c Comparer[T]) Of(b *Blobs, e Edit) (value T, err error) {
	if e.IsSpecial() {
		return value, ErrNoFile
	}
	q := question{c.Name, e.Before.ID, e.After.ID}
	if known, ok := b.Memory.get(q); ok {
		r := known.(result[T])
		return r.value, r.err
	}
	var contents [2][]byte
	for i, v := range []Version{e.Before, e.After} {
		if v.Exists() {
			if contents[i], err = b.Blob(v.ID, c.Most); err != nil {
				return value, err // not remembered: the blob may be there next time
			}
		}
	}
	value, err = c.Compare(contents[0], contents[1])
	b.Memory.add(q, result[T]{value, err}, len(contents[0])+len(contents[1]))
	return value, err
}
