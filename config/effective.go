package config

import "humangate/gate"

// PolicyFile is a repository's policy file at one commit.
type PolicyFile struct {
	Found   bool
	Text    []byte
	Policy  gate.Policy // the default policy if the file is not found or is invalid
	Problem string      // why the file is invalid, if it is
}

// NewPolicyFile returns the file that holds text, valid or not.
func NewPolicyFile(text []byte) PolicyFile {
	policy, err := ParsePolicy(text)
	if err != nil {
		return PolicyFile{Found: true, Text: text, Policy: gate.DefaultPolicy(), Problem: err.Error()}
	}
	return PolicyFile{Found: true, Text: text, Policy: policy}
}

// PolicySources is all that has a say in which policy applies to a repository.
// A caller leaves out what it can't know.
type PolicySources struct {
	File      PolicyFile   // on the default branch
	LastValid *PolicyFile  // File as it was when it was last valid, or absent
	Server    *gate.Policy // for repositories that have no file
}

// EffectivePolicy is the policy that applies to a repository.
type EffectivePolicy struct {
	Policy  gate.Policy
	Own     bool   // it is the repository's file of today, and so the same for every caller
	Problem string // why that file is invalid; Policy then only says who may approve the repair
}

// ResolvePolicy decides which policy applies, for the bot and for every command.
// A valid file does. Without a file, the server's policy does. While the file is
// invalid, whatever applied before it broke does. Failing those, the default does.
func ResolvePolicy(s PolicySources) EffectivePolicy {
	switch {
	case s.File.Problem != "" && s.LastValid != nil:
		before := ResolvePolicy(PolicySources{File: *s.LastValid, Server: s.Server})
		return EffectivePolicy{Policy: before.Policy, Problem: s.File.Problem}
	case s.File.Problem == "" && s.File.Found:
		return EffectivePolicy{Policy: s.File.Policy, Own: true}
	case s.File.Problem == "" && s.Server != nil:
		return EffectivePolicy{Policy: *s.Server}
	}
	return EffectivePolicy{Policy: gate.DefaultPolicy(), Problem: s.File.Problem}
}
