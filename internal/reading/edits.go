package reading

import (
	"encoding/binary"
	"slices"
	"strings"

	"humangate/gate"
)

// What is worth a fold, in lines.
const (
	longPart   = 8 // a part of a run that has so many may always fold
	fewOwn     = 4 // a shorter one may if the run has no more than so many lines that don't
	foldFrame  = 6 // what a fold's title, files and context take
	hunkFrame  = 4 // what an edit's header and context take, where it stands alone
	foldHeader = 2
)

// spread counts the files that have something. They must be counted in order.
type spread struct{ files, last int }

func (s *spread) count(file int) (isNew bool) {
	if isNew = s.files == 0 || s.last != file; isNew {
		s.files, s.last = s.files+1, file
	}
	return isNew
}

// wording is a changed line, wherever it stands.
type wording struct {
	kind       Kind
	text, note string
}

// usage is what is known of all lines with one wording.
type usage struct {
	spread
	id      uint32
	company uint64 // a hash of which files have it
	telling bool   // it has a word, and is not just brackets or space
	fold    *edit  // the most widespread fold that has it
}

// edit is removed and added lines, wherever they stand.
type edit struct {
	offered spread // the files in which it could be cut out
	taken   spread // those in which it is
	size    int
	telling bool
	saves   int // what folding it saves, in half lines
	fold    *Fold
}

// part is the place of an edit in one file.
type part struct {
	run
	*edit
}

// draft is a file while it is planned.
type draft struct {
	*File
	usages []*usage // of its changed lines, by index
	cuts   [][][]part
	parts  []part  // those that fold
	edits  []*edit // of its parts, each once
	own    int     // how many changed lines no fold shows
	departure
	folded map[*edit]int // how many lines each of them shows
}

// folder finds the edits that repeat.
type folder struct {
	usages map[wording]*usage
	edits  map[string]*edit
	key    []byte
}

// findFolds gives each draft the parts that fold.
func findFolds(drafts []*draft) {
	f := folder{usages: map[wording]*usage{}, edits: map[string]*edit{}}
	for n, d := range drafts {
		f.countLines(n, d)
	}
	for n, d := range drafts {
		for r := range runs(d.Lines) {
			d.cuts = append(d.cuts, f.offer(n, d, r))
		}
	}
	for n, d := range drafts {
		for _, ways := range d.cuts {
			d.parts = append(d.parts, d.cheapest(ways)...)
		}
		for _, p := range d.parts {
			p.taken.count(n)
		}
		d.cuts = nil
	}
	for _, d := range drafts {
		d.parts = slices.DeleteFunc(d.parts, func(p part) bool { return p.taken.files < 2 })
		d.addSavings()
	}
	for _, d := range drafts {
		d.parts = slices.DeleteFunc(d.parts, func(p part) bool { return p.saves <= 2*(p.edit.size+foldHeader) })
	}
}

