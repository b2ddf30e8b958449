package walk

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxJSONKeys is about four times the colons in a package-lock.json of 30 MB.
const maxJSONKeys = 3_000_000

// JSON visits a document that is one object, with no key twice. A number, true, false or null is given as it is written.
func JSON(content []byte, visit func(Value)) error {
	if err := limitMarks(content, ":", maxJSONKeys); err != nil {
		return err
	}
	w := jsonWalker{in: jsontext.NewDecoder(bytes.NewBuffer(content)), text: string(content), lines: Lines{Content: content}, visit: visit}
	if w.in.PeekKind() != '{' {
		return &Error{Cause: "is no JSON object"}
	}
	err := w.value()
	if err == nil {
		if _, err = w.in.ReadToken(); errors.Is(err, io.EOF) {
			return nil
		}
	}
	if _, ours := errors.AsType[*Error](err); ours {
		return err
	}
	offset := w.in.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset = syntax.ByteOffset
	}
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return &Error{w.lines.At(int(offset)), "has a key twice"}
	}
	return &Error{w.lines.At(int(offset)), "is not valid JSON"}
}

type jsonWalker struct {
	in    *jsontext.Decoder
	text  string
	lines Lines
	path  []Step
	visit func(Value)
}

func (w *jsonWalker) value() error {
	switch w.in.PeekKind() {
	case '{':
		return w.members('}')
	case '[':
		return w.members(']')
	}
	text, err := w.scalar()
	if err == nil && text != "" {
		w.visit(Value{w.path, text, w.line()})
	}
	return err
}

// members reads an object or an array, by the mark that closes it.
func (w *jsonWalker) members(end jsontext.Kind) error {
	if _, err := w.in.ReadToken(); err != nil {
		return err
	}
	depth := len(w.path)
	if depth == maxDepth {
		return tooDeep(w.line())
	}
	for i := 0; w.in.PeekKind() != end; i++ {
		step := Step{Index: i}
		if end == '}' {
			var err error
			if step.Key, err = w.scalar(); err != nil {
				return err
			}
		}
		w.path = append(w.path[:depth], step)
		if err := w.value(); err != nil {
			return err
		}
	}
	_, err := w.in.ReadToken()
	return err
}

// scalar returns a part of w.text, unless there are escapes to undo.
func (w *jsonWalker) scalar() (string, error) {
	raw, err := w.in.ReadValue()
	if err != nil {
		return "", err
	}
	end := int(w.in.InputOffset())
	switch text := w.text[end-len(raw) : end]; {
	case text[0] != '"':
		return text, nil
	case !strings.Contains(text, `\`):
		return text[1 : len(text)-1], nil
	}
	unquoted, err := jsontext.AppendUnquote(nil, raw)
	return string(unquoted), err
}

func (w *jsonWalker) line() int { return w.lines.At(int(w.in.InputOffset())) }
