package textdiff

import "strings"

// edit replaces the lines from a to aEnd of the old text with those from b to bEnd of the new.
type edit struct{ a, aEnd, b, bEnd int }

func (e edit) moved(by int) edit { return edit{e.a + by, e.aEnd + by, e.b + by, e.bEnd + by} }

// edits returns the changed lines as edits, in order, with unchanged lines between any two.
func (d Diff) edits() (all []edit) {
	skip := func(changed []bool, i int) int {
		for i < len(changed) && changed[i] {
			i++
		}
		return i
	}
	for a, b := 0, 0; a <= len(d.before.lines); a, b = a+1, b+1 {
		e := edit{a, skip(d.before.changed, a), b, skip(d.after.changed, b)}
		if e.aEnd > a || e.bEnd > b {
			all = append(all, e)
		}
		a, b = e.aEnd, e.bEnd
	}
	return d.tidy(all)
}

// tidy places the edits that could stand elsewhere. A new function that ends as the one above it does is
// as truly added with that end at its top, but is harder to read. One that can reach a neighbour joins it.
func (d Diff) tidy(all []edit) (placed []edit) {
	for i := range all {
		above, below := 0, len(d.before.lines) // where the unchanged lines around it end
		if len(placed) > 0 {
			above = placed[len(placed)-1].aEnd
		}
		if i+1 < len(all) {
			below = all[i+1].a
		}
		e, b := all[i], d.blockOf(all[i])
		switch up, down := b.room(-1, e.a-above), b.room(1, below-e.aEnd); {
		case len(placed) > 0 && e.a-up == above:
			last := &placed[len(placed)-1]
			last.aEnd, last.bEnd = e.aEnd-up, e.bEnd-up
		case i+1 < len(all) && e.aEnd+down == below:
			all[i+1].a, all[i+1].b = e.a+down, e.b+down
		default:
			placed = append(placed, e.moved(b.bestMove(-up, down)))
		}
	}
	return placed
}

// block is the lines of one text that an edit adds or removes. The zero value can't move.
type block struct {
	lines    []string // of the whole text
	from, to int
}

// blockOf returns a block unless e both adds and removes.
func (d Diff) blockOf(e edit) block {
	switch {
	case e.a == e.aEnd:
		return block{d.after.lines, e.b, e.bEnd}
	case e.b == e.bEnd:
		return block{d.before.lines, e.a, e.aEnd}
	}
	return block{}
}

// room returns by how many lines, up to most, the block can move in a direction and leave the same text without it.
func (b block) room(direction, most int) (n int) {
	for at := min(direction, 0); b.lines != nil && n < most && b.lines[b.from+at] == b.lines[b.to+at]; at += direction {
		n++
	}
	return n
}

// bestMove returns the move in a range that gives the block the best edges, and of equal ones the lowest.
func (b block) bestMove(least, most int) int {
	cost := func(move int) int { return edgeCost(b.lines, b.from+move) + edgeCost(b.lines, b.to+move) }
	best := most
	for move := most - 1; move >= least; move-- {
		if cost(move) < cost(best) {
			best = move
		}
	}
	return best
}

// edgeCost rates an edge above line i. Paragraphs are best kept whole, and then whatever is nested.
func edgeCost(lines []string, i int) int {
	if i == 0 || i == len(lines) {
		return -1
	}
	upper, upperBlank := depth(lines[i-1])
	lower, lowerBlank := depth(lines[i])
	switch {
	case upperBlank:
		return lower
	case lowerBlank:
		return 1 + upper
	}
	return 16 + upper + 2*lower
}

// depth returns how far a line is indented, with a tab as four spaces.
func depth(line string) (columns int, blank bool) {
	line = line[:min(len(line), 128)]
	text := strings.TrimLeft(line, " \t")
	margin := line[:len(line)-len(text)]
	if strings.Trim(text, "\r\n") == "" {
		return 0, true
	}
	return len(margin) + 3*strings.Count(margin, "\t"), false
}
