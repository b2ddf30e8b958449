package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"humangate/gate"
)

// Count writes "1 file" or "1,200 files".
func Count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}

// Reasons lists why c needs a person.
func (t *Terminal) Reasons(reasons []gate.Reason, c gate.Change) {
	for _, p := range gate.Points(reasons, c) {
		if p.Finding != nil {
			t.Println(gate.MarkOrder("  - " + Finding(*p.Finding)))
			continue
		}
		t.Println("  -", gate.Visible(p.String()))
		for _, note := range p.Notes {
			t.Println("    -", gate.Visible(note))
		}
	}
}

// Finding writes f with its place bare, as a compiler would, so that an editor can open it.
func Finding(f gate.Finding) string { return f.Place().String() + " " + gate.Visible(f.Text) }

// Arithmetic explains the count and the weight of c in one line.
func (t *Terminal) Arithmetic(c gate.Change) { t.Println(c.Arithmetic() + ".") }

// Files lists every counted file of c by area, each area after a blank line.
func (t *Terminal) Files(c gate.Change) {
	for _, area := range c.Areas() {
		t.Println()
		t.Println(gate.MarkOrder(t.Bold(cmp.Or(area.Folder.String(), "top level")) + " (" + Count(len(area.Files), "file") + ")"))
		for _, f := range area.Files {
			t.Println(gate.MarkOrder(fmt.Sprintf("  %-8s  %s", f.Op, t.File(f))))
		}
	}
}

// File returns the name of f with its marks.
func (t *Terminal) File(f gate.File) string {
	line := f.Path.String()
	if f.From != "" {
		line = f.From.String() + " → " + line
	}
	if marks := f.Marks(); len(marks) > 0 {
		line += "  " + t.Yellow("["+strings.Join(marks, ", ")+"]")
	}
	return line
}
