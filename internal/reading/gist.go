package reading

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
)

const (
	longLine  = 500 // from so many bytes up, a changed word is hard to find
	termReach = 24  // so many unchanged bytes on each side of one may be quoted with it
)

// gistsOf says in short how long lines differ from those that they replace, by the index of their run's first line.
func gistsOf(lines []Line) map[int][]string {
	isLong := func(i int) bool { return len(lines[i].Text) >= longLine }
	gists := map[int][]string{}
	for r := range runs(lines) {
		if !slices.ContainsFunc(r.added, isLong) {
			continue
		}
		for before, after := range r.pairs(lines) {
			if !isLong(after) {
				continue
			}
			if text := gist(lines[before].Text, lines[after].Text); text != "" {
				gists[r.first()] = append(gists[r.first()], fmt.Sprintf("Line %d, in short: %s", lines[after].New, text))
			}
		}
	}
	return gists
}

// gist quotes every difference between two lines. It returns "" if that takes over half as much as the later line.
func gist(before, after string) string {
	var changes []string
	for _, s := range inTerms(before, swaps(before, after)) {
		changes = append(changes, fmt.Sprintf("%q → %q", before[s.before.Start:s.before.End], after[s.after.Start:s.after.End]))
	}
	times := lo.CountValues(changes)
	text := strings.Join(lo.Map(lo.Uniq(changes), func(change string, _ int) string {
		if times[change] > 1 {
			return change + " (" + count(times[change], "time") + ")"
		}
		return change
	}), ", ")
	return lo.Ternary(2*len(text) > len(after), "", text)
}

// inTerms widens swaps to the terms that they are in, such as a version or a host's name, and joins those in one term.
func inTerms(before string, narrow []swap) (wide []swap) {
	const inTerm = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-:@="
	done := 0
	for i, s := range narrow {
		next := len(before)
		if i+1 < len(narrow) {
			next = narrow[i+1].before.Start
		}
		ahead, behind := before[done:s.before.Start], before[s.before.End:next]
		left := min(termReach, len(ahead)-len(strings.TrimRight(ahead, inTerm)))
		right := min(termReach, len(behind)-len(strings.TrimLeft(behind, inTerm)))
		s = swap{Span{s.before.Start - left, s.before.End + right}, Span{s.after.Start - left, s.after.End + right}}
		if last := len(wide) - 1; last >= 0 && s.before.Start == done {
			wide[last].before.End, wide[last].after.End = s.before.End, s.after.End
		} else {
			wide = append(wide, s)
		}
		done = s.before.End
	}
	return wide
}
