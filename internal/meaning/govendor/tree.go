package govendor

import "strings"

// tree has the folders that either version of the list names. It is walked name
// by name: to look up each whole prefix of a path would take quadratic time.
type tree map[entry]*folder

// entry is a name in a folder. The parent of those at the top is nil.
type entry struct {
	parent *folder
	name   string
}

type folder struct {
	isModule       bool
	isPackage      fact
	leadsToPackage fact // a package is here or below

	// updated is set of a package, or else of a module's root, if its module came, went or changed its version.
	updated bool
	// vendored is set of the same, if the new list has that module.
	vendored bool
}

// fact is what the old list says, and what the new one does.
type fact [2]bool

func (f fact) either() bool  { return f[0] || f[1] }
func (f fact) differs() bool { return f[0] != f[1] }
func (f fact) comes() bool   { return !f[0] && f[1] }

func newTree(before, after list) tree {
	t := tree{}
	for side, l := range []list{before, after} {
		for pkg, mod := range l.modules {
			updated, vendored := before.versions[mod] != after.versions[mod], after.versions[mod] != ""
			if root := t.add(mod, side); !root.isPackage.either() {
				root.isModule, root.updated, root.vendored = true, updated, vendored
			}
			f := t.add(pkg, side)
			// No two modules may hold the same package, so it can't leave or join one that stays as it is.
			f.updated = updated && (f.updated || !f.isPackage.either())
			f.isPackage[side], f.vendored = true, vendored
		}
	}
	return t
}

// add returns a folder that leads to a package in one of the lists.
func (t tree) add(dir string, side int) (f *folder) {
	for name := range strings.SplitSeq(dir, "/") {
		e := entry{f, name}
		if t[e] == nil {
			t[e] = &folder{}
		}
		f = t[e]
		f.leadsToPackage[side] = true
	}
	return f
}

// find returns the nearest package or module's root at or above dir, and dir itself. Either may be nil.
func (t tree) find(dir string) (nearest, own *folder) {
	for name := range strings.SplitSeq(dir, "/") {
		if own = t[entry{own, name}]; own == nil {
			break
		}
		if own.isModule || own.isPackage.either() {
			nearest = own
		}
	}
	return nearest, own
}
