package workflow

import (
	"fmt"
	"strings"

	"humangate/internal/meaning/rule"
)

// entry is a line of CODEOWNERS or .gitattributes that must not change.
type entry struct {
	line   int
	text   string
	marked bool // it follows a byte order mark, which some readers take for a part of the pattern
}

// entriesOf returns what keep leaves of each line, if that is anything.
func entriesOf(t text, keep func(line string, marked bool) string) (entries []entry) {
	for i, line := range t.lines() {
		marked := t.marked && i == 0
		if kept := keep(line, marked); kept != "" {
			entries = append(entries, entry{i + 1, kept, marked})
		}
	}
	return entries
}

// sameEntries names the first difference. Order counts, since a later line overrides an earlier one.
func sameEntries(was, now []entry) error {
	for i := range max(len(was), len(now)) {
		same := i < len(was) && i < len(now) && was[i].text == now[i].text
		switch {
		case same && was[i].marked != now[i].marked:
			return fmt.Errorf("line %d gains or loses a byte order mark, which can be read as a part of its pattern", now[i].line)
		case same:
		case len(now) > len(was):
			return fmt.Errorf("line %d adds %s", now[i].line, rule.Quote(now[i].text))
		case len(now) < len(was):
			return fmt.Errorf("it removes %s, which was on line %d", rule.Quote(was[i].text), was[i].line)
		default:
			return fmt.Errorf("line %d has %s in place of %s", now[i].line, rule.Quote(now[i].text), rule.Quote(was[i].text))
		}
	}
	return nil
}

// evenlySpaced puts one space between words, unless a quote or a backslash may make a space part of a pattern.
func evenlySpaced(line string) string {
	if strings.ContainsAny(line, `"\`) {
		return line
	}
	indent := len(line) - len(strings.TrimLeft(line, blanks))
	return line[:indent] + strings.Join(words(line), " ")
}

func isBlankOrComment(line string) bool {
	line = strings.TrimLeft(line, blanks)
	return line == "" || line[0] == '#'
}
