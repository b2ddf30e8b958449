package gate

import "strings"

// folded writes the collapsed sections into room. They get it in the order in
// which they matter: the patches with findings, counted paths, other paths, what
// is new, the rest of the patch. listed says that the first screen has all counted paths.
func (c card) folded(areas []Area, listed bool, room int) string {
	rest := "the diff"
	if c.DiffURL != "" {
		rest = "[the whole diff](" + c.DiffURL + ")"
	}
	// Every section needs its frame, even if nothing else of it fits.
	room -= 4 * (300 + len(rest))
	section := func(title, text string, left int) string {
		room -= len(text)
		note := ""
		switch {
		case text == "" && left == 0:
			return ""
		case text == "":
			note = "Not shown here; see " + rest + " for " + agree(left, "this file.", "these "+number(left)+" files.")
		case left > 0:
			note = plural(left, "more file") + agree(left, " is", " are") + " in " + rest + "."
		}
		return paragraphs("<details><summary>"+title+"</summary>", text, note, "</details>")
	}

	files := c.sortFiles(c.Change.InOrder())
	withFindings, others := c.findingPatches(files, room/2)
	sections, patchTitle := []string{withFindings}, "The patch"
	if room -= len(withFindings); withFindings != "" {
		patchTitle = "The rest of the patch"
	}
	if !listed {
		lines, counted := c.listAreas(areas), c.Change.Counts().Counted
		text, n := fitBlock(lines, room)
		left := counted
		for _, line := range lines[:n] {
			if line[0] != '@' {
				left--
			}
		}
		sections = append(sections, section("The "+plural(counted, "counted file"), text, left))
	}
	var uncounted []string
	for _, f := range files {
		if !f.Counted() {
			uncounted = append(uncounted, fileLine(f, string(f.Op))+"  ("+string(f.Class)+")")
		}
	}
	text, n := fitBlock(uncounted, room)
	sections = append(sections, section(plural(len(uncounted), "file")+" in the change but not counted", text, len(uncounted)-n))
	if c.State == Waiting {
		since := c.SinceChange().Files
		text, left := fitPatch(since, c.SinceReading, c.SincePatch, room)
		sections = append(sections, section("The patch since that version", text, left))
	}
	text, left := fitPatch(others, c.Reading, c.Patch, room)
	sections = append(sections, section(patchTitle, text, left))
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
			if text := inert(passageOf(f, c.Patch[f.Path]).Text, room); text != "" {
				texts, room = append(texts, text), room-len(text)-1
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
