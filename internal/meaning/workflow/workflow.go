// Package workflow has the rules of the routine kind "workflows".
package workflow

import "humangate/internal/meaning/rule"

// Routines are this package's rules.
var Routines []rule.Routine
