package propose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/calibrate"
	"humangate/cmd/humangate/internal/cli"
	"humangate/gate"
	"humangate/internal/meaning"
	"humangate/internal/meaning/govendor"
)

// advice is an edit of a policy that is left to its owner.
type advice struct {
	line      int
	edit, why string
}

// loose finds the lines of a policy that let through more than a new one would. h is the history under it.
func (s survey) loose(d document, h calibrate.History, p prose) []advice {
	all := slices.Concat(s.looseIn(d, "generated", d.policy.Generated), s.looseIn(d, "scratch", d.policy.Scratch))
	if fitting := lo.Ternary(p.matters(), thresholds[0], thresholdFor(h)); d.policy.Threshold > fitting && len(h.Commits) >= fewCommits {
		all = append(all, advice{d.lineOf("threshold", "threshold"), fmt.Sprintf("lower the threshold to %d", fitting),
			fmt.Sprintf("%d of %d commits would gate, against %d now", h.At(fitting).Gated, len(h.Commits), h.At(d.policy.Threshold).Gated)})
	}
	slices.SortStableFunc(all, func(a, b advice) int { return a.line - b.line })
	return all
}

// looseIn finds the exemptions in one list that take in vendored code, or files that have a bounded rule.
func (s survey) looseIn(d document, name string, list gate.Patterns) (found []advice) {
	if !d.has(name) {
		return nil
	}
	defaults := slices.Concat(gate.DefaultPolicy().Generated, gate.DefaultPolicy().Scratch)
	exempt := lo.GroupBy(matching(s.files, func(p gate.Path) bool { return list.Match(p) && !d.policy.Protected.Match(p) }), func(p gate.Path) gate.Pattern {
		pattern, _ := list.Which(p)
		return pattern
	})
	for _, pattern := range lo.Without(lo.Uniq(list), defaults...) {
		why := s.whyLoose(d.policy, exempt[pattern])
		if why == "" {
			if strings.HasSuffix(pattern.String(), "/") && name == "generated" && exempt[pattern] != nil && slices.Contains(d.policy.Guards, gate.GuardBinaries) {
				edit := fmt.Sprintf("narrow %q to its types of file", pattern)
				found = append(found, advice{d.lineOf(name, pattern.String()), edit, "the guard binaries sees no executable that is put there"})
			}
			continue
		}
		edit := fmt.Sprintf("remove %q", pattern)
		if twin := notFolders(pattern.String()); slices.ContainsFunc(list, func(p gate.Pattern) bool { return p.String() == twin }) {
			edit += fmt.Sprintf(", and %q on line %d", twin, d.lineOf(name, twin))
		}
		found = append(found, advice{d.lineOf(name, pattern.String()), edit, why})
	}
	return found
}

// whyLoose says what is wrong with exempting these files, if anything is.
func (s survey) whyLoose(p gate.Policy, files []gate.Path) string {
	switch {
	case len(files) == 0:
		return ""
	case slices.ContainsFunc(files, inAny(s.uncheckedVendored(p))):
		return "any number of hand-edited vendored files pass"
	case p.Allows(gate.RoutineGoVendor) && lo.EveryBy(files, in(strings.TrimSuffix(govendor.Folder, "/"))):
		return "go-vendor gates hand edits there, but any number of deletions pass"
	}
	if routine := lo.Uniq(lo.Map(files, func(name gate.Path, _ int) gate.Routine {
		kind, _ := meaning.KindOf(name)
		return kind
	})); len(routine) == 1 && p.Allows(routine[0]) {
		return "routine " + string(routine[0]) + " covers these files"
	}
	isVendored := inAny(s.vendored)
	if name, ok := lo.Find(files, func(name gate.Path) bool { return !isVendored(name) && meaning.Guarded(p, name) }); ok {
		return "it takes " + name.String() + ", which a guard reads, out of the count"
	}
	if lo.EveryBy(files, p.Light.Match) {
		return "any number of these files pass; as light files they have a bound"
	}
	return ""
}

func showLoose(term *cli.Terminal, all []advice) {
	term.Section("These lines are left as they are, but let through more than they need to:", nil, lo.Map(all, func(a advice, _ int) []string {
		return []string{fmt.Sprintf("  line %d:", a.line), a.edit + ": " + a.why}
	}))
}
