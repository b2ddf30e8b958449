package workflow

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"humangate/internal/meaning/rule"
)

// The limits of a workflow or an action. docs/policy.md states them.
const (
	maxYAMLBytes = 2 << 20
	maxMarks     = 200_000 // each can start a value, so this bounds the parser's memory
	maxNesting   = 32
	maxAliases   = 1_000
	maxExpanded  = 8 << 20 // bytes, with aliases written out
	nodeSize     = 8       // what a value adds to that, besides its text
)

var marks = []string{",", ":", "- ", "-\t", "-\n", "[", "{", "?"}

// parse reads a file's one document, and refuses the parts of YAML that runners don't share.
func parse(t text) (*node, error) {
	count := 0
	for _, mark := range marks {
		count += strings.Count(t.content, mark)
	}
	if count > maxMarks {
		return nil, fmt.Errorf("it has more than %d colons, commas, dashes and brackets, too many to check", maxMarks)
	}
	r := &reader{cursor: cursor{lines: t.lines()}, anchors: map[string]*node{}}
	for i, line := range r.lines {
		if strings.HasPrefix(line, "%") {
			return nil, fmt.Errorf("line %d is a YAML directive", i+1)
		}
	}
	root, err := onlyDocument(t.content)
	if err != nil {
		return nil, err
	}
	return r.read(root, 0, false)
}

func onlyDocument(content string) (root *yaml.Node, err error) {
	// Anyone who can open a pull request chooses this text, so a fault in the library must not end the process.
	defer func() {
		if recover() != nil {
			root, err = nil, errors.New("it can't be read as YAML")
		}
	}()
	decoder := yaml.NewDecoder(strings.NewReader(content))
	var first, second yaml.Node
	if err = decoder.Decode(&first); errors.Is(err, io.EOF) {
		return &yaml.Node{Line: 1}, nil
	}
	if err == nil {
		if err = decoder.Decode(&second); err == nil {
			return nil, fmt.Errorf("line %d starts a second document", second.Line)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("it is not valid YAML (%s)", rule.Quote(strings.TrimPrefix(err.Error(), "yaml: ")))
	}
	return first.Content[0], nil
}

// reader turns the parser's nodes into this package's.
type reader struct {
	cursor
	anchors map[string]*node // nil until the anchored value has ended
	aliases int
}

func (r *reader) read(from *yaml.Node, depth int, inBrackets bool) (*node, error) {
	before, source := r.cut(from.Line, from.Column)
	n := &node{
		kind: from.Kind, value: from.Value, plain: from.Kind == yaml.ScalarNode && from.Style == 0, resolved: from.Tag,
		line: from.Line, source: source, size: nodeSize + len(from.Value),
	}
	if err := r.anchor(n, from.Anchor); err != nil {
		return nil, err
	}
	switch {
	case depth > maxNesting:
		return nil, fmt.Errorf("line %d is nested more than %d levels deep", n.line, maxNesting)
	case from.Style&yaml.TaggedStyle != 0 || strings.HasPrefix(n.source, "!"): // the parser drops a lone "!"
		return nil, fmt.Errorf("line %d has a YAML tag", n.line)
	case inBrackets && (strings.HasSuffix(before, "?") || n.plain && strings.HasSuffix(n.value, ":")):
		return nil, fmt.Errorf("line %d has a `?` or `:` in brackets that parsers read differently", n.line)
	case from.Kind == yaml.AliasNode:
		return r.alias(n)
	}
	for _, child := range from.Content {
		item, err := r.read(child, depth+1, inBrackets || from.Style&yaml.FlowStyle != 0)
		if err != nil {
			return nil, err
		}
		n.items = append(n.items, item)
		if n.size += item.size; n.size > maxExpanded {
			return nil, fmt.Errorf("the aliases up to line %d make it too large to check", child.Line)
		}
	}
	if from.Anchor != "" {
		r.anchors[from.Anchor] = n
	}
	if n.kind == yaml.MappingNode {
		return n, pairUp(n, from.Content)
	}
	return n, nil
}

// anchor notes that n has an anchor, if name is not empty, and moves its source past that.
func (r *reader) anchor(n *node, name string) error {
	if name == "" {
		return nil
	}
	if _, known := r.anchors[name]; known {
		return fmt.Errorf("line %d defines the anchor %s a second time", n.line, rule.Quote(name))
	}
	r.anchors[name], n.label = nil, "&"+name
	rest, found := strings.CutPrefix(n.source, n.label)
	n.source = strings.TrimLeft(rest, blanks)
	switch {
	case !found:
		return fmt.Errorf("line %d has a YAML tag", n.line)
	case rest != "" && rest == n.source:
		// This parser ends a name at a ":" or "?", and others go on to the next space.
		return fmt.Errorf("line %d has no space after the anchor %s", n.line, rule.Quote(name))
	case isBlankOrComment(n.source) && r.nextStartsWithTag(n.line):
		return fmt.Errorf("the anchor on line %d is followed by a YAML tag", n.line)
	}
	return nil
}

func (r *reader) nextStartsWithTag(line int) bool {
	for _, next := range r.lines[line:] {
		if !isBlankOrComment(next) {
			return strings.HasPrefix(strings.TrimLeft(next, blanks), "!")
		}
	}
	return false
}

// alias returns a copy of the value that n names.
func (r *reader) alias(n *node) (*node, error) {
	target, label := r.anchors[n.value], "*"+n.value
	rest := strings.TrimPrefix(n.source, label)
	switch r.aliases++; {
	case r.aliases > maxAliases:
		return nil, fmt.Errorf("it has more than %d aliases", maxAliases)
	case target == nil:
		return nil, fmt.Errorf("line %d has an alias inside its own anchor", n.line)
	case rest != "" && !strings.ContainsAny(rest[:1], blanks+",]}"):
		return nil, fmt.Errorf("line %d has no space after the alias %s", n.line, rule.Quote(n.value))
	}
	alias := *target
	alias.label = label
	return &alias, nil
}

// pairUp turns a mapping's items into its fields.
func pairUp(n *node, written []*yaml.Node) error {
	seen := make(map[string]bool, len(n.items)/2)
	n.fields = make([]field, 0, len(n.items)/2)
	for i := 0; i+1 < len(n.items); i += 2 {
		key := n.items[i]
		folded := strings.ToLower(strings.ToUpper(key.value)) // GitHub ignores the case of most keys
		switch {
		case !key.isScalar() || key.label != "":
			return fmt.Errorf("line %d has a key that is more than a word", written[i].Line)
		case key.value == "<<":
			return fmt.Errorf("line %d has a merge key", key.line)
		case seen[folded]:
			return fmt.Errorf("line %d repeats the key %s", key.line, rule.Quote(key.value))
		}
		seen[folded] = true
		n.fields = append(n.fields, field{key, n.items[i+1]})
	}
	n.items = nil
	return nil
}
