// Package config reads what people configure: a repository's policy file, into
// gate's types, and the settings of the server.
package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/goccy/go-yaml/ast"
	"github.com/samber/lo"

	"humangate/gate"
)

const maxNameBytes = 255

var (
	account     = regexp.MustCompile(`^[a-z0-9_][a-z0-9_.-]*(\[bot\])?$`)
	loginOrTeam = regexp.MustCompile(`^[a-z0-9_][a-z0-9_.-]*(/[a-z0-9_.-]+)?$`)
	// What git allows in no branch name, and what no glob needs.
	notInBranch = regexp.MustCompile(`[\s~:\\]|^[/!^.]|[/.]$|//|\.\.`)
	// Entries that lack the comma, or the line, between them.
	severalPatterns = regexp.MustCompile(`[,;] |/ | [/*!]`)
	alternatives    = regexp.MustCompile(`(^|[^\\])\{[^{}]*,[^{}]*\}`)
	roles           = []string{"role:write", "role:maintain", "role:admin"}
)

// ParsePolicy reads a policy file. Keys that it leaves out keep the values of
// [gate.DefaultPolicy]. An error is one line of visible text that starts with
// "line N: ", and the same file always gives the same one.
func ParsePolicy(text []byte) (gate.Policy, error) {
	policy, err := parsedPolicies.parse(text)
	return copyPolicy(policy), err
}

func readPolicy(text []byte) (gate.Policy, error) {
	p := policyReader{Policy: gate.DefaultPolicy()}
	if err := p.read(text); err != nil {
		return gate.Policy{}, err
	}
	return p.Policy, nil
}

// policyReader is a policy being read.
type policyReader struct {
	gate.Policy
	ruleKeys []map[string]value // the keys that each rule has

	isBase     bool
	scope      repositories   // of a base
	ruleScopes []repositories // of each of its rules
}

func (p *policyReader) read(text []byte) error {
	node, err := parseYAML(text)
	if err != nil || node == nil {
		return err
	}
	top := value{&reader{isBase: p.isBase, anchors: map[string]ast.Node{}}, node, "", node.GetToken().Position.Line}
	found := top.mapping(p.withScope(p.fields(), &p.scope))
	if top.err == nil {
		p.checkWhole(found)
	}
	return top.err
}

func (p *policyReader) fields() []field {
	return []field{
		{"mode", func(v value) {
			p.Observe = v.choice("enforce", "observe") == "observe"
			p.Enforce = !p.Observe
		}},
		{"branches", func(v value) { p.Branches = append(p.Branches, list(v, branch)...) }},
		{"threshold", func(v value) { p.Threshold = v.number(1) }},
		{"lines", func(v value) { p.Lines = v.number(0) }},
		{"deletions", func(v value) { p.Deletions = v.number(0) }},
		{"scratch", func(v value) { p.Scratch = patterns(v) }},
		{"generated", func(v value) { p.Generated = patterns(v) }},
		{"protected", func(v value) { p.Protected = patterns(v) }},
		{"routine", func(v value) { p.Routine = append(p.Routine, choices(v, gate.Routines())...) }},
		{"light", func(v value) { p.Light = append(p.Light, patterns(v)...) }},
		{"guards", func(v value) { p.Guards = append(p.Guards, choices(v, gate.Guards())...) }},
		{"hash_all", func(v value) { p.HashAll = v.boolean() }},
		{"approvers", func(v value) { p.Approvers = approvers(v) }},
		{"approvals", func(v value) { p.Approvals = v.number(1) }},
		{"self_approval", func(v value) { p.SelfApproval = selfApproval(v) }},
		{"passkey", func(v value) { p.Passkey = v.boolean() }},
		{"bar_pushers", func(v value) { p.BarPushers = v.boolean() }},
		{"break_glass", func(v value) { p.BreakGlass = append(p.BreakGlass, lo.Uniq(list(v, overrider))...) }},
		{"min_review", func(v value) { p.MinReview = v.duration() }},
		{"timeout", func(v value) { p.Timeout = v.duration() }},
		{"approval_ttl", func(v value) { p.ApprovalTTL = v.duration() }},
		{"rules", func(v value) { list(v, p.addRule) }},
		{"agents", func(v value) { list(v, p.addLease) }},
	}
}

