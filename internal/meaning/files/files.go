// Package files has the rules that belong to no ecosystem.
package files

import "humangate/internal/meaning/rule"

// This package's rules.
var (
	Routines = []rule.Routine{notes}
	Guards   = []rule.Guard{agentFiles}
)
