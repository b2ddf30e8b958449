package gate

import "slices"

// rank orders files by how much they need a look.
type rank int

const (
	rankFinding rank = iota
	rankProtected
	rankDeleted
	rankOrdinary
	rankRoutine // or light
)

func (f File) rank() rank {
	switch {
	case len(f.Findings) > 0:
		return rankFinding
	case f.StillProtected():
		return rankProtected
	case f.Routine != "" || f.Light:
		return rankRoutine
	case f.Op == Deleted:
		return rankDeleted
	}
	return rankOrdinary
}

// InOrder returns every file in the order in which to read their diffs: those with findings,
// counted or not and in the order of [Change.Findings], the other counted ones by area, and then the rest.
func (c Change) InOrder() []File {
	var files []File
	var rest Change
	for _, f := range c.Files {
		if len(f.Findings) > 0 {
			files = append(files, f)
		} else {
			rest.Files = append(rest.Files, f)
		}
	}
	first := func(f File) Finding { return slices.MinFunc(f.Findings, compareGuards) }
	slices.SortStableFunc(files, func(a, b File) int { return compareGuards(first(a), first(b)) })
	for _, area := range rest.Areas() {
		files = append(files, area.Files...)
	}
	return append(files, slices.DeleteFunc(rest.Files, File.Counted)...)
}
