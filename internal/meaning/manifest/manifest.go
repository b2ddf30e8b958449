// Package manifest has the rules about the files that declare a project's dependencies and scripts.
package manifest

import "humangate/internal/meaning/rule"

// This package's rules.
var (
	Routines []rule.Routine
	Guards   []rule.Guard
)
