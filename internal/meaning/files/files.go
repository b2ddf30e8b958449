// Package files has the rules that belong to no ecosystem.
package files

import (
	"humangate/gate"
	"humangate/internal/meaning/rule"
)

// This package's rules.
var (
	Routines []rule.Routine
	Guards   []rule.Guard
)

// ForAgents reports whether a coding agent takes instructions or settings from a path.
func ForAgents(p gate.Path) bool { return p == "AGENTS.md" }
