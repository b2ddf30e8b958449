package reading

import (
	"slices"
	"strings"
)

// Words returns, for each of lines, the words in which it differs from the line that it
// replaces or is replaced by. A line that has no such partner, or shares little with it, has none.
func Words(lines []Line) [][]Span {
	spans := make([][]Span, len(lines))
	for r := range runs(lines) {
		if len(r.removed) == 0 || len(r.added) == 0 {
			continue
		}
		steps := r.steps(lines)
		for s := 1; s < len(steps); s++ {
			if pair := r.between(steps[s-1], steps[s]); pair.size() == 2 {
				before, after := pair.first(), pair.last()
				spans[before], spans[after] = changedWords(lines[before].Text, lines[after].Text)
			}
		}
	}
	return spans
}

func changedWords(before, after string) (removed, added []Span) {
	a, b := slices.Collect(tokens(before)), slices.Collect(tokens(after))
	start, end := 0, 0
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		start, a, b = start+len(a[0]), a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		end, a, b = end+len(a[len(a)-1]), a[:len(a)-1], b[:len(b)-1]
	}
	if 4*len(strings.TrimSpace(before[:start]+before[len(before)-end:])) < min(len(strings.TrimSpace(before)), len(strings.TrimSpace(after))) {
		return nil, nil
	}
	if len(a) > 0 {
		removed = []Span{{start, len(before) - end}}
	}
	if len(b) > 0 {
		added = []Span{{start, len(after) - end}}
	}
	return removed, added
}
