package textdiff

import "cmp"

// run is the changed lines between two unchanged ones, and may be empty. Both
// texts have the same unchanged lines, so their runs go in pairs.
type run struct {
	side
	start, end int
}

func (s side) firstRun() *run {
	r := &run{side: s}
	r.grow()
	return r
}

func (r *run) empty() bool { return r.start == r.end }

// grow takes in the changed lines that r touches.
func (r *run) grow() {
	for r.start > 0 && r.changed[r.start-1] {
		r.start--
	}
	for r.end < len(r.changed) && r.changed[r.end] {
		r.end++
	}
}

func (r *run) next() bool {
	if r.end == len(r.lines) {
		return false
	}
	r.start, r.end = r.end+1, r.end+1
	r.grow()
	return true
}

func (r *run) previous() {
	r.start, r.end = r.start-1, r.start-1
	r.grow()
}

// up moves r by a line if the diff stays true, and keeps twin its pair.
func (r *run) up(twin *run) bool {
	if r.start == 0 || r.lines[r.start-1] != r.lines[r.end-1] {
		return false
	}
	r.start, r.end = r.start-1, r.end-1
	r.changed[r.start], r.changed[r.end] = true, false
	r.grow()
	twin.previous()
	return true
}

// down is the reverse of up.
func (r *run) down(twin *run) bool {
	if r.end == len(r.lines) || r.lines[r.start] != r.lines[r.end] {
		return false
	}
	r.changed[r.start], r.changed[r.end] = false, true
	r.start, r.end = r.start+1, r.end+1
	r.grow()
	return twin.next()
}

// slide moves each run of s that could stand in several places to where it reads best.
func (s side) slide(other side) {
	r, twin := s.firstRun(), other.firstRun()
	for more := true; more; more = r.next() && twin.next() {
		if !r.empty() {
			r.settle(twin)
		}
	}
}

// settle joins r with the runs that it can reach. It then puts it opposite a
// change in the other text, or failing that between whole blocks.
func (r *run) settle(twin *run) {
	highest, opposite := 0, 0 // as values of r.end
	for size := 0; size != r.end-r.start; {
		size = r.end - r.start
		for moved := true; moved; {
			moved = r.up(twin)
		}
		highest, opposite = r.end, 0
		for moved := true; moved; moved = r.down(twin) {
			if !twin.empty() {
				opposite = r.end
			}
		}
	}
	if highest == r.end {
		return
	}
	if opposite == 0 {
		opposite = r.bestEnd(highest)
	}
	for r.end > opposite {
		r.up(twin)
	}
}

// bestEnd returns the end, from highest to r's own, at which r's edges cut the text best.
func (r *run) bestEnd(highest int) (best int) {
	const reach, indentWeight = 100, 60
	var bestIndent, bestPenalty int
	size := r.end - r.start
	for end := max(highest, r.end-size-1, r.end-reach); end <= r.end; end++ {
		topIndent, topPenalty := r.cutAbove(end - size)
		indent, penalty := r.cutAbove(end)
		indent, penalty = indent+topIndent, penalty+topPenalty
		if best == 0 || indentWeight*cmp.Compare(indent, bestIndent)+penalty <= bestPenalty {
			best, bestIndent, bestPenalty = end, indent, penalty
		}
	}
	return best
}

// noIndent is that of a blank line, and of what lies beyond the text.
const noIndent = -1

// cutAbove rates an edge above line i: the indent there, and a penalty. Less is
// better for both. The weights are those of git's indent heuristic, so that people see what they are used to.
func (s side) cutAbove(i int) (indent, penalty int) {
	blanks, above := s.skipBlanks(i-1, -1)
	blanksBelow, below := s.skipBlanks(i+1, 1)
	if i == 0 {
		penalty++
	}
	if indent = noIndent; i < len(s.lines) {
		indent = indentOf(s.lines[i])
	} else {
		penalty += 21
	}
	if indent == noIndent {
		indent, blanks, penalty = below, blanks+1+blanksBelow, penalty+6*(1+blanksBelow)
	}
	penalty -= 30 * blanks
	var bare, spaced int // without blank lines at the edge, and with them
	switch {
	case indent == noIndent, above == noIndent, indent == above:
	case indent > above: // a block's first line
		bare, spaced = -4, 10
	case below > indent: // one such as "else"
		bare, spaced = 24, 17
	default: // a block's end
		bare, spaced = 23, 17
	}
	if blanks > 0 {
		return indent, penalty + spaced
	}
	return indent, penalty + bare
}

// skipBlanks counts the blank lines from i on, and returns the indent of the line after them.
func (s side) skipBlanks(i, step int) (blanks, indent int) {
	const reach = 20
	for ; i >= 0 && i < len(s.lines); i += step {
		if indent = indentOf(s.lines[i]); indent != noIndent {
			return blanks, indent
		}
		if blanks++; blanks == reach {
			return blanks, 0
		}
	}
	return blanks, noIndent
}

func indentOf(line string) (columns int) {
	const most, tab = 200, 8
	for i := range min(len(line), most) {
		switch line[i] {
		case ' ':
			columns++
		case '\t':
			columns += tab - columns%tab
		case '\r', '\n':
		default:
			return min(columns, most)
		}
	}
	if len(line) > most {
		return most
	}
	return noIndent
}
