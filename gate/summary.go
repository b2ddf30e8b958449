package gate

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Arithmetic explains the count in one sentence, with the two exemptions apart,
// and then the [Change.Weighing] if there is one.
func (c Change) Arithmetic() string {
	if weighing := c.Weighing(); weighing != "" {
		return c.counting() + ". " + weighing
	}
	return c.counting()
}

func (c Change) counting() string {
	n := c.Counts()
	var exempt []string
	if n.Scratch > 0 {
		exempt = append(exempt, number(n.Scratch)+" "+c.scratchPlace())
	}
	if n.Generated > 0 {
		exempt = append(exempt, number(n.Generated)+" generated")
	}
	text := number(n.Changed) + " changed: " + number(n.Counted) + " counted"
	if len(exempt) == 0 {
		return text
	}
	return text + "; " + strings.Join(exempt, " and ") + agree(n.Scratch+n.Generated, " is", " are") + " in the change but not counted"
}

// scratchPlace names the scratch files' folder, if they share one.
func (c Change) scratchPlace() string {
	folders := map[Path]bool{}
	var folder Path
	for _, f := range c.Files {
		if f.Class == Scratch {
			folder = folderOf(f.Path, 1)
			folders[folder] = true
		}
	}
	if len(folders) > 1 || folder == "" {
		return "scratch"
	}
	return "under " + codePath(folder)
}

// folderOf returns up to depth leading folders of p, with a closing slash.
func folderOf(p Path, depth int) Path {
	end := 0
	for range depth {
		end += strings.IndexByte(string(p[end:]), '/') + 1
	}
	return p[:end]
}

// Area is a top-level folder, or the next level down where one folder holds
// most of the change.
type Area struct {
	Folder Path // with a closing slash; empty for the files at the top
	Files  []File
}

// Areas groups the counted files. Files with findings come first, then protected and
// deleted ones, and routine and light ones last, both among the areas and inside each;
// after that, larger areas.
func (c Change) Areas() []Area {
	counted := slices.DeleteFunc(slices.Clone(c.Files), func(f File) bool { return !f.Counted() })
	sizes := map[Path]int{}
	for _, f := range counted {
		sizes[folderOf(f.Path, 1)]++
	}
	slices.SortStableFunc(counted, func(a, b File) int { return cmp.Compare(a.rank(), b.rank()) })
	groups := map[Path][]File{}
	for _, f := range counted {
		folder := folderOf(f.Path, 1)
		if 2*sizes[folder] > len(counted) {
			folder = folderOf(f.Path, 2)
		}
		groups[folder] = append(groups[folder], f)
	}
	var areas []Area
	for _, folder := range slices.Sorted(maps.Keys(groups)) {
		areas = append(areas, Area{folder, groups[folder]})
	}
	slices.SortStableFunc(areas, func(a, b Area) int {
		return cmp.Or(cmp.Compare(a.Files[0].rank(), b.Files[0].rank()), cmp.Compare(len(b.Files), len(a.Files)))
	})
	return areas
}

// sumLines adds up the lines of files, and reports whether all were known.
// Those of content in Git LFS are not.
func sumLines(files []File) (sum Lines, known bool) {
	known = true
	for _, f := range files {
		if f.Lines == nil || f.Lines.InLFS() {
			known = false
			continue
		}
		sum.Added += f.Lines.Added
		sum.Removed += f.Lines.Removed
	}
	return sum, known
}
