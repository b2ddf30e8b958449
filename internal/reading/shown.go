package reading

import (
	"fmt"
	"slices"
)

// contextLines is how many unchanged lines are kept on each side of an edit.
const contextLines = 3

// starts returns for each line the numbers that the next lines of the two versions have there, and one more for the end.
func starts(lines []Line) []Place {
	places := make([]Place, len(lines)+1)
	for i, line := range lines {
		at := places[i]
		switch line.Kind {
		case Hunk:
			at.Old, at.New = hunkNumbers(line.Text)
		case Same:
			at.Old, at.New = at.Old+1, at.New+1
		case Removed:
			at.Old++
		case Added:
			at.New++
		}
		places[i+1] = at
	}
	return places
}

// fold enters the draft's parts into their folds, which have their numbers, and takes them out of Shown.
func (d *draft) fold() {
	if len(d.parts) == 0 {
		return
	}
	at := starts(d.Lines)
	for _, p := range d.parts {
		for i := range p.all {
			if d.Lines[i].Fold = p.fold.Number; d.hasNote(i) {
				d.Lines[i+1].Fold = p.fold.Number
			}
		}
		place := at[p.first()]
		if len(p.added) > 0 {
			place.New = at[p.added[0]].New
		}
		place.Path = d.Path
		if p.fold.Places = append(p.fold.Places, place); p.fold.Lines == nil {
			p.fold.Lines = d.excerpt(p.run)
		}
	}
	for _, e := range d.edits {
		d.Folds = append(d.Folds, e.fold.Number)
	}
	slices.Sort(d.Folds)
	d.Shown = d.ownHunks(at)
}

// excerpt returns the lines of r, with the unchanged lines that touch them.
func (d *draft) excerpt(r run) []Line {
	from, to := r.first(), r.last()+1
	if d.hasNote(to - 1) {
		to++
	}
	start, end := from, to
	for start > max(0, from-contextLines) && d.Lines[start-1].Kind == Same {
		start--
	}
	for end < min(len(d.Lines), to+contextLines) && d.Lines[end].Kind == Same {
		end++
	}
	return slices.Concat(d.Lines[start:from], d.linesOf(r), d.Lines[to:end])
}

// linesOf returns the lines of r, with git's notes on them.
func (f *File) linesOf(r run) (lines []Line) {
	for i := range r.all {
		if lines = append(lines, f.Lines[i]); f.hasNote(i) {
			lines = append(lines, f.Lines[i+1])
		}
	}
	return lines
}

// ownRuns returns what is shown of each run, by the index of its first line. A stand-in has
// the removed and added lines that come before its part above it, and the others below it.
func (d *draft) ownRuns() map[int][]Line {
	shown, parts := map[int][]Line{}, d.parts
	for r := range runs(d.Lines) {
		var lines []Line
		var done step
		for ; len(parts) > 0 && parts[0].first() <= r.last(); parts = parts[1:] {
			p := parts[0]
			first := d.Lines[p.first()]
			standIn := Line{Kind: Folded, Old: first.Old, Fold: first.Fold, Base: first.Base}
			if len(p.added) > 0 {
				standIn.New = d.Lines[p.added[0]].New
			}
			lines, done = append(append(lines, d.linesOf(r.between(done, p.start))...), standIn), p.end()
		}
		shown[r.first()] = append(lines, d.linesOf(r.between(done, r.end()))...)
	}
	return shown
}

// ownHunks returns the file's own edits with their context, in hunks that are cut to fit.
func (d *draft) ownHunks(at []Place) (shown []Line) {
	if d.own == 0 {
		return nil
	}
	ownRuns := d.ownRuns()
	keep := make([]bool, len(d.Lines))
	reach := func(i int, left *int) {
		switch line := d.Lines[i]; {
		case line.Kind == Hunk:
			*left = 0
		case line.changed() && line.Fold == 0:
			keep[i], *left = true, contextLines
		case *left > 0:
			if keep[i] = true; line.Kind == Same {
				*left--
			}
		}
	}
	var down, up int
	for i := range d.Lines {
		reach(i, &down)
		reach(len(d.Lines)-1-i, &up)
	}
	for from := 0; from < len(keep); from++ {
		if !keep[from] {
			continue
		}
		to := from
		for to < len(keep) && (keep[to] || d.Lines[to].Kind == Note) {
			to++
		}
		shown = append(shown, d.hunkHeader(at, from, to))
		for i := from; i < to; i++ {
			if shown = append(shown, ownRuns[i]...); d.Lines[i].Kind == Same {
				if shown = append(shown, d.Lines[i]); d.hasNote(i) {
					shown = append(shown, d.Lines[i+1])
				}
			}
		}
		from = to
	}
	return shown
}

// hunkHeader heads the lines from one index up to another. A hunk that is whole keeps git's header.
func (d *draft) hunkHeader(at []Place, from, to int) Line {
	var title string
	if from > 0 && d.Lines[from-1].Kind == Hunk {
		if to == len(d.Lines) || d.Lines[to].Kind == Hunk {
			return d.Lines[from-1]
		}
		title = hunkTitle(d.Lines[from-1].Text)
	}
	first, end := at[from], at[to]
	return Line{Kind: Hunk, Base: d.Lines[from].Base, Text: fmt.Sprintf("@@ -%d,%d +%d,%d @@%s", first.Old, end.Old-first.Old, first.New, end.New-first.New, title)}
}
