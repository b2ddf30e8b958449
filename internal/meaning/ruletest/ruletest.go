// Package ruletest holds files in memory, for the tests of routine rules and guards.
package ruletest

import (
	"crypto/sha1"
	"fmt"
	"slices"

	"humangate/gate"
	"humangate/internal/meaning/rule"
)

// Store is a [rule.Store].
type Store struct {
	Target []rule.Version // what TargetFiles chooses from
	Reads  int            // how often a blob was asked for

	blobs map[string]string
}

// Blobs returns the store with an empty memory.
func (s *Store) Blobs() *rule.Blobs { return &rule.Blobs{Store: s, Memory: rule.NewMemory(100)} }

// File stores a plain file.
func (s *Store) File(path gate.Path, content string) rule.Version {
	if s.blobs == nil {
		s.blobs = map[string]string{}
	}
	id := fmt.Sprintf("%x", sha1.Sum([]byte(content)))
	s.blobs[id] = content
	return rule.Version{Path: path, Mode: "100644", ID: id}
}

// Edit stores two versions of a counted file. An empty one is absent.
func (s *Store) Edit(path gate.Path, before, after string) rule.Edit {
	e := rule.Edit{Counted: true}
	if before != "" {
		e.Before = s.File(path, before)
	}
	if after != "" {
		e.After = s.File(path, after)
	}
	return e
}

// Lose takes a version's blob away.
func (s *Store) Lose(v rule.Version) { delete(s.blobs, v.ID) }

// Blob is that of [rule.Store].
func (s *Store) Blob(id string, most int64) ([]byte, error) {
	s.Reads++
	content, ok := s.blobs[id]
	switch {
	case !ok:
		return nil, rule.ErrMissing
	case int64(len(content)) > most:
		return nil, rule.ErrTooLarge
	}
	return []byte(content), nil
}

// TargetFiles is that of [rule.Store].
func (s *Store) TargetFiles(match func(gate.Path) bool) ([]rule.Version, error) {
	return slices.DeleteFunc(slices.Clone(s.Target), func(v rule.Version) bool { return !match(v.Path) }), nil
}

// Check gives a guard those of the edits that it watches. It can read only the
// blobs that it has declared, as in a mirror that has fetched no others.
func (s *Store) Check(g rule.Guard, edits ...rule.Edit) []gate.Finding {
	edits = slices.DeleteFunc(slices.Clone(edits), func(e rule.Edit) bool { return !g.Watches(e) })
	if len(edits) == 0 {
		return nil
	}
	var declared []rule.Version
	for _, e := range edits {
		if g.Reads != nil && g.Reads(e) {
			declared = append(declared, e.Before, e.After)
		}
	}
	for _, v := range s.Target {
		if g.Surveys != nil && g.Surveys(v.Path) {
			declared = append(declared, v)
		}
	}
	fetched := &Store{Target: s.Target, blobs: map[string]string{}}
	for _, v := range declared {
		if content, ok := s.blobs[v.ID]; ok {
			fetched.blobs[v.ID] = content
		}
	}
	return g.Check(fetched.Blobs(), edits)
}
