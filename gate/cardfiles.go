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
func areaSums(areas []Area) string {
	line := func(name string, files []File) string {
		return MarkOrder("  " + name + "  " + sumUp(files) + opCounts(files))
	}
	var lines []string
	for _, a := range areas[:min(listedAreas, len(areas))] {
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
func listAreas(areas []Area) []string {
	var lines []string
	for _, a := range areas {
		lines = append(append(lines, MarkOrder("@@ "+a.name()+"  "+sumUp(a.Files)+" @@")), fileLines(a.Files)...)
	}
	return lines
}

// wholeList returns all counted files, if they are few enough for the first screen.
func (c card) wholeList(areas []Area) (string, bool) {
	if c.Change.Counts().Counted > listedFiles {
		return "", false
	}
	lines := listAreas(areas)
	text, n := fitBlock(lines, partBytes)
	return text, n == len(lines)
}

// overview is the counted files on the first screen: all of them, or else the
// areas, and the files that most need a look.
func (c card) overview(areas []Area) string {
	if text, ok := c.wholeList(areas); ok {
		return text
	}
	var notable []File
	for _, a := range areas {
		notable = append(notable, slices.DeleteFunc(slices.Clone(a.Files), func(f File) bool { return f.rank() > rankDeleted && len(f.cautions()) == 0 })...)
	}
	if len(notable) == 0 {
		return areaSums(areas)
	}
	slices.SortStableFunc(notable, func(a, b File) int { return cmp.Compare(a.rank(), b.rank()) })
	return paragraphs(few(fileLines(notable), listedFew), areaSums(areas))
}

func (c card) mustGo() string {
	if c.State != Narrowed {
		return ""
	}
	return paragraphs("**Not approved, and must go:**", few(fileLines(c.MustGo()), listedFiles), "**The whole change:**")
}

// folded writes the collapsed sections into room. They get it in the order in
// which they matter: the patches with findings, counted paths, other paths, what
// is new, the rest of the patch.
func (c card) folded(areas []Area, room int) string {
	rest := "the diff"
	if c.DiffURL != "" {
		rest = "[the whole diff](" + c.DiffURL + ")"
	}
	// Every section needs its frame, even if nothing else of it fits.
	room -= 4 * (300 + len(rest))
	section := func(title string, items []string, isFile func(item string) bool, total int) string {
		if total == 0 {
			return ""
		}
		text, n := fitBlock(items, room)
		room -= len(text)
		for _, item := range items[:n] {
			if isFile(item) {
				total--
			}
		}
		note := ""
		switch {
		case n == 0:
			note = "Not shown here; see " + rest + " for " + agree(total, "this file.", "these "+number(total)+" files.")
		case total > 0:
			note = plural(total, "more file") + agree(total, " is", " are") + " in " + rest + "."
		}
		return paragraphs("<details><summary>"+title+"</summary>", text, note, "</details>")
	}
	always := func(string) bool { return true }

	files := c.Change.InOrder()
	withFindings, order := c.findingPatches(files, room/2)
	sections, patchTitle := []string{withFindings}, "The patch"
	if room -= len(withFindings); withFindings != "" {
		patchTitle = "The rest of the patch"
	}
	n := c.Change.Counts()
	if _, shown := c.wholeList(areas); !shown {
		sections = append(sections, section("The "+plural(n.Counted, "counted file"), listAreas(areas),
			func(line string) bool { return line[0] != '@' }, n.Counted))
	}
	var uncounted []string
	for _, f := range files {
		if !f.Counted() {
			uncounted = append(uncounted, fileLine(f, string(f.Op))+"  ("+string(f.Class)+")")
		}
	}
	sections = append(sections, section(plural(len(uncounted), "file")+" in the change but not counted", uncounted, always, len(uncounted)))
	if since := c.SinceChange().Files; c.State == Waiting {
		sections = append(sections, section("The patch since that version", patches(since, c.SincePatch, room), always, len(since)))
	}
	sections = append(sections, section(patchTitle, patches(order, c.Patch, room), always, len(order)))
	if c.DiffURL != "" {
		sections = append(sections, "Read "+rest+", pinned to this commit.")
	}
	return paragraphs(sections...)
}

// findingPatches returns a section with the patches of the files with findings
// that fit into room, unfolded if it is short, and all files that it doesn't show.
func (c card) findingPatches(files []File, room int) (section string, rest []File) {
	const unfoldedLines = 60
	var texts []string
	for _, f := range files {
		if len(f.Findings) > 0 {
			if text := patches([]File{f}, c.Patch, room); len(text) > 0 {
				texts, room = append(texts, text[0]), room-len(text[0])-1
				continue
			}
		}
		rest = append(rest, f)
	}
	if len(texts) == 0 {
		return "", rest
	}
	text, tag := block(texts), "<details>"
	if strings.Count(text, "\n") <= unfoldedLines {
		tag = "<details open>"
	}
	return paragraphs(tag+"<summary>The patch of "+plural(len(texts), "file")+" with findings</summary>", text, "</details>"), rest
}

// patches returns the patches of files that fit into room, each below its file's
// findings. It passes over any that is too large.
func patches(files []File, patch map[Path]string, room int) []string {
	var texts []string
	for _, f := range files {
		if patch[f.Path] == "" {
			continue
		}
		var lines []string
		for _, finding := range f.Findings {
			lines = append(lines, "! "+shortPath(finding.Place())+" "+finding.Text)
		}
		lines = append(lines, strings.TrimSuffix(patch[f.Path], "\n"))
		if text := breakTicks(MarkOrder(VisibleLines(strings.Join(lines, "\n")))); len(text) < room {
			texts, room = append(texts, text), room-len(text)-1
		}
	}
	return texts
}
