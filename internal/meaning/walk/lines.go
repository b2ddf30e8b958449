package walk

import (
	"bytes"
	"errors"

	"github.com/pelletier/go-toml/v2/unstable"
)

// Lines turns offsets into line numbers, in one pass.
type Lines struct {
	Content        []byte
	offset, passed int
}

// At returns the line of an offset, or of the highest one that it has been given.
func (l *Lines) At(offset int) int {
	if offset = min(offset, len(l.Content)); offset > l.offset {
		l.passed += bytes.Count(l.Content[l.offset:offset], []byte("\n"))
		l.offset = offset
	}
	return l.passed + 1
}

// OfTOMLError returns the line at which the parser of Content failed, or 0.
func (l *Lines) OfTOMLError(err error) int {
	if syntax, ok := errors.AsType[*unstable.ParserError](err); ok && len(syntax.Highlight) > 0 {
		return l.At(cap(l.Content) - cap(syntax.Highlight)) // the highlight is a part of Content
	}
	return 0
}

func lineAt(content []byte, offset int) int { return (&Lines{Content: content}).At(offset) }
