package objects

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"slices"
	"strings"
)

const (
	maxTreeDepth = 256
	maxPathBytes = 4096
	maxOpenBytes = 8 << 20 // of the trees on the way to one entry
	entryWork    = 128     // so a call ends after about two million entries
)

// The modes as git prints them, whatever else a tree has for them.
const (
	modeAbsent     = "000000"
	modeFolder     = "040000"
	modeFile       = "100644"
	modeExecutable = "100755"
	modeSymlink    = "120000"
	modeSubmodule  = "160000"
)

// Version is what a tree has at a path, as git prints it. Where it has nothing, both are zeros.
type Version struct{ Mode, ID string }

// treeEntry is one name in a tree. The zero value is none.
type treeEntry struct {
	mode     string
	name, id []byte
}

// cutEntry splits off a tree's first entry. It returns none if the tree is empty, or starts with an odd one.
func (f Format) cutEntry(tree []byte) (e treeEntry, rest []byte) {
	bits, n := 0, 0
	for ; n < min(len(tree), 7) && tree[n] >= '0' && tree[n] <= '7'; n++ {
		bits = bits<<3 | int(tree[n]-'0')
	}
	end := bytes.IndexByte(tree, 0)
	if end <= n+1 || tree[n] != ' ' || len(tree) < end+1+int(f) {
		return e, nil
	}
	switch bits &^ 0o7777 {
	case 0o100000:
		if e.mode = modeFile; bits&0o100 != 0 {
			e.mode = modeExecutable
		}
	case 0o040000:
		e.mode = modeFolder
	case 0o120000:
		e.mode = modeSymlink
	case 0o160000:
		e.mode = modeSubmodule
	default:
		return e, nil
	}
	e.name, e.id = tree[n+1:end], tree[end+1:][:f]
	return e, tree[end+1+int(f):]
}

// compare orders entries as a tree does: a folder as if its name ended in a slash. None comes last.
func (e treeEntry) compare(other treeEntry) int {
	if e.mode == "" || other.mode == "" {
		return cmp.Compare(len(other.mode), len(e.mode))
	}
	n := min(len(e.name), len(other.name))
	if c := bytes.Compare(e.name[:n], other.name[:n]); c != 0 {
		return c
	}
	return cmp.Compare(e.byteAt(n), other.byteAt(n))
}

func (e treeEntry) byteAt(n int) byte {
	switch {
	case n < len(e.name):
		return e.name[n]
	case e.mode == modeFolder:
		return '/'
	}
	return 0
}

// isPlainTree reports whether a tree's entries are well formed, in order and each there once.
func (f Format) isPlainTree(tree []byte) bool {
	for last := (treeEntry{}); len(tree) > 0; {
		var e treeEntry
		e, tree = f.cutEntry(tree)
		if e.mode == "" || bytes.IndexByte(e.name, '/') >= 0 || toID(e.id) == (oid{}) || last.mode != "" && last.compare(e) >= 0 {
			return false
		}
		last = e
	}
	return true
}

var zeros = strings.Repeat("0", 2*len(oid{}))

func (f Format) version(e treeEntry) Version {
	if e.mode == "" {
		return Version{modeAbsent, zeros[:2*f]}
	}
	var text [2 * len(oid{})]byte
	return Version{e.mode, string(hex.AppendEncode(text[:0], e.id))}
}

// tree returns the entries of a folder. No folder has none.
func (r *reader) tree(folder treeEntry) ([]byte, error) {
	if folder.mode == "" {
		return nil, nil
	}
	o, err := r.content(toID(folder.id), kindTree)
	if err != nil {
		return nil, err
	}
	if !o.plain {
		return nil, decline("an odd tree")
	}
	return o.data, r.spend(entryWork + 2*len(o.data))
}

// root returns the top folder of a commit, or of the empty tree.
func (r *reader) root(text string) (treeEntry, error) {
	id, err := r.format.parse(text)
	if err != nil || id == emptyTrees[r.format] {
		return treeEntry{}, err
	}
	c, err := r.commit(id)
	if err != nil {
		return treeEntry{}, err
	}
	return treeEntry{mode: modeFolder, id: c.tree[:r.format]}, nil
}

