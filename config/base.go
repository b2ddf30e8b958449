package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/samber/lo"

	"humangate/gate"
)

// BaseFile is an organisation's base policy, for all of its repositories.
type BaseFile struct {
	policy     gate.Policy
	scope      repositories
	ruleScopes []repositories // one for each of the policy's rules
}

// ParseBase reads a base policy. It has a policy's keys, with no defaults, and
// "repositories". Its errors are like those of [ParsePolicy].
func ParseBase(text []byte) (BaseFile, error) {
	file, err := parsedBases.parse(text)
	return file.copy(), err
}

func readBase(text []byte) (BaseFile, error) {
	p := policyReader{Policy: gate.Policy{SelfApproval: gate.SelfAllowed}, isBase: true}
	if err := p.read(text); err != nil {
		return BaseFile{}, err
	}
	return BaseFile{p.Policy, p.scope, p.ruleScopes}, nil
}

// For returns the base with the rules that apply to a repository, which is given
// as owner/name. It is nil if "repositories" leaves that out. From, Home and
// Warning are the caller's to fill.
func (b BaseFile) For(repository string) *gate.Base {
	if !b.scope.match(repository) {
		return nil
	}
	policy := b.policy
	policy.Rules = nil
	for i, rule := range b.policy.Rules {
		if b.ruleScopes[i].match(repository) {
			policy.Rules = append(policy.Rules, rule)
		}
	}
	return &gate.Base{Policy: policy}
}

// ForHome is [BaseFile.For] for the repository that keeps the file, and is never nil.
// If "repositories" leaves that out, the base protects only its own file there.
func (b BaseFile) ForHome(repository string) *gate.Base {
	base := b.For(repository)
	if base == nil {
		base = &gate.Base{Policy: b.policy.WithoutTriggers()}
	}
	base.Home = true
	return base
}

// Whole returns the policy with all of its rules, the globs of "repositories",
// and those of each rule. Nil globs stand for every repository.
func (b BaseFile) Whole() (policy gate.Policy, scope []string, ruleScopes [][]string) {
	return b.policy, b.scope, lo.Map(b.ruleScopes, func(r repositories, _ int) []string { return r })
}

// Scoped reports whether it takes a repository's name to know what applies.
func (b BaseFile) Scoped() bool {
	return b.scope != nil || slices.ContainsFunc(b.ruleScopes, func(r repositories) bool { return r != nil })
}

// repositories is a list of globs in lower case, of which the last that matches
// decides. Nil is every repository.
type repositories []string

func (r repositories) match(repository string) bool {
	full := strings.ToLower(repository)
	name := full[strings.LastIndexByte(full, '/')+1:]
	for _, entry := range slices.Backward(r) {
		glob, excepted := strings.CutPrefix(entry, "!")
		if doublestar.MatchUnvalidated(glob, name) && !strings.Contains(glob, "/") || doublestar.MatchUnvalidated(glob, full) {
			return !excepted
		}
	}
	// Exceptions at the top of a list are exceptions to everything.
	return len(r) == 0 || strings.HasPrefix(r[0], "!")
}

var repositoryGlob = regexp.MustCompile(`^!?[a-z0-9_.*?\[\]{},^-]+(/[a-z0-9_.*?\[\]{},^-]+)?$`)

const scopeKey = "repositories"

// withScope adds the key that only a base has, at the top and in a rule.
func (p *policyReader) withScope(fields []field, into *repositories) []field {
	if !p.isBase {
		return fields
	}
	return append(fields, field{scopeKey, func(v value) {
		if *into = list(v, repository); len(*into) == 0 {
			v.fail("the list is empty; name repositories, or remove the key to mean all of them")
		}
	}})
}

func repository(v value) string {
	v.countPattern()
	glob := strings.ToLower(name(v, "a repository's name or a glob"))
	bareComma := strings.Contains(glob, ",") && !strings.Contains(glob, "{")
	if !repositoryGlob.MatchString(glob) || bareComma || strings.HasSuffix(glob, ".git") || strings.Count(glob, "{") > 3 || !doublestar.ValidatePattern(glob) {
		v.fail(`%s can match no repository; write a name such as api or acme/api, or a glob such as "svc-*"`, quote(glob))
	}
	return glob
}
