package workflow

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// node is a value in a YAML file. An alias is a copy of what it stands for.
type node struct {
	kind   yaml.Kind // a scalar, a sequence or a mapping; 0 for a file of only comments
	value  string    // of a scalar
	items  []*node   // of a sequence
	fields []field   // of a mapping, in the file's order

	plain    bool   // a scalar without quotes, "|" or ">"
	resolved string // the tag that the parser gives a scalar, such as "!!int"
	label    string // "&name" of an anchor, "*name" of an alias, or ""
	line     int
	source   string // the file, from the value's start to the end of that line
	size     int    // roughly in bytes, with aliases written out
}

type field struct{ key, value *node }

func (n *node) isScalar() bool { return n.kind == yaml.ScalarNode }

// typedElsewhere matches what is a string to this parser, and a boolean or a number in YAML 1.1 or with a wider range.
var typedElsewhere = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|=|0x[\da-f]+|0o\d+|[-+]?(\d[\d_:]*\.?\d*|\.\d+)(e[-+]?\d+)?)$`)

// isString reports whether every parser takes a scalar for a string.
func (n *node) isString() bool {
	return !n.plain || n.resolved == "!!str" && !typedElsewhere.MatchString(n.value)
}

func sameScalar(a, b *node) bool {
	return a.value == b.value && (a.plain == b.plain || a.isString() && b.isString())
}

var quoted = regexp.MustCompile(`^('([^']|'')*'|"([^"\\]|\\.)*")`)

// restOfLine returns what follows a scalar, if it starts and ends on one line.
func (n *node) restOfLine() (string, bool) {
	if n.plain {
		return strings.CutPrefix(n.source, n.value)
	}
	written := quoted.FindString(n.source)
	rest := n.source[len(written):]
	// An open 'it''s matches as far as 'it'.
	return rest, written != "" && !strings.HasPrefix(rest, "'")
}
