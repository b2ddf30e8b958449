package meaning

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/meaning/files"
	"humangate/internal/meaning/rule"
)

// maxPins bounds the tags that are looked up for one change.
const maxPins = 100

const unmergeable = "the target has changed it too, and the two versions can't be merged"

// mayWeighLess reports whether s can be routine or light at all.
func (q Question) mayWeighLess(s *subject) bool {
	return s.Counted() && !s.Stale && !s.any(rule.Edit.IsSpecial) && s.within(func(p gate.Path) bool {
		return !files.ForAgents(p) && !slices.ContainsFunc(q.Policy.Rules, func(r gate.Rule) bool { return r.Paths.Match(p) })
	})
}

// routineFor returns the rule that covers s. A vendored file has its own.
func (q Question) routineFor(s *subject) (rule.Routine, bool) {
	r, ok := lo.Find(routines, func(r rule.Routine) bool { return q.Policy.Allows(r.Kind) && s.within(r.Covers) })
	return r, ok && !q.inVendor(s.Path) && !q.inVendor(s.From) && q.mayWeighLess(s)
}

func (j *judgement) findRoutine() {
	pins := map[*subject][]rule.Pin{}
	settled := j.Brief && slices.ContainsFunc(j.files, func(s *subject) bool {
		_, covered := j.routineFor(s)
		return !covered && j.Policy.Trips(s.File)
	})
	for _, s := range j.files {
		r, ok := j.routineFor(s)
		if !ok || settled && r.Kind == gate.RoutineWorkflows {
			continue
		}
		verdict := j.judgeRoutine(r, s)
		if s.NotRoutine = verdict.Not; verdict.Not == "" {
			s.Routine, pins[s] = r.Kind, verdict.Pins
		}
		settled = settled || j.Brief && j.Policy.Trips(s.File)
	}
	j.confirm(pins)
}

func (j *judgement) judgeRoutine(r rule.Routine, s *subject) rule.Verdict {
	e := s.edits[0]
	switch {
	case r.Judge != nil && s.Op != gate.Modified:
		return rule.Verdict{Not: "it is " + string(s.Op)}
	case r.Judge != nil && e.Before.Mode != e.After.Mode:
		return rule.Verdict{Not: "its mode changes"}
	case e.After.IsExecutable() && !e.Before.IsExecutable():
		return rule.Verdict{Not: "it is made executable"}
	case !s.lands:
		return rule.Verdict{Not: unmergeable}
	case r.Judge == nil:
		return rule.Verdict{}
	}
	verdict := r.Judge(j.blobs, s.landing)
	if verdict.Not != "" && s.moved {
		verdict.Not = "once merged with the target, " + verdict.Not
	}
	return verdict
}

// confirm asks about all pins at once, and takes back the routine of each file that has an unconfirmed one.
func (j *judgement) confirm(pins map[*subject][]rule.Pin) {
	claim := func(p rule.Pin, _ int) rule.Pin { p.Line = 0; return p }
	claims := lo.Uniq(lo.FlatMap(j.files, func(s *subject, _ int) []rule.Pin { return lo.Map(pins[s], claim) }))
	if len(claims) == 0 {
		return
	}
	doubts := slices.Repeat([]string{fmt.Sprintf("the change has more than %d such tags", maxPins)}, len(claims))
	if len(claims) <= maxPins {
		doubts = j.repo.Confirm(claims)
	}
	doubtOf := make(map[rule.Pin]string, len(claims))
	for i, c := range claims {
		doubtOf[c] = doubts[i]
	}
	for s, its := range pins {
		if p, ok := lo.Find(its, func(p rule.Pin) bool { return doubtOf[claim(p, 0)] != "" }); ok {
			s.Routine, s.NotRoutine = "", fmt.Sprintf("line %d pins %s to a commit that is not confirmed to be its tag %s (%s)",
				p.Line, rule.Quote(p.Repo), rule.Quote(p.Tag), doubtOf[claim(p, 0)])
		}
	}
}

func (j *judgement) findLight() {
	for _, s := range j.files {
		s.Light = s.Routine == "" && s.edits[0].After.Mode == plainFile && s.within(j.Policy.Light.Match) && j.mayWeighLess(s)
	}
}
