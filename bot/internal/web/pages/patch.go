package pages

import (
	"fmt"
	"html/template"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"humangate/gate"
)

// row is a line of a patch, below its header.
type row struct {
	kind          string // its class in the style sheet
	before, after int    // its numbers in the two versions; 0 where it isn't in one
	text          string
}

var hunkStart = regexp.MustCompile(`^@@ -(\d+)(?:,\d+)? \+(\d+)`)

// rows reads git's patch of one file, which has a header for each merge base.
// Every line of the author's has a sign in front, so none can pass for git's own.
func rows(patch string) iter.Seq[row] {
	return func(yield func(row) bool) {
		before, after, inHunks := 0, 0, false
		for line := range strings.Lines(patch) {
			r := row{text: strings.TrimSuffix(line[1:], "\n")}
			switch sign := line[0]; {
			case sign == '@':
				if start := hunkStart.FindStringSubmatch(line); start != nil {
					before, _ = strconv.Atoi(start[1])
					after, _ = strconv.Atoi(start[2])
				}
				r.kind, r.text, inHunks = "hunk", "@"+r.text, true
			case sign == 'd' || !inHunks:
				inHunks = false
				continue
			case sign == '+':
				r.kind, r.after = "add", after
				after++
			case sign == '-':
				r.kind, r.before = "del", before
				before++
			case sign == '\\':
				r.kind = "hunk"
			default:
				r.kind, r.before, r.after = "same", before, after
				before, after = before+1, after+1
			}
			if !yield(r) {
				return
			}
		}
	}
}

func countRows(patch string) (n int) {
	for range rows(patch) {
		n++
	}
	return n
}

// renderRows writes the rows from first up to end, marks those that findings name, and
// returns the digits of their longest number. A template would take ten times as long over them.
func renderRows(patch string, first, end int, findings []gate.Finding) (_ template.HTML, digits int) {
	var b strings.Builder
	cell := func(n int) string {
		if n == 0 {
			return ""
		}
		return strconv.Itoa(n)
	}
	n, highest := 0, 0
	for r := range rows(patch) {
		if n++; n > end {
			break
		} else if n <= first {
			continue
		}
		if r.after > 0 && slices.ContainsFunc(findings, func(f gate.Finding) bool { return f.Line == r.after }) {
			r.kind += " found"
		}
		fmt.Fprintf(&b, `<tr class="%s"><td>%s</td><td>%s</td><td>`, r.kind, cell(r.before), cell(r.after))
		writeMarked(&b, r.text)
		highest = max(highest, r.before, r.after)
		b.WriteString("</td></tr>\n")
	}
	return template.HTML(b.String()), len(cell(highest))
}
