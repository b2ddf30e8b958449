package meaning

import (
	"slices"

	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/meaning/rule"
)

// maxFindings is how many findings of one check are kept for one file.
const maxFindings = 10

// guards returns the checks of the policy's guards.
func (q Question) guards() []rule.Guard {
	return lo.Filter(guards, func(g rule.Guard, _ int) bool { return q.lists(g) })
}

func (q Question) lists(g rule.Guard) bool { return slices.Contains(q.Policy.Guards, g.Name) }

// anyGuard reports whether test holds of one of the policy's guards. It is asked for each file, so it builds no list.
func (q Question) anyGuard(test func(rule.Guard) bool) bool {
	return slices.ContainsFunc(guards, func(g rule.Guard) bool { return q.lists(g) && test(g) })
}

// watches reports whether g checks s. A vendored file is either explained or gates anyway.
func (q Question) watches(g rule.Guard, s *subject) bool {
	return !s.within(q.inVendor) && s.any(g.Watches)
}

func (j *judgement) runGuards() {
	for _, g := range j.guards() {
		watched := lo.Filter(j.files, func(s *subject, _ int) bool { return j.watches(g, s) })
		found := map[gate.Path][]gate.Finding{}
		for _, edits := range views(g, watched) {
			for path, findings := range lo.GroupBy(g.Check(j.blobs, edits), func(f gate.Finding) gate.Path { return f.Path }) {
				if found[path] == nil {
					found[path] = findings[:min(len(findings), maxFindings)]
				}
			}
		}
		for _, s := range watched {
			s.Hashed = true // or it could be swapped after an approval
			for _, finding := range found[s.Path] {
				finding.Guard = g.Name
				s.Findings = append(s.Findings, finding)
			}
		}
	}
}

// views returns the ways in which a guard must see its files: against each
// merge base, and then as they would land on a target that has changed them too.
func views(g rule.Guard, watched []*subject) (views [][]rule.Edit) {
	add := func(editOf func(*subject) rule.Edit) {
		if edits := lo.FilterMap(watched, func(s *subject, _ int) (rule.Edit, bool) { return editOf(s), g.Watches(editOf(s)) }); len(edits) > 0 {
			views = append(views, edits)
		}
	}
	for n := range lo.Max(lo.Map(watched, func(s *subject, _ int) int { return len(s.edits) })) {
		add(func(s *subject) rule.Edit { return s.edits[min(n, len(s.edits)-1)] })
	}
	merged := func(s *subject) bool { return s.moved && s.lands && s.landing.Before != s.landing.After }
	if g.Merges && slices.ContainsFunc(watched, merged) {
		add(func(s *subject) rule.Edit { return lo.Ternary(merged(s), s.landing, s.edits[0]) })
	}
	return views
}
