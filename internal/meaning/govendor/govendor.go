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

// Explanation reports whether an edit of List explains that a file is written, or
// else deleted. List itself is explained. A module or a package that goes explains only deletions.
type Explanation func(p gate.Path, written bool) bool

// Explain reads an edit of List.
func Explain(blobs *rule.Blobs, e rule.Edit) (Explanation, error) {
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

func (t tree) explains(p gate.Path, written bool) bool {
	vendored, ok := strings.CutPrefix(string(p), Folder)
	if !ok || p == List {
		return ok
	}
	dir, name := path.Split(vendored)
	nearest, own := t.find(strings.TrimSuffix(dir, "/"))
	changes := fact.differs
	if written {
		changes = fact.comes
	}
	switch {
	case nearest == nil:
		return false
	case nearest.updated && (nearest.vendored || !written):
		return true
	case own == nearest && own.isPackage.either():
		return changes(own.isPackage)
	case own != nil && changes(own.leadsToPackage) && isLicence(name):
		return true
	}
	// Only its source says what a package embeds. But Go files are a package of their own, which is not listed.
	return changes(nearest.isPackage) && path.Ext(name) != ".go"
}

func isLicence(name string) bool {
	return slices.ContainsFunc(licences, func(start string) bool { return strings.HasPrefix(name, start) })
}
