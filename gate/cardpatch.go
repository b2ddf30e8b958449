package gate

import (
	"cmp"
	"slices"
	"strings"
)

// passageOf is a file's patch below its findings.
func passageOf(f File, patch string) Passage {
	p := Passage{Files: []Path{f.Path}}
	if patch == "" {
		return p
	}
	var lines []string
	for _, finding := range f.Findings {
		lines = append(lines, "! "+shortPath(finding.Place())+" "+finding.Text)
	}
	p.Text = strings.Join(append(lines, patch), "\n")
	return p
}

// inert returns lines of a diff as they may stand in a fence, or "" if they don't fit into room.
func inert(text string, room int) string {
	if text = strings.TrimSuffix(text, "\n"); len(text) < room {
		if text = breakTicks(MarkOrder(VisibleLines(text))); len(text) < room {
			return text
		}
	}
	return ""
}

// fitPatch fences what fits into room of the passages about files, and returns how many files that leaves out.
// Each passage in turn gets room together with all that it needs, or is passed over.
func fitPatch(files []File, passages []Passage, patch map[Path]string, room int) (text string, left int) {
	unshown := make(map[Path]bool, len(files))
	for _, f := range files {
		unshown[f.Path] = true
	}
	if passages == nil {
		for _, f := range files {
			passages = append(passages, passageOf(f, patch[f.Path]))
		}
	}
	room -= len("diff\n") + 2*len(manyTicks)
	texts, taken := map[int]string{}, make([]bool, len(passages))
	// lacking returns a passage and all that it needs, but for those that are taken, if they fit.
	lacking := func(first int) (indexes []int, size int) {
		seen := map[int]bool{}
		for queue := []int{first}; len(queue) > 0; queue = queue[1:] {
			i := queue[0]
			if i < 0 || i >= len(passages) {
				return nil, 0
			}
			if taken[i] || seen[i] {
				continue
			}
			if _, known := texts[i]; !known {
				texts[i] = inert(passages[i].Text, room)
			}
			if size += len(texts[i]) + 1; texts[i] == "" || size > room {
				return nil, 0
			}
			seen[i], indexes, queue = true, append(indexes, i), append(queue, passages[i].Needs...)
		}
		return indexes, size
	}
	for i, p := range passages {
		if len(files) == 0 || len(p.Files) > 0 && !unshown[p.Files[0]] {
			continue
		}
		indexes, size := lacking(i)
		room -= size
		for _, i := range indexes {
			taken[i] = true
		}
	}
	var shown []string
	for i, p := range passages {
		if taken[i] {
			shown = append(shown, texts[i])
			for _, path := range p.Files {
				delete(unshown, path)
			}
		}
	}
	if len(shown) == 0 {
		return "", len(unshown)
	}
	return block(shown), len(unshown)
}

// placesIn numbers files in the order of passages.
func placesIn(passages []Passage) map[Path]int {
	places := map[Path]int{}
	for _, p := range passages {
		for _, path := range p.Files {
			places[path] = len(places)
		}
	}
	return places
}

// sortFiles returns files in the order of the view's reading, or as they are if it has none.
func (c card) sortFiles(files []File) []File {
	if len(c.places) == 0 {
		return files
	}
	return slices.SortedStableFunc(slices.Values(files), c.byPlace)
}

func (c card) byPlace(a, b File) int { return cmp.Compare(c.places[a.Path], c.places[b.Path]) }

// sortAreas is sortFiles within each area, and for the areas by their first files.
func (c card) sortAreas(areas []Area) []Area {
	areas = slices.Clone(areas)
	for i, a := range areas {
		areas[i].Files = c.sortFiles(a.Files)
	}
	slices.SortStableFunc(areas, func(a, b Area) int { return c.byPlace(a.Files[0], b.Files[0]) })
	return areas
}