func ruleFields(rule *gate.Rule) []field {
	return []field{
		{"name", func(v value) { rule.Name = name(v, "a name") }},
		{"paths", func(v value) { rule.Paths = patterns(v) }},
		{"kind", func(v value) { rule.Kind = v.choice("egress", "publish", "privilege", "declassify") }},
		{"approvers", func(v value) { rule.Approvers = approvers(v) }},
		{"approvals", func(v value) { rule.Approvals = v.number(1) }},
		{"notify", func(v value) { rule.Notify = append(rule.Notify, channels(v)...) }},
	}
}

func (p *policyReader) addRule(v value) (rule gate.Rule) {
	var scope repositories
	found := v.mapping(p.withScope(ruleFields(&rule), &scope))
	switch {
	case rule.Name == "":
		v.fail(`the rule has no name; add "name"`)
	case len(rule.Paths) == 0:
		v.fail(`the rule %s has no paths; add "paths" with at least one pattern`, quote(rule.Name))
	case slices.ContainsFunc(p.Rules, func(other gate.Rule) bool { return strings.EqualFold(other.Name, rule.Name) }):
		found["name"].fail("another rule is named %s; rename one", quote(rule.Name))
	}
	p.Rules, p.ruleKeys, p.ruleScopes = append(p.Rules, rule), append(p.ruleKeys, found), append(p.ruleScopes, scope)
	return rule
}

func leaseFields(lease *gate.Lease) []field {
	return []field{
		{"login", func(v value) { lease.Login = agent(v) }},
		{"paths", func(v value) { lease.Paths = patterns(v) }},
		{"budget", func(v value) {
			if len(v.mapping(budgetFields(lease))) < 2 {
				v.fail(`a budget needs both "files" and "per", as in {files: 25, per: 24h}`)
			}
		}},
		{"until", func(v value) { lease.Until = v.date() }},
	}
}

func budgetFields(lease *gate.Lease) []field {
	return []field{
		{"files", func(v value) { lease.Files = v.number(1) }},
		{"per", func(v value) {
			if lease.Per = gate.Seconds(v.duration().Seconds()); lease.Per == 0 {
				v.want("a time above 0, such as 24h")
			}
		}},
	}
}

func (p *policyReader) addLease(v value) (lease gate.Lease) {
	found := v.mapping(leaseFields(&lease))
	switch {
	case lease.Login == "":
		v.fail(`the agent has no login; add "login"`)
	case p.isAgent(lease.Login):
		found["login"].fail("%s already has a lease; join the two", quote(lease.Login))
	}
	p.Agents = append(p.Agents, lease)
	return lease
}

func (p *policyReader) isAgent(login string) bool {
	return slices.ContainsFunc(p.Agents, func(lease gate.Lease) bool {
		return strings.TrimSuffix(lease.Login, "[bot]") == strings.TrimSuffix(login, "[bot]")
	})
}

// checkWhole refuses values that are sound alone but leave no way to approve.
func (p *policyReader) checkWhole(found map[string]value) {
	if p.Timeout > 0 && p.MinReview >= p.Timeout {
		found["min_review"].fail(`every gate would expire before it could be approved; make this shorter than "timeout"`)
	}
	p.checkQuorum(found, p.Approvers, p.Approvals)
	for i, rule := range p.Rules {
		if rule.Approvers == nil {
			rule.Approvers = p.Approvers
		}
		p.checkQuorum(p.ruleKeys[i], rule.Approvers, cmp.Or(rule.Approvals, p.Approvals))
	}
}

func (p *policyReader) checkQuorum(found map[string]value, approvers []string, approvals int) {
	v, ok := found["approvals"]
	if !ok {
		v, ok = found["approvers"]
	}
	approvals = max(approvals, 1)
	// A base without approvers asks each repository's.
	if !ok || approvers == nil || slices.ContainsFunc(approvers, func(approver string) bool { return strings.ContainsAny(approver, ":/") }) {
		return
	}
	people, agents := 0, ""
	for _, login := range approvers {
		if p.isAgent(login) {
			agents = ` (an account under "agents" can't)`
		} else if people++; people == approvals {
			return
		}
	}
	v.fail(`"approvals" is %d, but %d of "approvers" can approve%s; name more people, or lower "approvals"`, approvals, people, agents)
}

