package calibrate

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/samber/lo"

	"humangate/gate"
)

// shown is how long the lists of culprits and passing commits are.
const shown = 8

type reasonShare struct {
	Cause gate.Cause `json:"cause"`
	Share
}

func (h History) byReason() []reasonShare {
	reasons := lo.FlatMap(h.Commits, func(c Commit, _ int) []gate.Reason { return c.Reasons })
	shares := []reasonShare{}
	for _, cause := range lo.UniqMap(reasons, func(r gate.Reason, _ int) gate.Cause { return r.Cause }) {
		shares = append(shares, reasonShare{cause, h.Where(func(c Commit) bool { return c.Has(cause) })})
	}
	slices.SortFunc(shares, func(a, b reasonShare) int {
		return cmp.Or(cmp.Compare(b.Gated, a.Gated), cmp.Compare(a.Cause, b.Cause))
	})
	return shares
}

type thresholdShare struct {
	Threshold int `json:"threshold"`
	Share
}

func (h History) byThreshold() []thresholdShare {
	thresholds := []int{3, 5, 10, 15, 20, 25, 50, 100, h.Policy.Threshold}
	slices.Sort(thresholds)
	return lo.Map(slices.Compact(thresholds), func(n, _ int) thresholdShare { return thresholdShare{n, h.At(n)} })
}

// source is where a gate comes from: a pattern that protects, a rule, or the
// area with most files of a change that is too large.
type source struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
}

// Culprit is a source with the gates that it has a part in.
type Culprit struct {
	source
	Gates int `json:"gates"`
	Alone int `json:"alone"` // the gates that have no other source
}

// Culprits returns the folders and patterns that cause most gates.
func (h History) Culprits() []Culprit {
	tally := map[source]Culprit{}
	for _, c := range h.Commits {
		sources := h.sources(c)
		for s := range sources {
			culprit := Culprit{s, tally[s].Gates + 1, tally[s].Alone}
			if len(sources) == 1 {
				culprit.Alone++
			}
			tally[s] = culprit
		}
	}
	culprits := slices.AppendSeq([]Culprit{}, maps.Values(tally))
	slices.SortFunc(culprits, func(a, b Culprit) int {
		return cmp.Or(cmp.Compare(b.Gates, a.Gates), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return culprits[:min(shown, len(culprits))]
}

func (h History) sources(c Commit) map[source]bool {
	sources := map[source]bool{}
	for _, reason := range c.Reasons {
		switch reason.Cause {
		case gate.CauseRule:
			sources[source{reason.Rule, "rule"}] = true
		case gate.CauseProtected:
			for _, f := range c.Change.Files {
				if name := cmp.Or(h.protector(f.Path), h.protector(f.From)); name != "" {
					sources[source{name, "protected"}] = true
				}
			}
		case gate.CauseThreshold, gate.CauseLines, gate.CauseDeletions:
			largest := slices.MaxFunc(c.Change.Areas(), func(a, b gate.Area) int { return cmp.Compare(len(a.Files), len(b.Files)) })
			sources[source{"/" + largest.Folder.String(), "size"}] = true
		default: // the rest are about the policy file, which is protected
		}
	}
	return sources
}

// protector returns the pattern that protects a path, or "".
func (h History) protector(name gate.Path) string {
	switch pattern, listed := h.Policy.Protected.Which(name); {
	case name == "":
		return ""
	case listed:
		return pattern.String()
	case name == gate.PolicyPath || path.Base(string(name)) == ".gitattributes":
		return path.Base(string(name))
	}
	return ""
}

// Passing is a commit that needs no person.
type Passing struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
	gate.Counts
}

// LargestPassing returns the commits that change most files without a person.
func (h History) LargestPassing() []Passing {
	passing := []Passing{}
	for _, c := range h.Commits {
		if len(c.Reasons) == 0 {
			passing = append(passing, Passing{c.ID, c.Subject, c.Change.Counts()})
		}
	}
	slices.SortStableFunc(passing, func(a, b Passing) int {
		return cmp.Or(cmp.Compare(b.Changed, a.Changed), cmp.Compare(b.Counted, a.Counted))
	})
	return passing[:min(shown, len(passing))]
}
