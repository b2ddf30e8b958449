// Package objects reads a folder of git's packs, and adds small packs to it, with no process.
//
// It gives the answer that git would give, or declines: whatever is large, odd,
// damaged or slow ends in [ErrDeclined], and the caller then asks git. So it never
// decides that a repository is invalid, and its limits are not the user's.
//
// Packs hold an author's bytes. Every object is checked against its id, every
// call has a budget of work and time, and no panic leaves a call. Files are read
// and never mapped, so one that shrinks or goes is an error like any other. All
// stores share the caches and open files of cache.go.
//
// Of go-git's plumbing only its SHA-1, which detects collisions, is used. docs/architecture.md says why.
package objects

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// ErrDeclined means that the question is one for git.
var ErrDeclined = errors.New("left to git")

func decline(why string) error { return fmt.Errorf("%w: %s", ErrDeclined, why) }

// declineFor declines because of err, unless that is nil.
func declineFor(err error) error {
	if err == nil || errors.Is(err, ErrDeclined) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrDeclined, err)
}

// Store is a folder of packs. It is safe for concurrent use. A nil Store declines every question.
type Store struct {
	dir    string
	format Format

	view atomic.Pointer[view] // nil until the folder is read

	mu      sync.Mutex  // held while the folder is listed or changed
	seen    fs.FileInfo // the folder as of view
	settled bool        // it was last changed so long before that a further change must show in its time
}

// view is the packs of a folder at one time. It never changes.
type view struct {
	// space is the store's part of the caches. It gets a new one whenever objects
	// may have gone, so that the caches never vouch for what the disk lacks.
	space serial
	packs []pack // the latest first
}

// pack names a pack and its index.
type pack struct {
	name   string // without an extension
	serial serial
}

// serial is a number that is given out once.
type serial uint64

var lastSerial atomic.Uint64

func nextSerial() serial { return serial(lastSerial.Add(1)) }

// Open returns the store in dir, which is a repository's objects/pack. It reads nothing yet.
func Open(dir string, f Format) *Store { return &Store{dir: dir, format: f} }

func (s *Store) path(p pack, ext string) string {
	return s.dir + string(filepath.Separator) + p.name + ext
}

// Packs returns how many packs there are, or 0 if the folder can't be read.
func (s *Store) Packs() int {
	v, err := s.current()
	if err != nil {
		return 0
	}
	return len(v.packs)
}

// clockTick is the longest that a file system gives two changes the same time.
const clockTick = 2 * time.Second

// Refresh notices what others have done to the folder. Unless that has just changed, it costs one system call.
func (s *Store) Refresh() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refresh(); s.view.Load() != nil && !s.settled {
		if _, err := s.list(false); err != nil {
			s.forget()
		}
	}
}

// refresh forgets the packs if the folder is another, or has another time.
func (s *Store) refresh() {
	now, err := os.Stat(s.dir)
	if err != nil || s.seen == nil || !os.SameFile(now, s.seen) || !now.ModTime().Equal(s.seen.ModTime()) {
		s.forget()
	}
}

// Forget gives up the store's open files and its list of packs, until it is used again.
func (s *Store) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget()
}

func (s *Store) forget() {
	if v := s.view.Swap(nil); v != nil {
		for _, p := range v.packs {
			p.evict()
		}
	}
}

// Rearrange calls change, which may add packs to the folder, and remove those whose objects are all in others.
func (s *Store) Rearrange(change func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	err := change()
	v, unreadable := s.list(true)
	if unreadable != nil {
		s.forget() // the next question meets the same error
		return err
	}
	for _, p := range v.packs {
		p.evict() // a damaged one may have been replaced
	}
	return err
}

func (s *Store) current() (*view, error) {
	if v := s.view.Load(); v != nil {
		return v, nil
	}
	return s.relist()
}

func (s *Store) relist() (*view, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.list(false)
}

// list reads the folder. lossless promises that the packs which have gone took no object with them.
func (s *Store) list(lossless bool) (*view, error) {
	dir, err := os.Open(s.dir)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	info, err := dir.Stat()
	if err != nil {
		return nil, err
	}
	names, err := dir.Readdirnames(0)
	if err != nil {
		return nil, err
	}
	// Like git, pass over a pack without an index, and an index without a pack.
	parts := make(map[string]int, len(names)/2)
	for _, name := range names {
		if ext := filepath.Ext(name); ext == packExt || ext == indexExt {
			parts[strings.TrimSuffix(name, ext)]++
		}
	}
	v := &view{space: nextSerial()}
	if old := s.view.Load(); old != nil {
		for _, p := range old.packs {
			if parts[p.name] == 2 {
				v.packs = append(v.packs, p)
				delete(parts, p.name)
			} else {
				p.evict()
			}
		}
		if lossless || len(v.packs) == len(old.packs) {
			v.space = old.space
		}
	}
	for name, n := range parts {
		if n == 2 {
			v.packs = append(v.packs, pack{name, nextSerial()})
		}
	}
	s.seen, s.settled = info, time.Since(info.ModTime()) > clockTick
	s.view.Store(v)
	return v, nil
}
