package pages

import (
	"cmp"

	"github.com/samber/lo"

	"humangate/gate"
)

// listing is files in the order in which a page shows them. A form names the
// ticked files by their indexes in it: browsers would alter some paths, and an
// area of thousands of files is then one range.
type listing struct {
	files []gate.File
	areas []area
}

// area is consecutive files of a listing, under one heading.
type area struct {
	Name        string
	Counted     bool
	First, Last int
}

func (a area) Size() int { return a.Last - a.First + 1 }

func (l *listing) add(name string, counted bool, files []gate.File) {
	if len(files) > 0 {
		l.areas = append(l.areas, area{name, counted, len(l.files), len(l.files) + len(files) - 1})
		l.files = append(l.files, files...)
	}
}

// inOrder lists the counted files by area, as the card does, and then the others.
func inOrder(c gate.Change) (l listing) {
	for _, a := range c.Areas() {
		l.add(cmp.Or(a.Folder, "/").String(), true, a.Files)
	}
	var others []gate.File
	for _, f := range c.Files {
		if !f.Counted() {
			others = append(others, f)
		}
	}
	// The hashed ones first, so that the rest can come and go under one gate and shift no tick.
	hashed, rest := lo.FilterReject(others, func(f gate.File, _ int) bool { return f.Hashed })
	l.add("Merged but not counted", false, append(hashed, rest...))
	return l
}
