package code

import (
	"math"
	"slices"

	"humangate/internal/reading"
)

// Range is some lines of a file's whole diff against one merge base: the diff that has every
// line of both versions. They are given by their offsets in it, from From up to To.
//
// Line numbers would not do. A gap can hold folded edits, whose removed lines have no number in
// the new version, and whose added lines have none in the old.
type Range struct{ Base, From, To int }

// toTheEnd is the To of a range that reaches the end of a file, which a patch doesn't always tell.
const toTheEnd = math.MaxInt32

// gitContext is how many unchanged lines git puts around an edit, if the file has them.
const gitContext = 3

// outline says where the lines of a file's patch are in its whole diffs, by merge base.
type outline map[int]*layout

type layout struct {
	offsets map[numbers]int
	edits   []int // the offsets of the added and removed lines, in order
	end     int   // the number of lines in the whole diff, or toTheEnd
}

type numbers struct{ old, new int }

func outlineOf(patch []reading.Line) outline {
	o := outline{}
	added, removed, unchanged := 0, 0, 0
	for _, l := range patch {
		if o[l.Base] == nil {
			o[l.Base], added, removed = &layout{offsets: map[numbers]int{}}, 0, 0
		}
		if !inFile(l) {
			continue
		}
		at, offset := o[l.Base], l.New-1+removed
		switch l.Kind {
		case reading.Removed:
			offset = l.Old - 1 + added
			at.edits, removed, unchanged = append(at.edits, offset), removed+1, 0
		case reading.Added:
			at.edits, added, unchanged = append(at.edits, offset), added+1, 0
		default:
			unchanged++
		}
		at.offsets[numbers{l.Old, l.New}] = offset
		if at.end = offset + 1; unchanged >= gitContext {
			at.end = toTheEnd
		}
	}
	return o
}

// offset returns where l is in the whole diff, if it is a line of the file that the patch has.
func (o outline) offset(l reading.Line) (offset int, ok bool) {
	if inFile(l) && o[l.Base] != nil {
		offset, ok = o[l.Base].offsets[numbers{l.Old, l.New}]
	}
	return offset, ok
}

// gap is lines that are left out.
type gap struct {
	Range
	edits int  // how many of them are added or removed
	last  bool // no line of the file is drawn below them
}

func (o outline) gap(r Range, last bool) gap {
	first, _ := slices.BinarySearch(o[r.Base].edits, r.From)
	end, _ := slices.BinarySearch(o[r.Base].edits, r.To)
	return gap{r, end - first, last}
}

// gaps is the gaps around some lines, by the index of the line that each is drawn next to.
type gaps struct{ above, below map[int]gap }

// gapsAround finds what lines leave out. Within a hunk that is only folded edits, which have a link of their own.
func (o outline) gapsAround(lines []reading.Line) gaps {
	found := gaps{map[int]gap{}, map[int]gap{}}
	next, header := 0, 0 // the offset below the last line, and the index of the first row of a hunk that has had no line yet
	for i, l := range lines {
		if l.Kind == reading.Hunk {
			header = i
		}
		if offset, ok := o.offset(l); ok {
			if header >= 0 && offset > next {
				found.above[header] = o.gap(Range{l.Base, next, offset}, false)
			}
			next, header = offset+1, -1
		}
		if i+1 == len(lines) || lines[i+1].Base != l.Base {
			if at := o[l.Base]; at != nil && next < at.end {
				found.below[i] = o.gap(Range{l.Base, next, at.end}, true)
			}
			next, header = 0, i+1
		}
	}
	return found
}
