package meaning

import (
	"slices"

	"humangate/gate"
	"humangate/internal/meaning/rule"
)

const plainFile = "100644"

// subject is a file of the change, while it is being judged.
type subject struct {
	gate.File
	edits []rule.Edit // one for each merge base that differs

	moved  bool         // the target has changed one of its paths since a merge base
	target rule.Version // the target's version, if moved

	// landing is what a merge would do to the target's version. It is known
	// unless the target has moved and the two can't be merged.
	landing rule.Edit
	lands   bool
}

func (q Question) subjects() []*subject {
	subjects := make([]*subject, len(q.Change.Files))
	for i, f := range q.Change.Files {
		s := &subject{File: f, edits: editsOf(f)}
		from, fromMoved := q.Moved[f.From]
		s.target, s.moved = q.Moved[f.Path]
		s.moved = s.moved || fromMoved
		// With several bases, git first merges those, and only the forge sees the result.
		switch e := s.edits[0]; {
		case !s.moved:
			s.landing, s.lands = e, len(s.edits) == 1
		case s.target == e.After && (f.From == "" || fromMoved && !from.Exists()): // the target has done the same
			s.landing, s.lands = rule.Edit{Before: e.After, After: e.After, Counted: e.Counted}, true
		}
		if s.moved && len(q.Change.Bases) > 1 {
			s.target = rule.Version{}
		}
		subjects[i] = s
	}
	return subjects
}

func editsOf(f gate.File) (edits []rule.Edit) {
	after := rule.VersionOf(f.Path, f.Rows[0].NewMode, f.Rows[0].NewID)
	for _, row := range f.Rows {
		if f.From == "" || row.Path == f.From {
			edits = append(edits, rule.Edit{Before: rule.VersionOf(row.Path, row.OldMode, row.OldID), After: after, Counted: f.Counted()})
		}
	}
	return edits
}

// any reports whether test holds of the edit against any merge base.
func (s *subject) any(test func(rule.Edit) bool) bool { return slices.ContainsFunc(s.edits, test) }

// within reports whether test holds of the file's path, and of its old one.
func (s *subject) within(test func(gate.Path) bool) bool {
	return test(s.Path) && (s.From == "" || test(s.From))
}

// blobs returns the ids of all versions, the target's too.
func (s *subject) blobs() (ids []string) {
	versions := []rule.Version{s.edits[0].After, s.target}
	for _, e := range s.edits {
		versions = append(versions, e.Before)
	}
	for _, v := range versions {
		if v.IsFile() {
			ids = append(ids, v.ID)
		}
	}
	return ids
}

// sides returns what must be merged to learn how the file lands, if it is a matter of its lines alone.
func (s *subject) sides() (Sides, bool) {
	e := s.edits[0]
	ok := s.moved && !s.lands && s.Op == gate.Modified && e.After.IsFile() && e.Before.Mode == e.After.Mode && s.target.Mode == e.After.Mode
	return Sides{Base: e.Before.ID, Target: s.target.ID, Head: e.After.ID}, ok
}

// merges reports whether a rule wants to know how s lands.
func (q Question) merges(s *subject) bool {
	_, routine := q.routineFor(s)
	return routine || q.inVendor(s.Path) || q.anyGuard(func(g rule.Guard) bool { return g.Merges && q.watches(g, s) })
}

// merge finds out how the files land that both the change and its target have edited.
func (j *judgement) merge() {
	var subjects []*subject
	var all []Sides
	for _, s := range j.files {
		if sides, ok := s.sides(); ok && j.merges(s) {
			subjects, all = append(subjects, s), append(all, sides)
		}
	}
	if len(all) == 0 {
		return
	}
	for i, id := range j.repo.Merge(all) {
		s := subjects[i]
		s.landing, s.lands = rule.Edit{Before: s.target, After: s.target, Counted: s.Counted()}, id != ""
		s.landing.After.ID = id
	}
}
