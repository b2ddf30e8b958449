// Package textdiff compares two texts by line, as git diff does with its defaults.
//
// Verdicts rest on the numbers of added and removed lines, so those are always
// git's. git finds the fewest edits among the lines that it doesn't set aside, until
// the search grows costly and it begins to guess. This package sets the same lines
// aside, and gives no answer well before that. Among equally short diffs it may pick another.
package textdiff

import (
	"math/bits"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	maxLines = 50_000 // in either text

	// maxEdits is for lines that both texts have. Package lcs stops looking for
	// the fewest at 100, and git at 512.
	maxEdits = 96
)

// Diff is how two texts differ.
type Diff struct {
	Added, Removed int

	before, after side
}

// side is one of the texts.
type side struct {
	lines   []string // each with its newline, if it has one
	changed []bool   // by line
}

func newSide(text string) side {
	lines := make([]string, 0, strings.Count(text, "\n")+1)
	for line := range strings.Lines(text) {
		lines = append(lines, line)
	}
	return side{lines, make([]bool, len(lines))}
}

// Compare returns the diff, or false if only git can tell.
func Compare(before, after string) (Diff, bool) {
	if max(strings.Count(before, "\n"), strings.Count(after, "\n")) > maxLines {
		return Diff{}, false
	}
	a, b := newSide(before), newSide(after)
	start, end, most := 0, 0, min(len(a.lines), len(b.lines))
	for start < most && a.lines[start] == b.lines[start] {
		start++
	}
	for start+end < most && a.lines[len(a.lines)-1-end] == b.lines[len(b.lines)-1-end] {
		end++
	}
	if start+end == most { // one block comes or goes
		a.mark(start, len(a.lines)-end)
		b.mark(start, len(b.lines)-end)
	} else if !align(a, b, start, end) {
		return Diff{}, false
	}
	return Diff{b.count(), a.count(), a, b}, true
}

func (s side) mark(from, to int) {
	for i := from; i < to; i++ {
		s.changed[i] = true
	}
}

func (s side) count() (n int) {
	for _, changed := range s.changed {
		if changed {
			n++
		}
	}
	return n
}

// align marks the changed lines of texts whose first start and last end lines are the same.
func align(a, b side, start, end int) bool {
	aMatches, bMatches := countMatches(a.lines, b.lines, start, end)
	aLines, aAt := a.candidates(start, aMatches)
	bLines, bAt := b.candidates(start, bMatches)
	if max(len(aAt)-len(bAt), len(bAt)-len(aAt)) > maxEdits {
		return false
	}
	edits := 0
	for _, d := range lcs.DiffLines(aLines, bLines) {
		edits += d.End - d.Start + d.ReplEnd - d.ReplStart
		for _, i := range aAt[d.Start:d.End] {
			a.changed[i] = true
		}
		for _, i := range bAt[d.ReplStart:d.ReplEnd] {
			b.changed[i] = true
		}
	}
	return edits <= maxEdits
}

// countMatches returns, for each line between the common ends of a and of b, how often the other text has it.
func countMatches(a, b []string, start, end int) (ofA, ofB []int) {
	middles := [2][]string{a[start : len(a)-end], b[start : len(b)-end]}
	most := len(middles[0]) + len(middles[1])
	numbers, times := make(map[string]int, most/2), make([][2]int, most) // by a line's number, in a and in b
	var matches [2][]int                                                 // at first, each line's number
	for text, middle := range middles {
		matches[text] = make([]int, len(middle))
		for i, line := range middle {
			n, seen := numbers[line]
			if !seen {
				n = len(numbers)
				numbers[line] = n
			}
			matches[text][i] = n
			times[n][text]++
		}
	}
	for _, common := range [][]string{a[:start], a[len(a)-end:]} {
		for _, line := range common {
			if n, seen := numbers[line]; seen {
				times[n][0]++
				times[n][1]++
			}
		}
	}
	for text, lines := range matches {
		for i, n := range lines {
			lines[i] = times[n][1-text]
		}
	}
	return matches[0], matches[1]
}

// candidates returns the lines from start on that git would try to match, with their
// indexes, and marks the rest as changed. Those are the lines that the other text lacks,
// and very common ones among them, such as an empty line within a new function.
func (s side) candidates(start int, matches []int) (lines []string, at []int) {
	middle := s.lines[start : start+len(matches)]
	// Common is git's rough square root of the number of lines, a power of two.
	common := 1 << ((bits.Len(uint(len(s.lines))) + 1) / 2)
	lines, at = make([]string, 0, len(middle)), make([]int, 0, len(middle))
	for i, line := range middle {
		if matches[i] == 0 || matches[i] >= common && isStray(matches, i, common) {
			s.changed[start+i] = true
		} else {
			lines, at = append(lines, line), append(at, start+i)
		}
	}
	return lines, at
}

// isStray reports whether the common line i has unmatched lines on both sides,
// which outnumber the common ones near it by more than three to one.
func isStray(matches []int, i, common int) bool {
	const reach = 100
	unmatched, commons := 0, 2 // git counts line i on each side
	for _, step := range []int{-1, 1} {
		found := unmatched
		for n, j := 0, i+step; n < reach && j >= 0 && j < len(matches); n, j = n+1, j+step {
			if matches[j] == 0 {
				unmatched++
			} else if matches[j] >= common {
				commons++
			} else {
				break
			}
		}
		if unmatched == found {
			return false
		}
	}
	return unmatched > 3*commons
}