func (f *folder) countLines(file int, d *draft) {
	d.usages = make([]*usage, len(d.Lines))
	for i, line := range d.Lines {
		if !line.changed() {
			continue
		}
		w := wording{kind: line.Kind, text: line.Text}
		if d.hasNote(i) {
			w.note = `\` + d.Lines[i+1].Text
		}
		u := f.usages[w]
		if u == nil {
			u = &usage{id: uint32(len(f.usages)), telling: strings.ContainsFunc(line.Text, inWord)}
			f.usages[w] = u
		}
		if u.count(file) {
			u.company = (u.company + uint64(file) + 1) * 1099511628211
		}
		d.usages[i] = u
	}
}

func (f *File) hasNote(i int) bool { return i+1 < len(f.Lines) && f.Lines[i+1].Kind == Note }

// offer returns the ways to cut a run: not at all; around the lines that no other file has;
// and wherever the files that have its lines change. The first is always the whole run.
func (f *folder) offer(file int, d *draft, r run) [][]part {
	ways := [][]part{{f.partOf(file, d, r)}}
	shared := false
	for i := range r.all {
		shared = shared || d.usages[i].files > 1 && d.usages[i].telling
	}
	if !shared || r.size() == 1 {
		return ways
	}
	steps := r.steps(d.Lines)
	for _, byCompany := range []bool{false, true} {
		if stretches := d.stretches(r, steps, byCompany); len(stretches) > 0 && stretches[0].size() < r.size() {
			parts := make([]part, len(stretches))
			for i, stretch := range stretches {
				parts[i] = f.partOf(file, d, stretch)
			}
			ways = append(ways, parts)
		}
	}
	return ways
}

// stretches returns the stretches of r whose lines other files have too. With byCompany,
// all telling lines of a stretch are in the same files.
func (d *draft) stretches(r run, steps []step, byCompany bool) (found []run) {
	var start step
	var company uint64
	end := func(at, next step) {
		if at != start {
			found = append(found, r.between(start, at))
		}
		start, company = next, 0
	}
	for s := 1; s < len(steps); s++ {
		var rarest *usage
		own := false
		for i := range r.between(steps[s-1], steps[s]).all {
			u := d.usages[i]
			if own = own || u.files < 2; u.telling && (rarest == nil || u.files < rarest.files) {
				rarest = u
			}
		}
		switch {
		case own:
			end(steps[s-1], steps[s])
		case byCompany && rarest != nil:
			if company != 0 && company != rarest.company {
				end(steps[s-1], steps[s-1])
			}
			company = rarest.company
		}
	}
	end(steps[len(steps)-1], step{})
	return found
}

func (f *folder) partOf(file int, d *draft, r run) part {
	f.key = f.key[:0]
	telling := false
	for i := range r.all {
		f.key = binary.LittleEndian.AppendUint32(f.key, d.usages[i].id)
		telling = telling || d.usages[i].telling
	}
	e := f.edits[string(f.key)]
	if e == nil {
		e = &edit{size: r.size(), telling: telling}
		f.edits[string(f.key)] = e
	}
	e.offered.count(file)
	return part{r, e}
}

// cheapest returns the parts to fold by that way to cut a run which leaves the least to read,
// if each fold's lines are shared out among its files.
func (d *draft) cheapest(ways [][]part) (best []part) {
	size := ways[0][0].edit.size
	const scale = 1 << 20 // shares are whole numbers, so that no rounding depends on the processor
	least := int64(size+hunkFrame) * scale
	for _, parts := range ways {
		parts = d.withoutCrumbs(slices.DeleteFunc(parts, func(p part) bool { return p.offered.files < 2 || !p.telling }), size)
		var cost int64
		for _, p := range parts {
			cost += int64(p.edit.size+foldFrame) * scale / int64(p.offered.files)
		}
		if own := size - sizeOf(parts); own > 0 {
			cost += int64(own+hunkFrame) * scale
		}
		if cost < least {
			best, least = parts, cost
		}
	}
	return best
}

func sizeOf(parts []part) (size int) {
	for _, p := range parts {
		size += p.edit.size
	}
	return size
}

// withoutCrumbs drops the short parts of a run whose own lines would be hard to follow without them.
func (d *draft) withoutCrumbs(parts []part, size int) []part {
	folded := sizeOf(parts)
	own, wholeFile := size-folded, d.Op == gate.Added || d.Op == gate.Deleted
	return slices.DeleteFunc(parts, func(p part) bool {
		switch {
		case p.edit.size >= longPart:
			return false
		case len(p.removed) > 0 && len(p.added) > 0:
			return own > fewOwn*folded
		case wholeFile:
			return own > min(fewOwn, p.edit.size/2)
		}
		return own > fewOwn
	})
}

// addSavings credits each edit with what folding it here saves. In a hunk that is shown
// anyway, its context stays and a stand-in takes half a line's reading.
func (d *draft) addSavings() {
	if len(d.parts) == 0 {
		return
	}
	hunkOf, own := make([]int, len(d.Lines)), []int{0}
	for i, line := range d.Lines {
		if line.Kind == Hunk {
			own = append(own, 0)
		}
		if hunkOf[i] = len(own) - 1; line.changed() {
			own[hunkOf[i]]++
		}
	}
	for _, p := range d.parts {
		own[hunkOf[p.first()]] -= p.edit.size
	}
	for _, p := range d.parts {
		if own[hunkOf[p.first()]] > 0 {
			p.saves += 2*p.edit.size - 1
		} else {
			p.saves += 2 * (p.edit.size + hunkFrame)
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
