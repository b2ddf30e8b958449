package manifest

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"

	"humangate/internal/meaning/walk"
)

// The limits of a JSON or TOML file, besides [maxBytes].
const (
	maxValues  = 100_000
	maxNesting = 64
)

type kind uint8

const (
	table kind = iota
	list
	quoted  // a string
	literal // a number, a boolean, a date or null
)

// node is a value of a JSON or TOML file. Its methods take nil for a value that is absent.
type node struct {
	key      string // "" in a list
	line     int
	depth    int
	kind     kind
	text     string
	children []*node // in the file's order
	byKey    map[string]*node
}

func (n *node) get(key string) *node {
	if n == nil {
		return nil
	}
	return n.byKey[key]
}

// string returns "" for a value of any other kind.
func (n *node) string() string {
	if n == nil || n.kind != quoted {
		return ""
	}
	return n.text
}

func (n *node) isTrue() bool { return n != nil && n.kind == literal && n.text == "true" }

// find returns the values at paths such as "target.*.dependencies", where "*" is any key or any item of a list.
func (n *node) find(paths ...string) (found []*node) {
	for _, path := range paths {
		level := []*node{n}
		for key := range strings.SplitSeq(path, ".") {
			level = lo.FlatMap(level, func(n *node, _ int) []*node {
				if key == "*" {
					return n.children
				}
				return lo.Compact([]*node{n.get(key)})
			})
		}
		found = append(found, level...)
	}
	return found
}

// strings returns the strings that find does.
func (n *node) strings(paths ...string) []string {
	return lo.Compact(lo.Map(n.find(paths...), func(n *node, _ int) string { return n.string() }))
}

// items returns the items of a list, and any other value as the only one.
func (n *node) items() []*node {
	if n.kind == list {
		return n.children
	}
	return []*node{n}
}

// equal minds the order of keys, which has a meaning in npm's exports and elsewhere.
func (n *node) equal(other *node) bool {
	return n.key == other.key && n.kind == other.kind && n.text == other.text && slices.EqualFunc(n.children, other.children, (*node).equal)
}

// spell writes a value out so that no other reads the same, whatever the order of its keys. It leaves some keys of a table out.
func (n *node) spell(without ...string) string {
	parts := lo.FilterMap(n.children, func(child *node, _ int) (string, bool) {
		return fmt.Sprintf("%q=%s", child.key, child.spell()), !slices.Contains(without, child.key)
	})
	if n.kind == table {
		slices.Sort(parts)
	}
	return fmt.Sprintf("%d%q%s", n.kind, n.text, parts)
}

// builder makes the nodes of one file, within the limits.
type builder struct {
	lines  walk.Lines
	values int
}

func newBuilder(content []byte) *builder {
	return &builder{lines: walk.Lines{Content: walk.WithoutBOM(content)}}
}

// add gives parent a new child, which is an empty table until it is made something else.
func (b *builder) add(parent *node, key string, line int) (*node, error) {
	switch b.values++; {
	case b.values > maxValues:
		return nil, &walk.Error{Cause: fmt.Sprintf("has more than %d values", maxValues)}
	case parent.depth >= maxNesting:
		return nil, &walk.Error{Line: line, Cause: fmt.Sprintf("is nested more than %d deep", maxNesting)}
	case parent.get(key) != nil:
		return nil, twice(line, key)
	}
	child := &node{key: key, line: line, depth: parent.depth + 1}
	parent.children = append(parent.children, child)
	if parent.kind == table {
		if parent.byKey == nil {
			parent.byKey = map[string]*node{}
		}
		parent.byKey[key] = child
	}
	return child, nil
}

func twice(line int, key string) error {
	return &walk.Error{Line: line, Cause: "has the key " + show(key) + " twice"}
}

// invalid is the error of a file that its parser refuses.
func (b *builder) invalid(language string, line int) error {
	if !utf8.Valid(b.lines.Content) {
		return &walk.Error{Cause: "is not saved as UTF-8"}
	}
	return &walk.Error{Line: line, Cause: "is not valid " + language}
}
