// Package govendor tells which vendored files a change of vendor/modules.txt explains.
//
// For each package in that list, "go mod vendor" writes the files of its folder,
// the files below it that it embeds, and the licences and the like of each
// folder above it, up to its module's root. It writes nothing for a module
// without packages, so such a module explains nothing.
package govendor

import (
	"path"
	"slices"
	"strings"

	"humangate/gate"
	"humangate/internal/meaning/rule"
)

// Where Go keeps vendored modules, and its list of them.
const (
	Folder           = "vendor/"
	List   gate.Path = "vendor/modules.txt"
)

// licences are how the names start that "go mod vendor" copies from above a package.
var licences = []string{"AUTHORS", "CONTRIBUTORS", "COPYLEFT", "COPYING", "COPYRIGHT", "LEGAL", "LICENSE", "NOTICE", "PATENTS"}

// Explain returns a test of the paths that an edit of List explains. List itself is one of them.
func Explain(blobs *rule.Blobs, e rule.Edit) (explains func(gate.Path) bool, err error) {
	after, err := lists.Of(blobs, e.After)
	if err != nil {
		return nil, err
	}
	before, err := lists.Of(blobs, e.Before)
	if err != nil {
		return nil, inOldVersion(err)
	}
	return newTree(before, after).explains, nil
}

func (t tree) explains(p gate.Path) bool {
	vendored, ok := strings.CutPrefix(string(p), Folder)
	if !ok || p == List {
		return ok
	}
	dir, name := path.Split(vendored)
	nearest, own := t.find(strings.TrimSuffix(dir, "/"))
	switch {
	case nearest == nil:
		return false
	case nearest.updated:
		return true
	case own == nearest && own.isPackage.either():
		return own.isPackage.differs()
	case own != nil && own.leadsToPackage.differs() && isLicence(name):
		return true
	}
	// Only its source says what a package embeds. But Go files are a package of their own, which is not listed.
	return nearest.isPackage.differs() && path.Ext(name) != ".go"
}

func isLicence(name string) bool {
	return slices.ContainsFunc(licences, func(start string) bool { return strings.HasPrefix(name, start) })
}
