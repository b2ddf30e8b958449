package pages

import (
	"errors"
	"flag"
	"html"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"humangate/gate"
	"humangate/internal/stats"
)

// TestMain seeds the property tests.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

var hostile = rapid.Map(rapid.SliceOf(rapid.SampledFrom([]string{
	"<", ">", "&", `"`, "`", "``", " ", "a", "\t", "\r", "\x00", "\xff", "\xe2\x80", "\u202e", "\u200b", "é", "</code>", "</mark>", "<script>",
})), func(parts []string) string { return strings.Join(parts, "") })

func TestOutsideTextStaysWholeInItsCodeSpan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "x" + hostile.Draw(t, "text")
		if strings.Contains(text, strings.Repeat("`", 32)) {
			return // gate.Code spells some of those out
		}
		want := "by <code>" + html.EscapeString(gate.Visible(text)) + "</code> &amp; <code>b</code>"
		if got := prose("by " + gate.Code(text) + " & `b`"); string(got) != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestTicksNameLiteralPathsAndNeverNone(t *testing.T) {
	l := listing{files: []gate.File{{Path: "a"}, {Path: "*"}, {Path: "c\r\n"}, {Path: "d"}}}
	for ticks, want := range map[string][]gate.Path{
		"1": {"*"}, "2-3 0": {"a", "c\r\n", "d"}, "0-2 1 0-1": {"a", "*", "c\r\n"},
		"": nil, "4": nil, "2-1": nil, "-1": nil, "0--1": nil, "0-99999999999999999999": nil, "0 x": nil,
	} {
		if got, err := tickedPaths(l, l.checksum(), strings.Fields(ticks)); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%q: got %q, %v", ticks, got, err)
		}
	}
}

func TestAChartHasABarForEachDayWithAFigure(t *testing.T) {
	since := time.Date(2026, time.February, 26, 0, 0, 0, 0, time.UTC)
	median := func(d time.Duration) stats.Figures { return stats.Figures{Median: new(gate.Seconds(d / time.Second))} }
	s := stats.Stats{Since: since, Until: since.Add(6*day + time.Hour), Days: []stats.Day{
		{Date: "2026-02-26", Figures: median(0)}, {Date: "2026-02-27"},
		{Date: "2026-03-01", Figures: median(time.Hour)}, {Date: "2026-03-04", Figures: median(4 * time.Hour)},
	}}
	c := newChart(s, 7, timeToDecision, "", "")
	want := []bar{{1, 98, 2, "26 Feb: 0 seconds"}, {31, 75, 25, "1 Mar: 60 minutes"}, {61, 0, 100, "4 Mar: 4 hours"}}
	if !slices.Equal(c.Bars, want) || c.Top != "4 hours" || c.Width != 70 {
		t.Errorf("got %+v", c)
	}
}
