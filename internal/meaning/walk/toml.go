package walk

import "github.com/pelletier/go-toml/v2/unstable"

// maxTOMLMarks is half as much again as a uv.lock or poetry.lock of 30 MB has.
const maxTOMLMarks = 3_000_000

// TOML visits a document's strings. Arrays add no step to a path, and no step
// has an Index. A key that is set twice is visited twice.
func TOML(content []byte, visit func(Value)) error {
	if err := limitMarks(content, ",.=[{", maxTOMLMarks); err != nil {
		return err
	}
	w := tomlWalker{lines: Lines{Content: content}, visit: visit}
	var parser unstable.Parser
	parser.Reset(content)
	for parser.NextExpression() {
		if n := parser.Expression(); n.Kind == unstable.KeyValue {
			w.node(n, 0)
		} else {
			w.path = w.path[:0]
			w.enter(n)
		}
		if w.err != nil {
			return w.err
		}
	}
	if parser.Error() == nil {
		return nil
	}
	return &Error{w.lines.OfTOMLError(parser.Error()), "is not valid TOML"}
}

type tomlWalker struct {
	lines Lines
	path  []Step
	visit func(Value)
	err   error
}

// enter adds the dotted key of a table or a value to the path.
func (w *tomlWalker) enter(n *unstable.Node) {
	for keys := n.Key(); w.err == nil && keys.Next(); {
		if w.path = append(w.path, Step{Key: string(keys.Node().Data)}); len(w.path) > maxDepth {
			w.err = tooDeep(w.lines.At(int(keys.Node().Raw.Offset)))
		}
	}
}

func (w *tomlWalker) node(n *unstable.Node, nesting int) {
	switch {
	case nesting > maxDepth:
		w.err = tooDeep(0)
	case n.Kind == unstable.KeyValue:
		depth := len(w.path)
		w.enter(n)
		w.node(n.Value(), nesting)
		w.path = w.path[:depth]
	case n.Kind == unstable.Array, n.Kind == unstable.InlineTable:
		for children := n.Children(); w.err == nil && children.Next(); {
			w.node(children.Node(), nesting+1)
		}
	case n.Kind == unstable.String && len(n.Data) > 0:
		w.visit(Value{w.path, string(n.Data), w.lines.At(int(n.Raw.Offset))})
	}
}
