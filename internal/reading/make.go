package reading

import (
	"cmp"
	"slices"
	"strings"

	"humangate/gate"
)

// Make plans the reading of c's files, given their unified diffs by path. To leave out
// files that have been read, leave them out of c.
func Make(c gate.Change, patches map[gate.Path]string, o Options) Plan {
	sections := arrange(c)
	drafts := make(map[gate.Path]*draft, len(c.Files))
	var foldable []*draft
	for _, s := range sections {
		for _, f := range slices.Concat(s.units...) {
			patch, given := patches[f.Path]
			d := &draft{File: &File{File: f, Missing: !given}}
			d.Header, d.Lines = Parse(patch)
			d.Shown, drafts[f.Path] = d.Lines, d
			if !o.Full && len(f.Findings) == 0 && len(d.Lines) > 0 && (f.Lines == nil || !f.Lines.InLFS()) {
				foldable = append(foldable, d)
			}
		}
	}
	findFolds(foldable)
	findDepartures(foldable)

	var plan Plan
	folds := 0
	for _, s := range sections {
		unique, repeats := s.sort(drafts)
		all := slices.Concat(unique, repeats)
		for _, d := range unique {
			plan.Items = append(plan.Items, Item{Group: s.group, File: d.File})
		}
		for _, e := range newEdits(all) {
			folds++
			e.fold.Number = folds
			plan.Items = append(plan.Items, Item{Group: s.group, Fold: e.fold})
		}
		for _, d := range repeats {
			plan.Items = append(plan.Items, Item{Group: s.group, File: d.File})
		}
		for _, d := range all {
			d.fold()
		}
	}
	for _, d := range foldable {
		d.Differs = d.describe()
	}
	return plan
}

// novelty orders the files of a group that have something of their own.
type novelty int

const (
	sharesNothing novelty = iota
	differs
	sharesSome
)

// sort parts the files that have something of their own from those that folds cover whole.
// A source and its tests stay together, at the place of the most novel.
func (s arranged) sort(drafts map[gate.Path]*draft) (unique, repeats []*draft) {
	type ranked struct {
		drafts   []*draft
		standing standing
		novelty  novelty
	}
	var units []ranked
	for _, files := range s.units {
		u := ranked{standing: max(plain, standingOf(files[0])), novelty: sharesSome}
		for _, f := range files {
			d := drafts[f.Path]
			switch d.Repeats = d.onlyRepeats(); {
			case d.Repeats:
				repeats = append(repeats, d)
				continue
			case len(d.parts) == 0:
				u.novelty = sharesNothing
			case d.departs():
				u.novelty = min(u.novelty, differs)
			}
			u.drafts = append(u.drafts, d)
		}
		units = append(units, u)
	}
	slices.SortStableFunc(units, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(a.standing, b.standing), cmp.Compare(a.novelty, b.novelty))
	})
	for _, u := range units {
		unique = append(unique, u.drafts...)
	}
	return unique, repeats
}

// onlyRepeats reports whether there is nothing to see of the file but its folds.
func (d *draft) onlyRepeats() bool {
	telling := func(line string) bool {
		return !slices.ContainsFunc(plainHeaders, func(start string) bool { return strings.HasPrefix(line, start) })
	}
	return len(d.parts) > 0 && d.own == 0 && !d.departs() && d.From == "" && len(d.Rows) <= 1 &&
		len(d.cautions()) == 0 && !slices.ContainsFunc(d.Header, telling)
}

// plainHeaders start the lines of git's header that say no more than a file's path and operation do.
var plainHeaders = []string{"diff --git ", "index ", "--- ", "+++ ", "new file mode 100644", "deleted file mode 100"}

// cautions returns the file's marks, but for those that its place in the order stands for.
func (f *File) cautions() []string {
	if len(f.Rows) == 0 {
		return f.Warnings()
	}
	bare := f.File
	bare.Class, bare.Routine, bare.Light, bare.Findings = gate.Ordinary, "", false, nil
	return bare.Marks()
}

// newEdits gives a fold to each edit of drafts that has none yet, and returns those, the most widespread first.
func newEdits(drafts []*draft) (edits []*edit) {
	for _, d := range drafts {
		for _, p := range d.parts {
			if p.fold == nil {
				p.fold = &Fold{}
				edits = append(edits, p.edit)
			}
		}
	}
	slices.SortStableFunc(edits, widerFirst)
	return edits
}

func widerFirst(a, b *edit) int { return cmp.Compare(b.taken.files, a.taken.files) }
