// Package lockfile has the rules about lock files.
package lockfile

import (
	"path"
	"slices"

	"humangate/gate"
	"humangate/internal/meaning/rule"
)

// This package's rules.
var (
	Routines = []rule.Routine{{Kind: gate.RoutineLockfiles, Covers: Is}}
	Guards   []rule.Guard
)

// Is reports whether a path names a lock file.
func Is(p gate.Path) bool {
	return slices.Contains([]string{"go.sum", "package-lock.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock",
		"Cargo.lock", "uv.lock", "poetry.lock", "Gemfile.lock", "composer.lock"}, path.Base(string(p)))
}
