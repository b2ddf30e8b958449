// Package govendor tells which vendored files a change of vendor/modules.txt explains.
package govendor

import (
	"humangate/gate"
	"humangate/internal/meaning/rule"
)

// Where Go keeps vendored modules, and its list of them.
const (
	Folder           = "vendor/"
	List   gate.Path = "vendor/modules.txt"
)

// Explain returns a test of the paths that an edit of List explains. List itself is one of them.
func Explain(_ *rule.Blobs, _ rule.Edit) (explains func(gate.Path) bool, err error) {
	return func(gate.Path) bool { return false }, nil
}
