// Package lockfile has the rules about lock files: the routine kind lockfiles,
// and the check of dependency-sources that finds a new host in one.
//
// To add a format, write a file that picks out the places that its package
// manager fetches from, and list it in formats.
package lockfile

import (
	"path"
	"strings"

	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/meaning/rule"
)

// This package's rules.
var (
	Routines = []rule.Routine{{Kind: gate.RoutineLockfiles, Covers: isRoutine}}
	Guards   = []rule.Guard{{Name: gate.GuardDependencySources, Watches: watches, Reads: reads, Merges: true, Check: check}}
)

// format is one kind of lock file.
type format struct {
	name     string
	registry []string                     // the hosts of the ecosystem's own registry
	read     func([]byte, *sources) error // nil if the format names no host
	// watchedOnly keeps a file from being routine.
	watchedOnly bool
}

var formats = []format{
	{name: "go.sum"},
	{name: "package-lock.json", registry: npmRegistry, read: readNPM},
	{name: "npm-shrinkwrap.json", registry: npmRegistry, read: readNPM, watchedOnly: true},
	{name: "yarn.lock", registry: npmRegistry, read: readYarn},
	{name: "pnpm-lock.yaml", registry: npmRegistry, read: readPNPM},
	{name: "bun.lock", registry: npmRegistry, read: readBun},
	{name: "Cargo.lock", read: readCargo},
	{name: "uv.lock", registry: pypi, read: readUV},
	{name: "poetry.lock", registry: pypi, read: readPoetry},
	{name: "Gemfile.lock", registry: rubyGems, read: readBundler},
	{name: "composer.lock", registry: packagist, read: readComposer},
}

// Is reports whether a file's name is that of a lock file.
func Is(name string) bool {
	_, ok := formatOf(name)
	return ok
}

func isRoutine(p gate.Path) bool {
	name := path.Base(string(p))
	f, ok := formatOf(name)
	return ok && f.name == name && !f.watchedOnly
}

// formatOf ignores letter case, as the file systems of macOS and Windows do.
func formatOf(name string) (format, bool) {
	return lo.Find(formats, func(f format) bool { return strings.EqualFold(f.name, name) })
}
