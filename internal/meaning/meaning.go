// Package meaning judges a change by what it does: it applies a policy's
// routine, light and guards. Like package gate it is pure; content and tags come
// from a [Repository]. Whatever can't be read or confirmed counts against the change.
//
// Each rule is a value in one of the packages below this one, and docs/policy.md
// describes them all. This package holds what is true of every rule.
package meaning

import (
	"slices"

	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/meaning/files"
	"humangate/internal/meaning/lockfile"
	"humangate/internal/meaning/manifest"
	"humangate/internal/meaning/rule"
	"humangate/internal/meaning/workflow"
)

// A file gets the first routine rule that covers its path.
var (
	routines = slices.Concat(workflow.Routines, lockfile.Routines, manifest.Routines, files.Routines)
	guards   = slices.Concat(files.Guards, manifest.Guards, lockfile.Guards)
)

// Repository is all that the rules may ask.
type Repository interface {
	rule.Store
	// Merge returns, for each, the id of the merged blob, or "" if there is none. Blob can read it.
	Merge([]Sides) []string
	// Confirm returns, for each, "" if the tag points to the commit, and else a clause that says why not.
	Confirm([]rule.Pin) []string
}

// Sides is the blobs of a file that both the change and its target have edited.
type Sides struct{ Base, Target, Head string }

// Question asks what a change does.
type Question struct {
	Policy gate.Policy
	Change gate.Change
	// Moved has the target's version of each of the change's paths where that is not every merge base's.
	Moved map[gate.Path]rule.Version
	// Brief allows the search for routine workflows to end at the first that is not.
	// The causes of the verdict stay the same, but for a weight that may be too high.
	Brief bool
}

// Applies reports whether a policy has any key that this package judges by.
func Applies(p gate.Policy) bool { return len(p.Routine)+len(p.Light)+len(p.Guards) > 0 }

// Judge returns the change with each file's routine kind, lightness and findings.
func (q Question) Judge(repo Repository, memory *rule.Memory) gate.Change {
	j := &judgement{Question: q, repo: repo, blobs: &rule.Blobs{Store: repo, Memory: memory}, files: q.subjects()}
	j.merge()
	j.explainVendor()
	j.findRoutine()
	j.findLight()
	j.runGuards()
	return q.Change.WithFiles(lo.Map(j.files, func(s *subject, _ int) gate.File { return s.File }))
}

// judgement is one run of [Question.Judge].
type judgement struct {
	Question
	repo  Repository
	blobs *rule.Blobs
	files []*subject
}

// Needs returns the blobs that Judge may read, in one group for each file, so
// that they can be fetched at once.
func (q Question) Needs(store rule.Store) (groups [][]string) {
	subjects := q.subjects()
	for _, s := range subjects {
		if q.reads(s) {
			groups = append(groups, s.blobs())
		}
	}
	for _, g := range q.guards() {
		if g.Surveys != nil && slices.ContainsFunc(subjects, func(s *subject) bool { return q.watches(g, s) }) {
			found, _ := store.TargetFiles(g.Surveys) // the guard asks again, and takes a failure for a doubt
			for _, v := range found {
				groups = append(groups, []string{v.ID})
			}
		}
	}
	return groups
}

// reads reports whether any rule may read the blobs of s.
func (q Question) reads(s *subject) bool {
	if _, ok := s.sides(); ok && q.merges(s) || q.isVendorList(s) {
		return true
	}
	if r, ok := q.routineFor(s); ok && r.Judge != nil && s.Op == gate.Modified {
		return true
	}
	return q.anyGuard(func(g rule.Guard) bool { return g.Reads != nil && q.watches(g, s) && s.any(g.Reads) })
}

// Guarded reports whether one of the policy's guards would look into a file at
// that path even if it were exempt from the count.
func Guarded(p gate.Policy, path gate.Path) bool {
	added := rule.Edit{After: rule.Version{Path: path, Mode: plainFile, ID: "any"}}
	return Question{Policy: p}.anyGuard(func(g rule.Guard) bool { return g.Watches(added) })
}

// Surveyed reports whether any guard may ask for the target's file at that path. No rule gets another from TargetFiles.
func Surveyed(path gate.Path) bool {
	return slices.ContainsFunc(guards, func(g rule.Guard) bool { return g.Surveys != nil && g.Surveys(path) })
}

// KindOf returns the routine kind that covers a path, if one does. Go's vendored files are not among them.
func KindOf(path gate.Path) (gate.Routine, bool) {
	r, ok := lo.Find(routines, func(r rule.Routine) bool { return r.Covers(path) })
	return r.Kind, ok
}