// Diff visits the files that differ between two commits, as git diff-tree -r
// --no-renames lists them. Either may be the empty tree. If only is not nil, it
// has sorted paths, and no other file or folder is looked at.
//
// If Diff declines, what it has visited is the start of git's answer. An error from visit is returned as it is.
func (s *Store) Diff(ctx context.Context, from, to string, only []string, visit func(path string, before, after Version) error) error {
	return s.read(ctx, func(r *reader) error {
		before, err := r.root(from)
		if err != nil {
			return err
		}
		after, err := r.root(to)
		if err != nil {
			return err
		}
		c := comparison{reader: r, only: only, visit: visit}
		return c.folders(before, after, 0, 0)
	})
}

// List visits the files of a commit, as git ls-tree -r lists them. It ends as [Store.Diff] does.
func (s *Store) List(ctx context.Context, commit string, visit func(path string, v Version) error) error {
	return s.read(ctx, func(r *reader) error {
		root, err := r.root(commit)
		if err != nil {
			return err
		}
		c := comparison{reader: r, visit: func(path string, _, v Version) error { return visit(path, v) }}
		return c.folders(treeEntry{}, root, 0, 0)
	})
}

// Lookup returns what a commit has at a path, which may be a folder. The Version is empty if it has nothing.
func (s *Store) Lookup(ctx context.Context, commit, path string) (v Version, err error) {
	err = s.read(ctx, func(r *reader) error {
		at, err := r.root(commit)
		for name := range strings.SplitSeq(path, "/") {
			if err != nil || at.mode != modeFolder {
				return err
			}
			at, err = r.child(at, name)
		}
		if err == nil && at.mode != "" {
			v = r.format.version(at)
		}
		return err
	})
	return v, err
}

func (r *reader) child(folder treeEntry, name string) (found treeEntry, err error) {
	tree, err := r.tree(folder)
	for len(tree) > 0 && err == nil {
		var e treeEntry
		if e, tree = r.format.cutEntry(tree); string(e.name) != name {
			continue
		}
		if found.mode != "" {
			return found, decline("a file and a folder have one name")
		}
		found = e
	}
	return found, err
}

// comparison is a walk of two trees side by side.
type comparison struct {
	*reader
	only  []string
	visit func(path string, before, after Version) error
	path  []byte // of the entry at hand, and a slash if that is a folder
}

// folders compares two versions of a folder. The depth folders above them hold open bytes.
func (c *comparison) folders(before, after treeEntry, depth, open int) error {
	left, err := c.tree(before)
	if err != nil {
		return err
	}
	right, err := c.tree(after)
	if err != nil {
		return err
	}
	if open += len(left) + len(right); depth > maxTreeDepth || open > maxOpenBytes {
		return decline("deep or large trees")
	}
	a, left := c.format.cutEntry(left)
	b, right := c.format.cutEntry(right)
	for err == nil && (a.mode != "" || b.mode != "") {
		var old, now treeEntry
		order := a.compare(b)
		if order <= 0 {
			old = a
			a, left = c.format.cutEntry(left)
		}
		if order >= 0 {
			now = b
			b, right = c.format.cutEntry(right)
		}
		if old.mode != now.mode || !bytes.Equal(old.id, now.id) {
			err = c.entries(old, now, depth, open)
		}
	}
	return err
}

// entries handles two versions of a name that differ. One may be none; if either is a folder, no other is a file.
func (c *comparison) entries(before, after treeEntry, depth, open int) error {
	e := after
	if e.mode == "" {
		e = before
	}
	above := len(c.path)
	defer func() { c.path = c.path[:above] }()
	if c.path = append(c.path, e.name...); e.mode == modeFolder {
		c.path = append(c.path, '/')
	}
	if len(c.path) > maxPathBytes {
		return decline("a long path")
	}
	if err := c.spend(entryWork + len(c.path)); err != nil || !c.wanted(e.mode == modeFolder) {
		return err
	}
	if e.mode == modeFolder {
		return c.folders(before, after, depth+1, open)
	}
	return c.visit(string(c.path), c.format.version(before), c.format.version(after))
}

// wanted reports whether the path at hand is among only, or a folder that holds one of those.
func (c *comparison) wanted(folder bool) bool {
	if c.only == nil {
		return true
	}
	path := string(c.path)
	i, found := slices.BinarySearch(c.only, path)
	return found || folder && i < len(c.only) && strings.HasPrefix(c.only[i], path)
}
