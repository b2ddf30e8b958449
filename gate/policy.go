package gate

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// PolicyPath is where a repository keeps its policy.
const PolicyPath Path = ".humangate.yml"

// Policy is a repository's rules. Start from [DefaultPolicy].
type Policy struct {
	Observe      bool     // mode: observe
	Enforce      bool     // mode: enforce is written out, and so holds for the other policy too
	Branches     []string // gated targets, as names or doublestar globs; empty means the default branch
	Threshold    int      // 0 is off, as only in a base
	Lines        int      // 0 is off
	Deletions    int      // 0 is off
	Scratch      Patterns
	Generated    Patterns
	Protected    Patterns
	Routine      []Routine
	Light        Patterns
	Guards       []Guard
	HashAll      bool
	Approvers    []string // in lower case: logins, org/team, role:write, role:maintain, role:admin
	Approvals    int
	SelfApproval SelfApproval
	Passkey      bool
	MinReview    time.Duration
	Timeout      time.Duration // 0 is never
	ApprovalTTL  time.Duration // 0 is never
	Rules        []Rule
	Agents       []Lease
	BreakGlass   []string // in lower case: the logins and teams who may override
	BarPushers   bool

	// Base is the organisation's policy, under which a change is judged as well. Nil is none.
	Base *Base

	authorSigns bool // after [Policy.Into]: the repository had self_approval: passkey, whatever holds now
	idle        bool // after [Policy.Into]: only the base gates the branch
	isBase      bool // among [Policy.Sides]: it is the base
	home        bool // likewise: as in [Base]
}

// SelfApproval says whether the author of a pull request may approve it.
type SelfApproval string

// The values of self_approval. The zero value is false.
const (
	SelfAllowed     SelfApproval = "true"
	SelfWithPasskey SelfApproval = "passkey"
)

// Rule gives some paths a quorum of their own.
type Rule struct {
	Name      string
	Kind      string // "", egress, publish, privilege or declassify
	Paths     Patterns
	Approvers []string // nil means the top level's
	Approvals int      // 0 means the top level's
	Notify    []string // in lower case: the operator's channels that hear of it
}

// Lease is what one agent account may change unasked.
type Lease struct {
	Login string    `json:"login"`           // in lower case
	Paths Patterns  `json:"paths,omitzero"`  // nil means any path; empty means none
	Files int       `json:"files,omitempty"` // the budget: so many counted files ...
	Per   Seconds   `json:"per,omitempty"`   // ... in so long; 0 means no budget
	Until time.Time `json:"until,omitzero"`  // the start of the lease's last day, in UTC; zero means no end
}

// Seconds is a length of time as JSON carries it.
type Seconds int64

// Duration converts s.
func (s Seconds) Duration() time.Duration { return time.Duration(s) * time.Second }

var defaultPatterns = sync.OnceValue(func() Policy {
	return Policy{
		Scratch:   mustPatterns("/work/"),
		Generated: mustPatterns("INDEX.md", "!INDEX.md/", "/kb/index.md", "/kb/log.md", "/kb/provenance.md"),
		Protected: mustPatterns("/.github/workflows/", "/.github/actions/", "/.gitea/workflows/",
			"/.forgejo/workflows/", "CODEOWNERS", "/.gitmodules"),
	}
})

// DefaultPolicy returns the rules of a repository that has no policy file.
func DefaultPolicy() Policy {
	const week = 7 * day
	patterns := defaultPatterns()
	return Policy{
		Threshold:   10,
		Scratch:     slices.Clone(patterns.Scratch),
		Generated:   slices.Clone(patterns.Generated),
		Protected:   slices.Clone(patterns.Protected),
		Approvers:   []string{"role:maintain"},
		Approvals:   1,
		Timeout:     week,
		ApprovalTTL: week,
	}
}

// Gates reports whether changes into branch are judged, under p or its base.
func (p Policy) Gates(branch, defaultBranch string) bool {
	return p.ownGates(branch, defaultBranch) || p.Into(branch, defaultBranch).Base != nil
}

func (p Policy) ownGates(branch, defaultBranch string) bool {
	if len(p.Branches) == 0 {
		return branch == defaultBranch
	}
	return slices.ContainsFunc(p.Branches, func(glob string) bool {
		return glob == branch || doublestar.MatchUnvalidated(glob, branch)
	})
}

// Teams returns every org/team that p or its base names, as an approver or under break_glass.
func (p Policy) Teams() []string {
	all := slices.Concat(p.Approvers, p.BreakGlass)
	if p.Base != nil {
		all = append(all, p.Base.Policy.Teams()...)
	}
	for _, rule := range p.Rules {
		all = append(all, rule.Approvers...)
	}
	all = slices.DeleteFunc(all, func(approver string) bool { return !isTeam(approver) })
	slices.Sort(all)
	return slices.Compact(all)
}

func isTeam(approver string) bool { return strings.Contains(approver, "/") }

// touched returns the rules of sides that c touches.
func touched(sides []Policy, c Change) (rules []Rule) {
	for _, side := range sides {
		its := c.under(side)
		for _, rule := range side.Rules {
			if len(its.paths(rule.touches)) > 0 {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// kinds returns the kinds of the rules that c touches.
func (p Policy) kinds(c Change) []string {
	var kinds []string
	for _, rule := range touched(p.Sides(), c) {
		if rule.Kind != "" && !slices.Contains(kinds, rule.Kind) {
			kinds = append(kinds, rule.Kind)
		}
	}
	return kinds
}
