package reading

import (
	"regexp"
	"strconv"
	"strings"
)

// Kind says what a line of a diff is.
type Kind int

// The kinds of line.
const (
	Same Kind = iota // context
	Added
	Removed
	Hunk   // a hunk's header, "@@" included
	Note   // git's own, such as "No newline at end of file"
	Folded // stands in for an edit that a fold shows
)

// Line is a line of a diff.
type Line struct {
	Kind     Kind
	Old, New int    // its numbers in the two versions; 0 where it isn't in one
	Text     string // without its sign and its "\n"
	Fold     int    // the number of the fold that it belongs to or stands in for, or 0
}

// Span is the bytes of a line's text from Start up to End.
type Span struct{ Start, End int }

var hunkStart = regexp.MustCompile(`^@@ -(\d+)(?:,\d+)? \+(\d+)`)

// Parse reads git's patch of one file, which has a header for each merge base.
// Every line of the author's has a sign in front, so none can pass for git's own.
func Parse(patch string) (header []string, lines []Line) {
	before, after, inHunks := 0, 0, false
	for text := range strings.Lines(patch) {
		line := Line{Text: strings.TrimSuffix(text[1:], "\n")}
		switch sign := text[0]; {
		case sign == '@':
			if start := hunkStart.FindStringSubmatch(text); start != nil {
				before, _ = strconv.Atoi(start[1])
				after, _ = strconv.Atoi(start[2])
			}
			line.Kind, line.Text, inHunks = Hunk, strings.TrimSuffix(text, "\n"), true
		case sign == 'd' || !inHunks:
			header, inHunks = append(header, strings.TrimSuffix(text, "\n")), false
			continue
		case sign == '+':
			line.Kind, line.New = Added, after
			after++
		case sign == '-':
			line.Kind, line.Old = Removed, before
			before++
		case sign == '\\':
			line.Kind = Note
		default:
			line.Old, line.New = before, after
			before, after = before+1, after+1
		}
		lines = append(lines, line)
	}
	return header, lines
}
