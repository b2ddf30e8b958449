// Package code draws the lines of a diff as HTML.
package code

import (
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"

	"humangate/gate"
	"humangate/internal/reading"
)

// Page draws the diffs of one page.
type Page struct {
	gateURL, since string
}

// NewPage takes the address of a gate's page and, if the page shows only what differs
// from an earlier version, the value of its ?since=.
func NewPage(gateURL, since string) *Page { return &Page{gateURL, since} }

var classes = map[reading.Kind]string{
	reading.Same: "same", reading.Added: "add", reading.Removed: "del", reading.Hunk: "hunk", reading.Note: "hunk", reading.Folded: "folded",
}

// Table draws lines, which are some of f's: its Shown, a run of its Lines, or a fold whose first place is in f.
func (p *Page) Table(f *reading.File, lines []reading.Line) template.HTML {
	if len(lines) == 0 {
		return ""
	}
	var b strings.Builder
	cell := func(n int) string {
		if n == 0 {
			return ""
		}
		return strconv.Itoa(n)
	}
	highest := 0
	for _, l := range lines {
		class := classes[l.Kind]
		if l.New > 0 && slices.ContainsFunc(f.Findings, func(f gate.Finding) bool { return f.Line == l.New }) {
			class += " found"
		}
		fmt.Fprintf(&b, `<tr class="%s"><td>%s</td><td>%s</td><td>`, class, cell(l.Old), cell(l.New))
		if l.Kind == reading.Folded {
			fmt.Fprintf(&b, `<a href="#fold-%d">Repeated edit %[1]d</a>`, l.Fold)
		} else {
			writeMarked(&b, l.Text)
		}
		highest = max(highest, l.Old, l.New)
		b.WriteString("</td></tr>\n")
	}
	return template.HTML(fmt.Sprintf(`<table class="code" data-digits="%d">%s</table>`, len(cell(highest)), b.String()))
}
