// Package manifest has the rules about the files that declare a project's dependencies and scripts.
//
// Each [format] reads its files into a [manifest], and the guards compare those.
// To add an ecosystem, write its reader and list it in [formats].
package manifest

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"humangate/internal/meaning/rule"
)

// This package's rules.
var (
	Routines = []rule.Routine{versions}
	Guards   = []rule.Guard{installScripts, installFiles, dependencySources, newDependencies}
)

// manifest is what the guards need to know of one file.
type manifest struct {
	name         string   // of the package that it describes, as a dependency would have it
	members      []string // globs for the folders of its workspace's packages
	dependencies []dependency
	scripts      []entry // that run on install
	sources      []entry // all but the ecosystem's own registry
}

// dependency is a package from outside the repository.
type dependency struct {
	name     string // in the one spelling that its registry takes all others for
	line     int
	indirect bool // the file lists it only for the sake of another
}

// entry is something that trips a guard when it is new.
type entry struct {
	line int
	what string // a noun with "a" or "an", safe to show
	slot digest // stays the same when the entry is changed
	id   digest // the slot and its value

	// path is set for a source on disk, which is harmless inside the repository.
	path string
	// included says that path is a file of more requirements, which is harmless only if it is a manifest itself.
	included bool
}

// digest stands for words that may be long or secret.
type digest [sha256.Size]byte

func digestOf(words ...string) digest { return sha256.Sum256(fmt.Appendf(nil, "%q", words)) }

func newEntry(line int, what, slot, value string) entry {
	return entry{line: line, what: what, slot: digestOf(slot), id: digestOf(slot, value)}
}

func (m *manifest) addDependency(line int, name string, indirect bool) {
	m.dependencies = append(m.dependencies, dependency{name: strings.Clone(name), line: line, indirect: indirect})
}
