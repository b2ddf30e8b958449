package pages

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"humangate/gate"
)

// listing is a change's files by area. Forms and links name files by their indexes
// in it: browsers would alter some paths, and an area of thousands of files is then one
// range. Unlike the order of reading, it depends on no file's content and no read mark.
type listing struct {
	files []gate.File
	areas []area
}

// area is consecutive files of a listing, which can be ticked together.
type area struct {
	Name        string
	Folder      bool // the name is a path
	InQuestion  bool // its files are counted, or have findings
	First, Last int
}

func (a area) Size() int { return a.Last - a.First + 1 }

func (l *listing) add(a area, files []gate.File) {
	if len(files) > 0 {
		a.First, a.Last = len(l.files), len(l.files)+len(files)-1
		l.areas, l.files = append(l.areas, a), append(l.files, files...)
	}
}

// inOrder lists the files with findings, the other counted ones by area, and then the rest.
func inOrder(c gate.Change) (l listing) {
	found, others := lo.FilterReject(c.Files, func(f gate.File, _ int) bool { return len(f.Findings) > 0 })
	l.add(area{Name: "with findings", InQuestion: true}, gate.Change{Files: found}.InOrder())
	for _, a := range (gate.Change{Files: others}).Areas() {
		l.add(area{Name: cmp.Or(a.Folder, "/").String(), Folder: true, InQuestion: true}, a.Files)
	}
	others = slices.DeleteFunc(others, gate.File.Counted)
	// The hashed ones first, so that the rest can come and go under one gate and shift no tick.
	hashed, rest := lo.FilterReject(others, func(f gate.File, _ int) bool { return f.Hashed })
	l.add(area{Name: "not counted"}, append(hashed, rest...))
	return l
}
