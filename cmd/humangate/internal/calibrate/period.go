package calibrate

import (
	"fmt"
	"math"
	"time"

	"github.com/samber/lo"
)

const (
	day   = 24 * time.Hour
	month = 36525 * day / 1200
	// shortPeriod is too short to scale up to a month: one busy day would pass for thirty.
	shortPeriod = 7 * day
)

// period is the time from the earliest commit to the latest.
type period struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// period is zero if no commit has a date that can be meant. Dates need not be in order.
func (h History) period() period {
	times := lo.FilterMap(h.Commits, func(c Commit, _ int) (time.Time, bool) { return c.Time, c.Time.Unix() > 0 && c.Time.Year() <= 9999 })
	return period{lo.Earliest(times...), lo.Latest(times...)}
}

func (p period) isShort() bool { return p.To.Sub(p.From) < shortPeriod }

// perMonth returns how many of n fall to one month, to a tenth. A short period counts as a month.
func (p period) perMonth(n int) float64 {
	if p.isShort() {
		return float64(n)
	}
	return math.Round(10*float64(n)*float64(month)/float64(p.To.Sub(p.From))) / 10
}

// describe says in a sentence how often a person was asked.
func (p period) describe(asks int) string {
	dates := fmt.Sprintf("%s to %s", p.From.Format(time.DateOnly), p.To.Format(time.DateOnly))
	switch {
	case p.From.IsZero():
		return "The commits have no dates to tell a monthly rate by."
	case p.isShort():
		return "They date from " + dates + ", too short a time for a monthly rate."
	}
	return fmt.Sprintf("From %s, that is %.1f asks a month.", dates, p.perMonth(asks))
}
