// Package code draws the lines of a diff as HTML: with their syntax coloured, their
// changed words marked, and links to the lines that are left out between them.
//
// The text is the author's, and may hold any bytes. What is drawn always comes from
// that text. A lexer only says where a colour starts and ends, so it can't change,
// drop or hide a byte, however wrong it is.
package code

import (
	"fmt"
	"html/template"
	"net/url"
	"strconv"
	"strings"

	"humangate/internal/reading"
)

// Page draws the diffs of one page. Colouring is slow, so a page has a budget for it,
// and what is drawn after that is used up is plain. It is not safe for concurrent use.
type Page struct {
	gateURL  string
	view     url.Values
	budget   budget
	outlines map[*reading.File]outline // a file can be the first place of many folds
}

// NewPage takes the address of a gate's page, and the query that names its view. Links to more lines carry that on.
func NewPage(gateURL string, view url.Values) *Page {
	return &Page{gateURL, view, budget{bytesPerPage, timePerPage}, map[*reading.File]outline{}}
}

// ColourLess cuts the budget to a quarter, for a page that is slow to make already.
func (p *Page) ColourLess() { p.budget = budget{bytesPerPage / 4, timePerPage / 4} }

// Table draws lines, which are some of f's: its Shown, a run of its Lines, or a fold whose first place is in f.
func (p *Page) Table(f *reading.File, lines []reading.Line) template.HTML {
	if len(lines) == 0 {
		return ""
	}
	if p.outlines[f] == nil {
		p.outlines[f] = outlineOf(f.Lines)
	}
	t, gaps := p.newTable(f, lines), p.outlines[f].gapsAround(lines)
	for i, l := range lines {
		if g, ok := gaps.below[i-1]; ok {
			t.writeGap(g, "")
		}
		if i > 0 && l.Kind == reading.Hunk && l.Base != lines[i-1].Base {
			t.writeNote("The same file, against another merge base")
		}
		g, ok := gaps.above[i]
		if ok && l.Kind == reading.Hunk {
			t.writeGap(g, l.Text)
			continue
		} else if ok {
			t.writeGap(g, "")
		}
		t.writeLine(i, "")
	}
	if g, ok := gaps.below[len(lines)-1]; ok {
		t.writeGap(g, "")
	}
	return t.html()
}

// table is a table that is being written. A template would take ten times as long over its rows.
type table struct {
	rows    strings.Builder
	moreURL string // names the file, and lacks only a range
	open    Range  // what a page of opened lines has; otherwise zero

	lines   []reading.Line
	colours [][]tint
	words   [][]reading.Span
	found   map[int]bool // the numbers of the lines that have findings
	highest int          // line number
}

func (p *Page) newTable(f *reading.File, lines []reading.Line) *table {
	t := &table{moreURL: p.moreURL(f.File), lines: lines, colours: p.budget.colour(f.Path, lines), words: reading.Words(lines), found: map[int]bool{}}
	for _, finding := range f.Findings {
		t.found[finding.Line] = finding.Line > 0
	}
	return t
}

var rowClasses = map[reading.Kind]string{
	reading.Same: "same", reading.Added: "add", reading.Removed: "del", reading.Hunk: "hunk", reading.Note: "hunk", reading.Folded: "folded",
}

// writeLine writes the row of the ith line, with the given attributes.
func (t *table) writeLine(i int, attributes string) {
	l := t.lines[i]
	class := rowClasses[l.Kind]
	if l.Kind == reading.Folded {
		l.Old, l.New = 0, 0 // it stands for several lines
	} else if t.found[l.New] {
		class += " found"
	}
	t.highest = max(t.highest, l.Old, l.New)
	fmt.Fprintf(&t.rows, `<tr class="%s"%s><td>%s</td><td>%s</td><td>`, class, attributes, lineNumber(l.Old), lineNumber(l.New))
	if l.Kind == reading.Folded {
		fmt.Fprintf(&t.rows, `<a href="#fold-%d">Fold %[1]d is here</a>`, l.Fold)
	} else {
		writeText(&t.rows, l, t.colours[i], t.words[i])
	}
	t.rows.WriteString("</td></tr>\n")
}

// writeNote writes a row of our own words.
func (t *table) writeNote(text string) {
	t.rows.WriteString(`<tr class="hunk note"><td></td><td></td><td>` + text + "</td></tr>\n")
}

func lineNumber(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func (t *table) html() template.HTML {
	return template.HTML(fmt.Sprintf(`<table class="code" data-digits="%d">%s</table>`, len(lineNumber(t.highest)), t.rows.String()))
}

// inFile reports whether l is a line of either version, as a hunk's header is not.
func inFile(l reading.Line) bool {
	return l.Kind == reading.Same || l.Kind == reading.Added || l.Kind == reading.Removed
}
