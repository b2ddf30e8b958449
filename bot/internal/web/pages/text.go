package pages

import (
	"fmt"
	"html"
	"html/template"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"humangate/gate"
)

var backticks = regexp.MustCompile("`+")

// prose turns a sentence from package gate into HTML. Its code spans, which hold
// other people's text, become <code>; no other Markdown is interpreted.
func prose(text string) template.HTML {
	var b strings.Builder
	text = gate.Visible(text)
	done, runs := 0, backticks.FindAllStringIndex(text, -1)
	for i, open := range runs {
		if open[0] < done {
			continue
		}
		for _, end := range runs[i+1:] {
			if end[1]-end[0] != open[1]-open[0] {
				continue
			}
			code := text[open[1]:end[0]]
			if strings.Contains(code, "`") { // then gate.Code has padded it
				code = strings.TrimSuffix(strings.TrimPrefix(code, " "), " ")
			}
			b.WriteString(html.EscapeString(text[done:open[0]]) + "<code>" + html.EscapeString(code) + "</code>")
			done = end[1]
			break
		}
	}
	return template.HTML(b.String() + html.EscapeString(text[done:]))
}

func number(n int) string { return humanize.Comma(int64(n)) }

func plural(n int, noun string) string { return number(n) + " " + english.PluralWord(n, noun, "") }

func short(commit string) string { return commit[:min(10, len(commit))] }

// span words a duration. It rounds, so that a gate that was just opened for seven days doesn't show six.
func span(d time.Duration) string {
	unit, name := time.Second, "second"
	switch {
	case d >= 48*time.Hour:
		unit, name = 24*time.Hour, "day"
	case d >= 90*time.Minute:
		unit, name = time.Hour, "hour"
	case d >= 90*time.Second:
		unit, name = time.Minute, "minute"
	}
	return plural(int(d.Round(unit)/unit), name)
}

// when says how far off t is, with the exact time on hover.
func when(t time.Time) template.HTML {
	text := "just now"
	if d := time.Until(t); d > 0 {
		text = "in " + span(d)
	} else if d < -10*time.Second {
		text = span(-d) + " ago"
	}
	t = t.UTC()
	return template.HTML(fmt.Sprintf(`<time datetime="%s" title="%s UTC">%s</time>`, t.Format(time.RFC3339), t.Format(time.DateTime), text))
}
