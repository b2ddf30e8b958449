package manifest

import "github.com/pelletier/go-toml/v2/unstable"

// tomlParser builds on the library's syntax tree, because its decoder gives no
// lines, and takes quadratic time to look for a key that comes twice.
type tomlParser struct {
	*builder
	syntax unstable.Parser
	headed map[*node]bool // the tables that have had their [header]
}

// parseTOML fails only with a walk.Error.
func parseTOML(content []byte) (*node, error) {
	p := &tomlParser{builder: newBuilder(content), headed: map[*node]bool{}}
	p.syntax.Reset(p.lines.Content)
	root := &node{line: 1}
	for current := root; p.syntax.NextExpression(); {
		var err error
		if e := p.syntax.Expression(); e.Kind == unstable.KeyValue {
			err = p.keyValue(current, e)
		} else {
			current, err = p.header(root, e)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := p.syntax.Error(); err != nil {
		return nil, p.invalid("TOML", p.lines.OfTOMLError(err))
	}
	return root, nil
}

// descend follows a dotted key from parent, and returns the table that its last part belongs in.
func (p *tomlParser) descend(parent *node, keys unstable.Iterator) (_ *node, key string, line int, err error) {
	for keys.Next() {
		key, line = string(keys.Node().Data), p.lines.At(int(keys.Node().Raw.Offset))
		if keys.IsLast() {
			break
		}
		child := parent.get(key)
		if child == nil {
			if child, err = p.add(parent, key, line); err != nil {
				return nil, "", 0, err
			}
		}
		if child.kind == list && len(child.children) > 0 {
			child = child.children[len(child.children)-1]
		}
		if parent = child; parent.kind != table {
			return nil, "", 0, twice(line, key)
		}
	}
	return parent, key, line, nil
}

// header returns the table that a [header] or a [[header]] opens.
func (p *tomlParser) header(root *node, e *unstable.Node) (*node, error) {
	parent, key, line, err := p.descend(root, e.Key())
	if err != nil {
		return nil, err
	}
	want := table
	if e.Kind == unstable.ArrayTable {
		want = list
	}
	n := parent.get(key)
	if n == nil {
		if n, err = p.add(parent, key, line); err != nil {
			return nil, err
		}
		n.kind = want
	}
	switch {
	case n.kind != want || p.headed[n]:
		return nil, twice(line, key)
	case want == list:
		return p.add(n, "", line)
	}
	p.headed[n] = true
	return n, nil
}

func (p *tomlParser) keyValue(parent *node, e *unstable.Node) error {
	parent, key, line, err := p.descend(parent, e.Key())
	if err != nil {
		return err
	}
	return p.value(parent, key, line, e.Value())
}

func (p *tomlParser) value(parent *node, key string, line int, v *unstable.Node) error {
	n, err := p.add(parent, key, line)
	if err != nil {
		return err
	}
	switch v.Kind {
	case unstable.InlineTable:
		for pairs := v.Children(); err == nil && pairs.Next(); {
			err = p.keyValue(n, pairs.Node())
		}
	case unstable.Array:
		n.kind = list
		for items := v.Children(); err == nil && items.Next(); {
			err = p.value(n, "", p.lines.At(int(items.Node().Raw.Offset)), items.Node())
		}
	case unstable.String:
		n.kind, n.text = quoted, string(v.Data)
	default:
		n.kind, n.text = literal, string(v.Data)
	}
	return err
}
