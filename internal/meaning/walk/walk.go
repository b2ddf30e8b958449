// Package walk visits the scalar values of a JSON, TOML, YAML or Yarn document, each
// with its path and line, so that a large file need not be held as a tree.
//
// Every walker takes what [Clean] returns. Errors are worded to follow the
// file's name, and repeat none of its text, which may hold a credential.
package walk

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"humangate/gate"
)

// maxDepth is how deep a document may nest. npm's first format takes two levels for each nested package.
const maxDepth = 200

// Step leads into a mapping or a list.
type Step struct {
	Key   string // empty in a list
	Index int    // the place among its siblings, from 0
}

// Value is a scalar that is not empty. Its Path is valid only during the visit, and its strings pin the whole file.
type Value struct {
	Path []Step
	Text string
	Line int
}

// Key returns the key of the nth step, or "" if the path is shorter.
func (v Value) Key(n int) string {
	if n < len(v.Path) {
		return v.Path[n].Key
	}
	return ""
}

// LastKey returns the value's own key.
func (v Value) LastKey() string { return v.Key(len(v.Path) - 1) }

// Error says where and why a file can't be parsed. It never has a parser's own message, which may quote a secret.
type Error struct {
	Line  int    // 0 if unknown
	Cause string // follows the file's name
}

func (e *Error) Error() string { return e.Cause + ", so it can't be checked" }

// Finding words an error from reading the file at a path, with its line if it is an [Error].
func Finding(path gate.Path, err error) gate.Finding {
	finding := gate.Finding{Path: path, Text: err.Error()}
	if syntax, ok := errors.AsType[*Error](err); ok {
		finding.Line = syntax.Line
	}
	return finding
}

var errTooMany = errors.New("has too many values to check")

func tooDeep(line int) error {
	return &Error{line, fmt.Sprintf("is nested more than %d levels deep", maxDepth)}
}

// Clean returns a file without its byte order mark, and with plain line ends.
// It refuses what one package manager reads as more lines, or other lines, than another.
func Clean(content []byte) ([]byte, error) {
	content = WithoutBOM(content)
	if !utf8.Valid(content) {
		return nil, &Error{Cause: "is not saved as UTF-8"}
	}
	if bytes.IndexByte(content, '\r') >= 0 {
		content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
		if at := bytes.IndexByte(content, '\r'); at >= 0 {
			return nil, &Error{lineAt(content, at), "has a carriage return that ends no line"}
		}
	}
	// Yarn and pnpm install from both sides of a conflict.
	const conflict = "<<<<<<<"
	if bytes.Contains(content, []byte(conflict)) {
		if at := strings.Index("\n"+string(content), "\n"+conflict); at >= 0 {
			return nil, &Error{lineAt(content, at), "has a merge conflict"}
		}
	}
	return content, nil
}

// WithoutBOM returns a file without the byte order mark of UTF-8.
func WithoutBOM(content []byte) []byte { return bytes.TrimPrefix(content, []byte("\ufeff")) }

// refuseOddBreaks refuses the characters that end a line, and so a comment, for only some parsers.
func refuseOddBreaks(content []byte) error {
	for _, odd := range []string{"\u0085", "\u2028", "\u2029"} {
		if at := bytes.Index(content, []byte(odd)); at >= 0 {
			return &Error{lineAt(content, at), "has a Unicode line separator"}
		}
	}
	return nil
}

// limitMarks refuses content that has more than most of the marks. A parser's memory grows with their number.
func limitMarks(content []byte, marks string, most int) error {
	if len(content) <= most {
		return nil
	}
	for _, mark := range []byte(marks) {
		if most -= bytes.Count(content, []byte{mark}); most < 0 {
			return errTooMany
		}
	}
	return nil
}