func selfApproval(v value) gate.SelfApproval {
	if word := v.choice("true", "false", "passkey"); word != "false" {
		return gate.SelfApproval(word)
	}
	return ""
}

func name(v value, what string) string {
	text := v.text(what)
	if len(text) > maxNameBytes {
		v.fail("%s has more than %d bytes; shorten it", quote(text), maxNameBytes)
	}
	if gate.Visible(text) != text {
		v.fail("%s has a hidden character; type it again", quote(text))
	}
	return text
}

func login(v value, what string) string {
	return strings.ToLower(strings.TrimPrefix(name(v, what), "@"))
}

func agent(v value) string {
	login := login(v, "a login")
	if !account.MatchString(login) {
		v.want("the login of one account")
	}
	return login
}

func approvers(v value) []string {
	const what = "a login, org/team, role:write, role:maintain or role:admin"
	all := list(v, func(v value) string {
		approver := login(v, what)
		if !loginOrTeam.MatchString(approver) && !slices.Contains(roles, approver) {
			v.want(what)
		}
		return approver
	})
	if len(all) == 0 {
		v.fail("nobody could approve; name %s", what)
	}
	return lo.Uniq(all)
}

func overrider(v value) string {
	const what = "a login or org/team"
	who := login(v, what)
	if strings.HasPrefix(who, "role:") {
		v.fail("a role would let too many override; name each as %s", what)
	} else if !loginOrTeam.MatchString(who) {
		v.want(what)
	}
	return who
}

func channels(v value) []string {
	if v.scalar() != "" {
		channel(v) // before the error for a missing list can quote it
	}
	return lo.Uniq(list(v, channel))
}

// channel never quotes a wrong value, which may be a webhook's secret URL.
func channel(v value) string {
	text := strings.ToLower(v.scalar())
	if !namedChannel().MatchString(text) {
		v.fail(`write the name of a channel that the operator has set up, such as security; a policy never holds a URL or an address`)
	}
	return strings.ToLower(v.text("a channel's name"))
}

func branch(v value) string {
	glob := strings.TrimPrefix(name(v, "a branch name or glob"), "refs/heads/")
	v.countPattern()
	switch {
	case strings.Count(glob, "{") > 3:
		v.fail("%s has more than 3 groups in braces; list the branches one by one", quote(glob))
	case glob == "", notInBranch.MatchString(glob), strings.HasPrefix(glob, "refs/"), !doublestar.ValidatePattern(glob):
		v.fail(`%s can match no branch; write a name such as main, or a glob such as "release/*"`, quote(glob))
	}
	return glob
}

func (v value) countPattern() {
	if v.patterns++; v.patterns > maxPatterns {
		v.fail("the policy has more than %d patterns; name folders in place of files", maxPatterns)
	}
}

func patterns(v value) gate.Patterns {
	all := list(v, func(v value) gate.Pattern {
		v.countPattern()
		text := v.text("a pattern")
		pattern, err := gate.ParsePattern(text)
		// The last two are valid, but would match nothing and so protect nothing.
		switch {
		case err != nil:
			v.fail("%s: %v", quote(text), err)
		case severalPatterns.MatchString(v.bare()):
			v.fail("%s looks like several entries; give each a line, or put it in quotes if it is one", quote(text))
		case alternatives.MatchString(text):
			v.fail(`%s: braces give no choice here; list each pattern, or write \{ for a name that has them`, quote(text))
		}
		return pattern
	})
	if len(all) > 0 && !slices.ContainsFunc(all, func(p gate.Pattern) bool { return !strings.HasPrefix(p.String(), "!") }) {
		v.fail(`every pattern starts with "!", so the list matches nothing; put first what they are exceptions to`)
	}
	return all
}
