package pages

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/reading"
)

// tickable lists the files that can be ticked: those in the gate's hash, which
// come first in its listing. A tick is an index, or a range of them.
func tickable(c gate.Change) listing {
	return listing{files: lo.Filter(inOrder(c).files, func(f gate.File, _ int) bool { return f.Hashed })}
}

// contentKey names what a change does to one file. A tick is kept under it, and
// so carries over to a later gate only if the file is exactly as it was.
func contentKey(f gate.File) string { return string(reading.MarkOf(f)) }

// keys returns each file's content key, apart by spaces.
func (l listing) keys() string {
	return strings.Join(lo.Map(l.files, func(f gate.File, _ int) string { return contentKey(f) }), " ")
}

// checksum goes with a form's ticks, because a new policy can reorder the files of one gate.
func (l listing) checksum() string { return checksumOf(l.keys()) }

func checksumOf(keys string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(keys))) }

// tickedPaths returns the paths that ticks name, each as "3" or "3-7". It
// never returns none, which would approve everything.
func tickedPaths(l listing, sum string, ticks []string) ([]gate.Path, error) {
	switch {
	case len(ticks) == 0:
		return nil, malformed("No file is ticked. Tick the files that you approve.")
	case sum != l.checksum():
		return nil, malformed("The list of files has changed since the page was shown. Go back, and check the ticks.")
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

// ranges returns what a checkbox for all of files ticks, or "" if none of them is in question.
func (s *subject) ranges(files []gate.File) string {
	if !s.ticks {
		return ""
	}
	return formatRanges(lo.FilterMap(files, func(f gate.File, _ int) (int, bool) {
		return s.index[f.Path], f.Counted() || len(f.Findings) > 0
	}))
}

// formatRanges sorts indexes, and writes them as in "0-4 9-9".
func formatRanges(indexes []int) string {
	slices.Sort(indexes)
	var ranges []string
	first := 0
	for i, index := range indexes {
		if i+1 == len(indexes) || indexes[i+1] != index+1 {
			ranges, first = append(ranges, fmt.Sprintf("%d-%d", indexes[first], index)), i+1
		}
	}
	return strings.Join(ranges, " ")
}

// tickedKeys returns the content keys of the files of c that a form ticks, or none if its ticks can't be read.
func tickedKeys(c gate.Change, f form) map[string]bool {
	l, keys := tickable(c), map[string]bool{}
	paths, _ := tickedPaths(l, f.Listing, f.Ticks)
	ticked := lo.Keyify(paths)
	for _, file := range l.files {
		if lo.HasKey(ticked, file.Path) {
			keys[contentKey(file)] = true
		}
	}
	return keys
}

// ticksView is what the approval's form needs for ticks, in every view of the diff.
type ticksView struct {
	Listing string // the checksum
	Keys    string // for the page's script
	Counted int    // how many files, from the first, are counted or have findings

	// These bring a refused form's ticks back where no script has kept them.
	Held      map[int]bool // by index
	Elsewhere []heldFile   // those that have no checkbox in this part of the diff
	Dropped   bool         // some were on files that have changed since
}

type heldFile struct {
	Index int
	Path  gate.Path
}

func newTicksView(c gate.Change, shown *diffView, held map[string]bool) ticksView {
	l := tickable(c)
	keys := l.keys()
	v := ticksView{Listing: checksumOf(keys), Keys: keys, Counted: len(c.InQuestion()), Held: map[int]bool{}}
	boxes := lo.SliceToMap(shown.files, func(f *fileView) (int, bool) { return f.Index, f.Tick })
	for i, key := range strings.Fields(v.Keys) {
		if !held[key] {
			continue
		}
		if v.Held[i] = true; !boxes[i] {
			v.Elsewhere = append(v.Elsewhere, heldFile{i, l.files[i].Path})
		}
	}
	v.Dropped = len(v.Held) < len(held)
	return v
}
