package reading

import (
	"iter"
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

	// Only [Draw] makes these.
	Header  // git's, above a file's hunks
	Title   // heads a fold, or files that folds cover whole
	Remark  // names files, or says something else that is no cause for care
	Warning // a finding, or how a file differs from its fellows
)

// Line is a line of a diff.
type Line struct {
	Kind     Kind
	Old, New int    // its numbers in the two versions; 0 where it isn't in one
	Text     string // without its sign and its "\n"
	Fold     int    // the number of the fold that it belongs to or stands in for, or 0
	Base     int    // which of the patch's diffs it is in, from 0: there is one for each merge base
}

// Span is the bytes of a line's text from Start up to End.
type Span struct{ Start, End int }

var hunkStart = regexp.MustCompile(`^@@ -(\d+)(?:,\d+)? \+(\d+)`)

// hunkNumbers returns the lines of the two versions at which a hunk starts.
func hunkNumbers(header string) (before, after int) {
	if start := hunkStart.FindStringSubmatch(header); start != nil {
		before, _ = strconv.Atoi(start[1])
		after, _ = strconv.Atoi(start[2])
	}
	return before, after
}

// hunkTitle returns what git puts behind a hunk's numbers, such as the name of the function.
func hunkTitle(header string) string {
	_, title, _ := strings.Cut(header, " @@")
	return title
}

// Parse reads git's patch of one file, which has a header for each merge base.
// Every line of the author's has a sign in front, so none can pass for git's own.
func Parse(patch string) (header []string, lines []Line) {
	if _, hunks, found := strings.Cut(patch, "\n@"); found {
		lines = make([]Line, 0, strings.Count(hunks, "\n"))
	}
	for line := range scan(patch) {
		if line.Kind == Header {
			header = append(header, line.Text)
		} else {
			lines = append(lines, line)
		}
	}
	return header, lines
}

// ParsePart returns those of [Parse]'s lines from first up to end, and how many there are in all. It keeps no others in memory.
func ParsePart(patch string, first, end int) (lines []Line, total int) {
	for line := range scan(patch) {
		if line.Kind == Header {
			continue
		}
		if total >= first && total < end {
			lines = append(lines, line)
		}
		total++
	}
	return lines, total
}

func scan(patch string) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		before, after, diffs, inHunks := 0, 0, 0, false
		for text := range strings.Lines(patch) {
			line := Line{Text: strings.TrimSuffix(text[1:], "\n")}
			switch sign := text[0]; {
			case sign == '@':
				before, after = hunkNumbers(text)
				line.Kind, line.Text, inHunks = Hunk, strings.TrimSuffix(text, "\n"), true
			case sign == 'd' || !inHunks:
				line.Kind, line.Text, inHunks = Header, strings.TrimSuffix(text, "\n"), false
				if strings.HasPrefix(text, "diff ") {
					diffs++
				}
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
			if line.Base = max(0, diffs-1); !yield(line) {
				return
			}
		}
	}
}
