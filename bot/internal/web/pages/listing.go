package pages

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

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
	l.add("Merged but not counted", false, others)
	return l
}

// checksum changes with the listing's paths or their order. A form carries it, because files
// outside the gate's hash can come and go under one gate, and shift the indexes of the others.
func (l listing) checksum() string {
	h := sha256.New()
	for _, f := range l.files {
		h.Write([]byte(string(f.Path) + "\x00"))
	}
	return fmt.Sprintf("%.16x", h.Sum(nil))
}

// tickedPaths returns the paths at the indexes that ticks name, each as "3" or
// "3-7". It never returns none, which would approve everything.
func tickedPaths(l listing, sum string, ticks []string) ([]gate.Path, error) {
	switch {
	case len(ticks) == 0:
		return nil, malformed("No file is ticked. Tick the files that you approve.")
	case sum != l.checksum():
		return nil, malformed("The list of files has changed since the page was shown. Open it again, and tick afresh.")
	}
	reach := make([]int, len(l.files)) // one past the end of the longest range that starts here
	for _, tick := range ticks {
		from, to, _ := strings.Cut(tick, "-")
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(cmp.Or(to, from))
		if firstErr != nil || lastErr != nil || first > last || last >= len(l.files) {
			return nil, malformed("A tick names no file of this change. Open the page again, and tick afresh.")
		}
		reach[first] = max(reach[first], last+1)
	}
	var paths []gate.Path
	end := 0
	for i, f := range l.files {
		if end = max(end, reach[i]); i < end {
			paths = append(paths, f.Path)
		}
	}
	return paths, nil
}
