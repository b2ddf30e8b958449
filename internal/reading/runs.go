package reading

import (
	"iter"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A run is removed and added lines with no context between them, as indexes into a diff's lines.
type run struct {
	removed, added []int
	start          step // where it starts in the run that it was cut from
}

func (r run) size() int { return len(r.removed) + len(r.added) }

// all yields the removed lines, and then the added ones.
func (r run) all(yield func(int) bool) {
	for _, side := range [][]int{r.removed, r.added} {
		for _, i := range side {
			if !yield(i) {
				return
			}
		}
	}
}

func (l Line) changed() bool { return l.Kind == Added || l.Kind == Removed }

// runs yields the runs of lines. Notes don't end one.
func runs(lines []Line) iter.Seq[run] {
	return func(yield func(run) bool) {
		var r run
		for i, line := range lines {
			ends := line.Kind == Removed && len(r.added) > 0 || !line.changed() && line.Kind != Note
			if ends && r.size() > 0 {
				if !yield(r) {
					return
				}
				r = run{}
			}
			if line.Kind == Removed {
				r.removed = append(r.removed, i)
			}
			if line.Kind == Added {
				r.added = append(r.added, i)
			}
		}
		if r.size() > 0 {
			yield(r)
		}
	}
}

// A step is a point in a run: so many of its removed lines, and so many of its added ones, lie before it.
type step struct{ removed, added int }

func (r run) between(from, to step) run {
	return run{r.removed[from.removed:to.removed], r.added[from.added:to.added], from}
}

func (r run) end() step { return step{r.start.removed + len(r.removed), r.start.added + len(r.added)} }

// lookAhead is how many lines are tried as the partner of one.
const lookAhead = 32

// steps walks through r from its start to its end. Each step passes a removed line, an added
// line, or a line together with the one that replaces it.
func (r run) steps(lines []Line) []step {
	short, long, at := r.removed, r.added, func(s, l int) step { return step{s, l} }
	if len(short) > len(long) {
		short, long, at = long, short, func(s, l int) step { return step{l, s} }
	}
	var sketches []sketch
	if len(short) > 0 && len(short) < len(long) {
		for _, i := range long {
			sketches = append(sketches, sketchOf(lines[i].Text))
		}
	}
	steps, l := append(make([]step, 0, r.size()+1), step{}), 0
	for s, i := range short {
		skip, found := 0, true
		if spare := len(long) - l - (len(short) - s); spare > 0 {
			skip, found = sketchOf(lines[i].Text).closest(sketches[l : l+1+min(spare, lookAhead)])
		}
		for range skip {
			l++
			steps = append(steps, at(s, l))
		}
		if found {
			l++
		}
		steps = append(steps, at(s+1, l))
	}
	for l < len(long) {
		l++
		steps = append(steps, at(len(short), l))
	}
	return steps
}

// A sketch has a bit for each word of a line, so that comparing two lines costs the same however long they are.
type sketch [4]uint64

func sketchOf(text string) (s sketch) {
	for word := range tokens(text) {
		if strings.TrimSpace(word) == "" {
			continue
		}
		var hash uint32
		for i := range len(word) {
			hash = (hash + uint32(word[i])) * 2654435761
		}
		s[hash>>30] |= 1 << (hash >> 24 & 63)
	}
	return s
}

// closest returns the first of others that is most like s, if any shares over a third of the words.
func (s sketch) closest(others []sketch) (index int, found bool) {
	bestShared, bestAll := 1, 3
	for i, other := range others {
		shared, all := 0, 0
		for w := range s {
			shared += bits.OnesCount64(s[w] & other[w])
			all += bits.OnesCount64(s[w] | other[w])
		}
		if shared*bestAll > bestShared*all {
			index, found, bestShared, bestAll = i, true, shared, all
		}
	}
	return index, found
}

func inWord(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
}

// tokens cuts text into words, stretches of spaces and tabs, and single other characters.
func tokens(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			first, size := utf8.DecodeRuneInString(rest)
			if inWord(first) {
				size = len(rest) - len(strings.TrimLeftFunc(rest, inWord))
			} else if first == ' ' || first == '\t' {
				size = len(rest) - len(strings.TrimLeft(rest, " \t"))
			}
			if !yield(rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

func (r run) first() int {
	if len(r.removed) > 0 {
		return r.removed[0]
	}
	return r.added[0]
}

func (r run) last() int {
	if len(r.added) > 0 {
		return r.added[len(r.added)-1]
	}
	return r.removed[len(r.removed)-1]
}
