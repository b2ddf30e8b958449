package code

import (
	"fmt"
	"html"
	"maps"
	"net/url"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"humangate/gate"
	"humangate/internal/reading"
)

const (
	step      = 20    // lines that one link opens
	maxOpened = 5_000 // at a time
)

// moreURL names a file by its mark, which fits only the very rows that the page was drawn from.
func (p *Page) moreURL(f gate.File) string {
	query := url.Values{"file": {string(reading.MarkOf(f))}}
	maps.Copy(query, p.view)
	return html.EscapeString(p.gateURL + "/lines?" + query.Encode())
}

// String returns the form that [ParseRange] reads.
func (r Range) String() string { return fmt.Sprintf("%d.%d-%d", r.Base, r.From, r.To) }

// ParseRange reads a range from one of this package's links.
func ParseRange(text string) (r Range, ok bool) {
	_, err := fmt.Sscanf(text, "%d.%d-%d", &r.Base, &r.From, &r.To)
	return r, err == nil && r.String() == text && r.Base >= 0 && 0 <= r.From && r.From < r.To && r.To <= toTheEnd
}

// writeGap writes the row that stands for g, with the header of the hunk below it, if any.
func (t *table) writeGap(g gap, header string) {
	fmt.Fprintf(&t.rows, `<tr class="hunk gap" data-gap="%s"><td></td><td></td><td><span class="more">`, g.Range)
	size, edits := g.To-g.From, ""
	if g.edits > 0 {
		edits = ", " + comma(g.edits) + " changed"
	}
	if size > step && g.From > 0 {
		t.writeLink("down", Range{g.Base, g.From, g.From + step}, fmt.Sprintf("↓ %d lines", step))
	}
	if size > step && !g.last {
		t.writeLink("up", Range{g.Base, g.To - step, g.To}, fmt.Sprintf("↑ %d lines", step))
	}
	switch {
	case g.To == toTheEnd:
		t.writeLink("all", g.Range, "To the end"+edits)
	case size > maxOpened:
		t.writeLink("all", g.Range, "Show "+comma(maxOpened)+" of "+comma(size)+" lines"+edits)
	default:
		t.writeLink("all", g.Range, "Show "+comma(size)+" "+english.PluralWord(size, "line", "")+edits)
	}
	t.rows.WriteString("</span>")
	if header != "" {
		t.rows.WriteString(`<span class="header">`)
		writeText(&t.rows, reading.Line{Text: header}, nil, nil)
		t.rows.WriteString("</span>")
	}
	t.rows.WriteString("</td></tr>\n")
}

// writeLink writes a link that opens r. On a page of their own, the lines that are open already stay so while they fit.
func (t *table) writeLink(direction string, r Range, label string) {
	first := r.From
	if both := (Range{r.Base, min(r.From, t.open.From), max(r.To, t.open.To)}); t.open != (Range{}) {
		if r.To == toTheEnd && t.open.To-t.open.From < maxOpened/2 || both.To-both.From <= maxOpened {
			r = both
		}
	}
	fmt.Fprintf(&t.rows, `<a href="%s&amp;show=%s#at-%d" data-open="%s">%s</a> `, t.moreURL, r, first, direction, label)
}

func comma(n int) string { return humanize.Comma(int64(n)) }
