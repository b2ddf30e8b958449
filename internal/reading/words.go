package reading

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Words returns, for each of lines, the words in which it differs from the line that it
// replaces or is replaced by. A line that has no such partner, or shares little with it, has none.
func Words(lines []Line) [][]Span {
	spans := make([][]Span, len(lines))
	for r := range runs(lines) {
		for before, after := range r.pairs(lines) {
			spans[before], spans[after] = changedWords(lines[before].Text, lines[after].Text)
		}
	}
	return spans
}

// pairs yields each removed line of r that is replaced, and the line that replaces it.
func (r run) pairs(lines []Line) iter.Seq2[int, int] {
	return func(yield func(before, after int) bool) {
		if len(r.removed) == 0 || len(r.added) == 0 {
			return
		}
		steps := r.steps(lines)
		for s := 1; s < len(steps); s++ {
			if pair := r.between(steps[s-1], steps[s]); pair.size() == 2 && !yield(pair.first(), pair.last()) {
				return
			}
		}
	}
}

// longestCompared is the most bytes that a line may have between its first and its last change, for the
// words there to be compared. Past it, all of them are marked.
const longestCompared = 32 << 10

// A swap is words of a line, and those that take their place. Either may be none.
type swap struct{ before, after Span }

// swaps returns all in which two lines differ, in order. What lies between the swaps is the same in both.
func swaps(before, after string) (found []swap) {
	start, end := commonEnds(before, after)
	a, b := before[start:len(before)-end], after[start:len(after)-end]
	wordsA, wordsB := []string{a}, []string{b}
	if max(len(a), len(b)) <= longestCompared {
		wordsA, wordsB = slices.Collect(tokens(a)), slices.Collect(tokens(b))
	}
	atA, atB := offsets(start, wordsA), offsets(start, wordsB)
	for _, d := range lcs.DiffLines(wordsA, wordsB) {
		found = append(found, swap{Span{atA[d.Start], atA[d.End]}, Span{atB[d.ReplStart], atB[d.ReplEnd]}})
	}
	return found
}

func changedWords(before, after string) (removed, added []Span) {
	for _, s := range swaps(before, after) {
		removed, added = join(removed, s.before), join(added, s.after)
	}
	// A quarter of the shorter line must be left.
	kept, shorter := visibleBytes(before), min(visibleBytes(before), visibleBytes(after))
	for _, s := range removed {
		kept -= visibleBytes(before[s.Start:s.End])
	}
	if 4*kept < shorter {
		return nil, nil
	}
	return removed, added
}

// commonEnds returns how many bytes at the start and at the end of two lines are the same, in whole words.
func commonEnds(a, b string) (start, end int) {
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for start > 0 && !endsToken(a[start-1]) {
		start--
	}
	for end < min(len(a), len(b))-start && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	for end > 0 && !endsToken(a[len(a)-end]) {
		end--
	}
	return start, end
}

// endsToken reports whether no word or character can reach across the byte c.
func endsToken(c byte) bool { return c < utf8.RuneSelf && !inWord(rune(c)) }

// offsets returns where each of words starts, and where the last ends.
func offsets(start int, words []string) []int {
	at := append(make([]int, 0, len(words)+1), start)
	for _, word := range words {
		start += len(word)
		at = append(at, start)
	}
	return at
}

// join adds next to spans, as one with the last if only one byte lies between them.
func join(spans []Span, next Span) []Span {
	switch last := len(spans) - 1; {
	case next.Start == next.End:
		return spans
	case last >= 0 && next.Start-spans[last].End <= 1:
		spans[last].End = next.End
		return spans
	}
	return append(spans, next)
}

func visibleBytes(s string) int { return len(s) - strings.Count(s, " ") - strings.Count(s, "\t") }
