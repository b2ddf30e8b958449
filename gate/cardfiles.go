package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// The card lists files in fenced blocks, where no name can come alive. The
// "diff" highlighter colours a line by its first character.

const (
	listedFiles = 20 // up to so many counted files are all on the first screen
	listedAreas = 8
	listedFew   = 8 // of any other list on the first screen
)

// block fences lines, with more backticks than any of them has.
func block(lines []string) string {
	text := strings.Join(lines, "\n")
	fence := strings.Repeat("`", max(3, longestTicks(text)+1))
	return fence + "diff\n" + text + "\n" + fence
}

// fitBlock fences as many of the first lines as fit into room, and returns how many that is.
func fitBlock(lines []string, room int) (string, int) {
	used, ticks, n := len("diff\n"), 3, 0
	for _, line := range lines {
		used, ticks = used+len(line)+1, max(ticks, longestTicks(line)+1)
		if used+2*ticks > room {
			break
		}
		n++
	}
	if n == 0 {
		return "", 0
	}
	return block(lines[:n]), n
}

// few fences the first of lines for the first screen, and numbers the rest.
func few(lines []string, most int) string {
	_, n := fitBlock(lines[:min(most, len(lines))], partBytes)
	if left := len(lines) - n; left > 0 {
		lines = append(lines[:n:n], "  and "+number(left)+" more")
	}
	return block(lines)
}

// fileLine shows a file, with label in front.
func fileLine(f File, label string) string {
	sign, size, name := " ", "", shortPath(f.Path)
	switch {
	case f.Op == Deleted:
		sign = "-"
	case f.rank() <= rankProtected:
		sign = "!"
	case f.Op == Added:
		sign = "+"
	}
	if f.Lines != nil && f.Lines.Telling() {
		size = plusMinus(*f.Lines)
	}
	if f.From != "" {
		name = shortPath(f.From) + " → " + name
	}
	if marks := f.Marks(); len(marks) > 0 {
		name += "  [" + strings.Join(marks, ", ") + "]"
	}
	return MarkOrder(fmt.Sprintf("%s %-8s %-10s %s", sign, label, size, name))
}

func fileLines(files []File) []string {
	lines := make([]string, len(files))
	for i, f := range files {
		lines[i] = fileLine(f, string(f.Op))
	}
	return lines
}

func (a Area) name() string { return shortPath(cmp.Or(a.Folder, "/")) }

// sumUp says how many files these are, and how many lines.
func sumUp(files []File) string {
	text := plural(len(files), "file")
	if sum, known := sumLines(files); known {
		text += ", " + plusMinus(sum)
	}
	return text
}

// areaSums is one line for each of the first areas, and one for all the rest.
// They are no hunk headers, which Gitea draws too pale to decide from.
func (c card) areaSums(areas []Area) string {
	line := func(name string, files []File) string {
		return MarkOrder("  " + name + "  " + sumUp(files) + opCounts(files))
	}
	first := min(listedAreas, len(areas))
	areas = append(c.sortAreas(areas[:first]), areas[first:]...)
	var lines []string
	for _, a := range areas[:first] {
		lines = append(lines, line(a.name(), a.Files))
	}
	_, n := fitBlock(lines, partBytes)
	if lines = lines[:n]; n < len(areas) {
		var rest []File
		for _, a := range areas[n:] {
			rest = append(rest, a.Files...)
		}
		lines = append(lines, line("and "+plural(len(areas)-n, "more area"), rest))
	}
	return block(lines)
}

// opCounts says how many of files are added, deleted and so on.
func opCounts(files []File) string {
	var parts []string
	for _, op := range []Op{Deleted, Added, Modified, Renamed} {
		if n := len(Change{Files: files}.paths(func(f File) bool { return f.Op == op })); n > 0 {
			parts = append(parts, number(n)+" "+string(op))
		}
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

// listAreas lists every counted file under its area, which has the shape of a
// hunk's header, so that both forges set it apart.
func (c card) listAreas(areas []Area) []string {
	var lines []string
	for _, a := range c.sortAreas(areas) {
		lines = append(append(lines, MarkOrder("@@ "+a.name()+"  "+sumUp(a.Files)+" @@")), fileLines(a.Files)...)
	}
	return lines
}

// wholeList returns all counted files, if they are few enough for the first screen.
func (c card) wholeList(areas []Area) (string, bool) {
	if c.Change.Counts().Counted > listedFiles {
		return "", false
	}
	lines := c.listAreas(areas)
	text, n := fitBlock(lines, partBytes)
	return text, n == len(lines)
}

// overview stands on the first screen where the whole list can't: the areas, and the files that most need a look.
func (c card) overview(areas []Area) string {
	var notable []File
	for _, a := range areas {
		notable = append(notable, slices.DeleteFunc(slices.Clone(a.Files), func(f File) bool { return f.rank() > rankDeleted && len(f.cautions()) == 0 })...)
	}
	if len(notable) == 0 {
		return c.areaSums(areas)
	}
	slices.SortStableFunc(notable, func(a, b File) int { return cmp.Compare(a.rank(), b.rank()) })
	notable = c.sortFiles(notable)
	return paragraphs(few(fileLines(notable), listedFew), c.areaSums(areas))
}

func (c card) mustGo() string {
	if c.State != Narrowed {
		return ""
	}
	return paragraphs("**Not approved, and must go:**", few(fileLines(c.MustGo()), listedFiles), "**The whole change:**")
}
