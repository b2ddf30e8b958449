package reading

import (
	"slices"
	"strings"
)

// What is worth a fold, in lines.
const (
	foldFrame = 6 // what a fold's title, files and context take
	hunkFrame = 4 // what an edit's header and context take, where it stands alone
	foldTitle = 2 // what a fold must save beyond its own lines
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
	idle    bool     // it was chosen, and was not worth a fold
	saves   int      // what folding it saves, in half lines
	lines   []*usage // each once, if it folds
	fold    *Fold

	usualTimes int // in how many places nearly all its files have it, or 0 if they vary
}

// part is the place of an edit in one file.
type part struct {
	run
	*edit
}

// draft is a file while it is planned.
type draft struct {
	*File
	usages []*usage   // of its changed lines, by index
	cuts   [][][]part // for each run, the ways to cut it into parts
	parts  []part     // those that fold
	edits  []*edit    // of its parts, each once
	own    int        // how many changed lines no fold shows
	departure
	times map[*edit]int // in how many places it has each of its edits, against any one merge base
}

// folder finds the edits that repeat.
type folder struct {
	usages map[wording]*usage
	edits  map[string]*edit
	key    []byte
}

// findFolds gives each draft the parts that fold.
func findFolds(drafts []*draft) {
	lines := 0
	for _, d := range drafts {
		lines += len(d.Lines)
	}
	// About half of a patch's lines are changed ones.
	f := folder{usages: make(map[wording]*usage, lines/2), edits: map[string]*edit{}}
	for n, d := range drafts {
		f.countLines(n, d)
	}
	for n, d := range drafts {
		for r := range runs(d.Lines) {
			d.cuts = append(d.cuts, f.offer(n, d, r))
		}
	}
	// An edit that comes to nothing may hold a smaller one that other files fold, so the runs are cut once more without it.
	choose(drafts)
	for _, e := range f.edits {
		e.idle = e.taken.files > 0 && !e.pays()
		e.taken, e.saves = spread{}, 0
	}
	choose(drafts)
	for _, d := range drafts {
		d.parts, d.cuts = slices.DeleteFunc(d.parts, func(p part) bool { return !p.pays() }), nil
	}
}

func (e *edit) pays() bool { return e.taken.files > 1 && e.saves > 2*(e.size+foldTitle) }

// choose cuts each run in one way, and adds up what each edit would save.
func choose(drafts []*draft) {
	for n, d := range drafts {
		d.parts = nil
		for _, ways := range d.cuts {
			d.parts = append(d.parts, d.cheapest(ways)...)
		}
		for _, p := range d.parts {
			p.taken.count(n)
		}
	}
	for _, d := range drafts {
		d.parts = slices.DeleteFunc(d.parts, func(p part) bool { return p.taken.files < 2 })
		d.addSavings()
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
