package config

import (
	"crypto/sha256"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/samber/lo"

	"humangate/gate"
)

// Parsing a file takes longer than judging a change under it, so the latest results are kept, by their text's hash.
var (
	parsedPolicies = newMemo(256, readPolicy)
	parsedBases    = newMemo(16, readBase)
)

// memo parses each text once. Its results are shared, so they must be copied before anyone else gets them.
type memo[T any] struct {
	work    func([]byte) (T, error)
	results *lru.Cache[[sha256.Size]byte, result[T]]
}

type result[T any] struct {
	value T
	err   error
}

func newMemo[T any](size int, work func([]byte) (T, error)) memo[T] {
	return memo[T]{work, lo.Must(lru.New[[sha256.Size]byte, result[T]](size))}
}

func (p memo[T]) parse(text []byte) (T, error) {
	key := sha256.Sum256(text)
	r, ok := p.results.Get(key)
	if !ok {
		r.value, r.err = p.work(text)
		p.results.Add(key, r)
	}
	return r.value, r.err
}

// copyPolicy returns a parsed policy with lists of its own.
func copyPolicy(p gate.Policy) gate.Policy {
	p.Branches, p.Approvers, p.BreakGlass = slices.Clone(p.Branches), slices.Clone(p.Approvers), slices.Clone(p.BreakGlass)
	p.Scratch, p.Generated, p.Protected, p.Light = slices.Clone(p.Scratch), slices.Clone(p.Generated), slices.Clone(p.Protected), slices.Clone(p.Light)
	p.Routine, p.Guards, p.Rules, p.Agents = slices.Clone(p.Routine), slices.Clone(p.Guards), slices.Clone(p.Rules), slices.Clone(p.Agents)
	for i := range p.Rules {
		r := &p.Rules[i]
		r.Paths, r.Approvers, r.Notify = slices.Clone(r.Paths), slices.Clone(r.Approvers), slices.Clone(r.Notify)
	}
	for i := range p.Agents {
		p.Agents[i].Paths = slices.Clone(p.Agents[i].Paths)
	}
	return p
}

func (b BaseFile) copy() BaseFile {
	b.policy, b.scope, b.ruleScopes = copyPolicy(b.policy), slices.Clone(b.scope), slices.Clone(b.ruleScopes)
	for i, scope := range b.ruleScopes {
		b.ruleScopes[i] = slices.Clone(scope)
	}
	return b
}
