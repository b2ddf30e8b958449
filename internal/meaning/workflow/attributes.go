package workflow

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"humangate/gate"
	"humangate/internal/meaning/rule"
)

// gitAttributes takes an edit of comments, and of lines that only say how lines end or what language a file is in.
var gitAttributes = rule.Routine{
	Kind:   gate.RoutineWorkflows,
	Covers: func(p gate.Path) bool { return path.Base(string(p)) == ".gitattributes" },
	Judge: judge(".gitattributes", maxAttributesBytes, func(before, after text) ([]rule.Pin, error) {
		was, now, err := readBoth(before, after, attributeEntries)
		if err != nil {
			return nil, err
		}
		return nil, sameEntries(was, now)
	}),
}

// maxAttributesBytes keeps comments from taking a branch past the limit on all its
// .gitattributes files together, where no change can be judged any more.
const maxAttributesBytes = 32 << 10

// maxAttributeLine is just below git's 2,048 bytes. Git ignores a longer line,
// and its older versions read the rest as a line of its own, even in a comment.
const maxAttributeLine = 2000

const (
	harmlessName  = `(text|eol|linguist-(language|detectable|documentation))`
	harmlessState = `([-!]?` + harmlessName + `|` + harmlessName + `=[^ \t]+)`
	// A pattern in quotes is taken only without escapes, which could spell "[attr]".
	plainPattern = `([^ \t"][^ \t]*|"[^"\\]+")`
)

var (
	harmlessLine = regexp.MustCompile(`^[ \t]*` + plainPattern + `([ \t]+` + harmlessState + `)+[ \t]*$`)
	// harmlessMacro matches what may make a harmless name stand for other attributes.
	harmlessMacro = regexp.MustCompile(`^[ \t]*("?\[attr\][ \t]*` + harmlessName + `([ \t"]|$)|"[^"]*\\)`)
	// idleComment matches a comment that does nothing if "#" is taken for the start of a pattern.
	idleComment = regexp.MustCompile(`^#[\w#]*([ \t]|$)`)
)

func attributeEntries(t text) ([]entry, error) {
	redefined := false
	for i, line := range t.lines() {
		if len(line) > maxAttributeLine {
			return nil, fmt.Errorf("line %d is longer than %d bytes, and git may not read it whole", i+1, maxAttributeLine)
		}
		redefined = redefined || harmlessMacro.MatchString(line)
	}
	return entriesOf(t, func(line string, marked bool) string {
		switch {
		case marked && strings.ContainsAny(line, `#"`) && (!idleComment.MatchString(line) || strings.Contains(line, "linguist-generated")):
			// Git skips the mark in a work tree, but not in a commit, where a "#" or a quote after it is part of a pattern.
		case isBlankOrComment(line), !redefined && harmlessLine.MatchString(line) && !strings.Contains(line, "[attr]"):
			return ""
		}
		return evenlySpaced(line)
	}), nil
}
