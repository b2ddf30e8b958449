package bench

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/google/go-cmp/cmp"
)

// table holds the figures, in the order in which they were first measured.
type table struct {
	rows    []*row
	heading string // the latest row that is not indented
}

type row struct {
	heading, what      string
	measured, baseline *float64
	target             target
}

// target is a bound on a figure, or on its ratio to the baseline's. The zero value is none.
type target struct {
	most, least *float64
	ofRatio     bool
}

// note takes a figure. An indented row belongs to the latest that is not.
func (t *table) note(what string, got float64, baseline bool, goal target) {
	if !strings.HasPrefix(what, " ") {
		t.heading = what
	}
	at := slices.IndexFunc(t.rows, func(r *row) bool { return r.heading == t.heading && r.what == what })
	if at < 0 {
		at, t.rows = len(t.rows), append(t.rows, &row{heading: t.heading, what: what, target: goal})
	}
	if baseline {
		t.rows[at].baseline = &got
	} else {
		t.rows[at].measured = &got
	}
}

func (t *table) print(out io.Writer) {
	if len(t.rows) == 0 {
		return
	}
	compared := slices.ContainsFunc(t.rows, func(r *row) bool { return r.baseline != nil })
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	line := func(cells ...string) {
		if !compared {
			cells = slices.Delete(cells, 2, 4)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	fmt.Fprintln(out)
	line("", "measured", "baseline", "ratio", "target", "")
	for _, r := range t.rows {
		line(r.what, number(r.measured), number(r.baseline), number(r.ratio()), r.target.String(), r.verdict())
	}
	columns.Flush()
}

func (r row) ratio() *float64 {
	if r.measured == nil || r.baseline == nil || *r.baseline == 0 {
		return nil
	}
	return new(*r.measured / *r.baseline)
}

func (r row) verdict() string {
	got := r.measured
	if r.target.ofRatio {
		got = r.ratio()
	}
	if got != nil && (r.target.most != nil && *got > *r.target.most || r.target.least != nil && *got < *r.target.least) {
		return "MISSED"
	}
	return ""
}

func (t target) String() (text string) {
	if t.most != nil {
		text = fmt.Sprint("≤ ", *t.most)
	} else if t.least != nil {
		text = fmt.Sprint("≥ ", *t.least)
	}
	if t.ofRatio {
		text += " × baseline"
	}
	return text
}

func number(n *float64) string {
	switch {
	case n == nil:
		return ""
	case *n == float64(int(*n)):
		return fmt.Sprintf("%.0f", *n)
	case *n < 10:
		return fmt.Sprintf("%.2f", *n)
	}
	return fmt.Sprintf("%.1f", *n)
}

func TestTable(t *testing.T) {
	var figures table
	printed := func() (lines []string) {
		var out strings.Builder
		figures.print(&out)
		for line := range strings.Lines(strings.TrimSpace(out.String())) {
			lines = append(lines, strings.Join(strings.Fields(line), " "))
		}
		return lines
	}
	figures.note("rate", 100, false, target{least: new(2.5), ofRatio: true})
	figures.note("  peak", 46, false, target{most: new(45.0)})
	figures.note("new", 1.5, false, target{})
	figures.note("  peak", 45, false, target{most: new(45.0)})
	alone := []string{"measured target", "rate 100 ≥ 2.5 × baseline", "peak 46 ≤ 45 MISSED", "new 1.50", "peak 45 ≤ 45"}
	if diff := cmp.Diff(alone, printed()); diff != "" {
		t.Error(diff)
	}

	figures.note("rate", 50, true, target{})
	figures.note("  peak", 92, true, target{})
	compared := []string{"measured baseline ratio target", "rate 100 50 2 ≥ 2.5 × baseline MISSED", "peak 46 92 0.50 ≤ 45 MISSED", "new 1.50", "peak 45 ≤ 45"}
	if diff := cmp.Diff(compared, printed()); diff != "" {
		t.Error(diff)
	}
}
