package manifest

import (
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"humangate/internal/meaning/walk"
)

// commentKey is what npm sets aside for comments. Files often have it many times.
const commentKey = "//"

type jsonParser struct {
	*builder
	tokens *jsontext.Decoder
}

// parseJSON reads a file that is one object. It fails only with a [walk.Error].
// A key that comes twice is one, since package managers differ on which counts.
func parseJSON(content []byte) (*node, error) {
	p := jsonParser{builder: newBuilder(content)}
	p.tokens = jsontext.NewDecoder(bytes.NewBuffer(p.lines.Content), jsontext.AllowDuplicateNames(true))
	root := &node{line: 1}
	err := p.value(root)
	if err == nil {
		if _, err = p.tokens.ReadToken(); errors.Is(err, io.EOF) {
			if root.kind != table {
				return nil, &walk.Error{Cause: "is no JSON object"}
			}
			return root, nil
		}
	}
	if f, ok := errors.AsType[*walk.Error](err); ok {
		return nil, f
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		p.lines.At(int(syntax.ByteOffset))
	}
	return nil, p.invalid("JSON", p.line())
}

func (p jsonParser) line() int { return p.lines.At(int(p.tokens.InputOffset())) }

// value reads the next value into n.
func (p jsonParser) value(n *node) error {
	token, err := p.tokens.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case '{':
		return p.children(n, '}')
	case '[':
		n.kind = list
		return p.children(n, ']')
	case '"':
		n.kind, n.text = quoted, token.String()
	default:
		n.kind, n.text = literal, token.String()
	}
	return nil
}

func (p jsonParser) children(parent *node, end jsontext.Kind) error {
	for p.tokens.PeekKind() != end {
		var key string
		if parent.kind == table {
			token, err := p.tokens.ReadToken()
			if err != nil {
				return err
			}
			key = token.String()
		}
		if key == commentKey && parent.get(key) != nil {
			key += strconv.Itoa(len(parent.children)) // so that each is still read and compared
		}
		child, err := p.add(parent, key, p.line())
		if err != nil {
			return err
		}
		if err := p.value(child); err != nil {
			return err
		}
	}
	_, err := p.tokens.ReadToken()
	return err
}
