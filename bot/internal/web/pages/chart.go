package pages

import (
	"fmt"
	"time"

	"humangate/internal/stats"
)

// measure is something that can be charted.
type measure struct {
	of   func(stats.Figures) *float64 // nil where there is no data
	show func(float64) string
	top  float64 // the least that the axis reaches
}

var (
	gatedShare     = measure{func(f stats.Figures) *float64 { return f.GatedShare }, percent, 1}
	approvalRate   = measure{func(f stats.Figures) *float64 { return f.ApprovalRate }, percent, 1}
	readShare      = measure{func(f stats.Figures) *float64 { return f.Reading.Share }, percent, 1}
	timeToDecision = measure{medianSeconds, func(s float64) string { return span(time.Duration(s) * time.Second) }, 60}
)

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func medianSeconds(f stats.Figures) *float64 {
	if f.Median == nil {
		return nil
	}
	return new(float64(*f.Median))
}

func (m measure) text(f stats.Figures) string {
	if value := m.of(f); value != nil {
		return m.show(*value)
	}
	return "–"
}

// chart is a figure, and a bar for each day that has one. It is drawn 100 high,
// and 10 wide for each day.
type chart struct {
	Title, Figure, Detail string
	Top, From, To         string
	Width                 int
	Bars                  []bar
}

type bar struct {
	X, Y, Height int
	Label        string
}

func newChart(s stats.Stats, days int, m measure, title, detail string) chart {
	const dayName = "2 Jan"
	top := m.top
	for _, d := range s.Days {
		if value := m.of(d.Figures); value != nil {
			top = max(top, *value)
		}
	}
	c := chart{Title: title, Figure: m.text(s.Figures), Detail: detail, Top: m.show(top),
		From: s.Since.Format(dayName), To: s.Until.Format(dayName), Width: 10 * days}
	for _, d := range s.Days {
		date, err := time.Parse(time.DateOnly, d.Date)
		if value := m.of(d.Figures); value != nil && err == nil {
			height := max(2, int(100**value/top)) // a zero differs from a day without a figure
			c.Bars = append(c.Bars, bar{10*int(date.Sub(s.Since)/day) + 1, 100 - height, height, date.Format(dayName) + ": " + m.show(*value)})
		}
	}
	return c
}

// ranked is one line of a list sorted by number of gates.
type ranked struct {
	Name, Where string
	Gates, Most int
}
