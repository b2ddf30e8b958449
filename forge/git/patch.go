package git

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"humangate/gate"
	"humangate/internal/reading"
)

// Patch is the text of a change.
type Patch struct {
	// Change is a copy of the change, with Lines and Oversize filled in.
	Change gate.Change

	// Files holds the unified diff of each file, with its header, by
	// [gate.File.Path]. A file that didn't fit, or wasn't read, is absent. The
	// text is the author's: it may hold any bytes.
	Files map[gate.Path]string
}

// Patch reads the blobs of a change, and returns up to limit bytes of diffs:
// whole files only, in the order in which they are read, from those with findings to
// the generated ones. A file that doesn't fit is passed over. Lines are counted for all
// but those whose blobs are too large to read.
//
// It goes by the files' rows alone, so c may hold any of a change's files, or
// rows that the caller has made up from two blobs.
func (r *Repo) Patch(ctx context.Context, c gate.Change, limit int) (Patch, error) {
	c.Files = slices.Clone(c.Files)
	texts, err := r.diffWhatFits(ctx, &c, inOrder(c), limit)
	if err != nil {
		return Patch{}, err
	}
	return Patch{c, texts}, nil
}

// diffWhatFits is diffFiles for as many of the files as the limits on blobs
// allow. If that is not all of them, it marks c as oversize.
func (r *Repo) diffWhatFits(ctx context.Context, c *gate.Change, indexes []int, limit int) (map[gate.Path]string, error) {
	if limit <= 0 && r.recallCounts(c.Files, indexes) {
		return map[gate.Path]string{}, nil
	}
	loads, sizes, err := r.weigh(ctx, c.Files, indexes)
	if err != nil {
		return nil, err
	}
	// A file within the limit can still take git too much memory or time. The second try leaves it out.
	for _, most := range []int64{maxBlobBytes, maxBlobBytes / 16} {
		chosen := choose(loads, most)
		some := slices.DeleteFunc(slices.Clone(indexes), func(i int) bool { return !chosen[i] })
		texts, err := r.diffFiles(ctx, c.Files, some, sizes, limit)
		if !errors.Is(err, ErrTooLarge) {
			c.Oversize = c.Oversize || len(some) < len(indexes)
			return texts, err
		}
	}
	c.Oversize = true
	return map[gate.Path]string{}, nil
}

// counted returns the indexes of the counted files, in the order of reading.
func counted(c gate.Change) []int {
	return slices.DeleteFunc(inOrder(c), func(i int) bool { return !c.Files[i].Counted() })
}

// inOrder returns the indexes of all files, in the order of reading.
func inOrder(c gate.Change) []int {
	index := make(map[gate.Path]int, len(c.Files))
	for i, f := range c.Files {
		index[f.Path] = i
	}
	var order []int
	for _, section := range reading.Order(c) {
		for _, f := range section.Files {
			order = append(order, index[f.Path])
		}
	}
	return order
}

// diffFiles fills in the Lines of the files with the given indexes, and returns
// as many of their diffs as fit in limit. If it fails it has filled in none.
func (r *Repo) diffFiles(ctx context.Context, files []gate.File, indexes []int, sizes map[string]int64, limit int) (map[gate.Path]string, error) {
	var pairs []pair
	for _, i := range indexes {
		pairs = append(pairs, pairsOf(i, files[i])...)
	}
	for _, p := range pairs {
		if all, blobs := p.ids(); len(all) > len(blobs) { // a submodule's id has not been checked yet
			if err := checkIDs(all...); err != nil {
				return nil, err
			}
		}
	}
	texts := map[gate.Path]string{}
	if limit <= 0 {
		return texts, r.countPairs(ctx, files, pairs, sizes)
	}
	lines := make(map[int]*gate.Lines, len(indexes))
	var text string
	fits := true
	err := r.diffPairs(ctx, pairs, sizes, func() int { return limit - len(text) }, func(n int, d diff) {
		p := pairs[n]
		lines[p.file] = worst(lines[p.file], d.lines)
		if fits = fits && !d.cut && limit > 0; fits {
			text += p.header(d) + string(d.hunks)
			fits = len(text) <= limit
		}
		if n+1 < len(pairs) && pairs[n+1].file == p.file {
			return
		}
		if fits {
			texts[files[p.file].Path] = text
			limit -= len(text)
		}
		text, fits = "", true
	})
	if err != nil {
		return nil, err
	}
	for i, n := range lines {
		files[i].Lines = n
	}
	return texts, nil
}

// worst gives a file that differs from several merge bases its largest count, and all that was found in any of its diffs.
func worst(a *gate.Lines, b gate.Lines) *gate.Lines {
	if a == nil {
		return &b
	}
	if b.Added+b.Removed > a.Added+a.Removed {
		a.Added, a.Removed = b.Added, b.Removed
	}
	if b.Old.LFS {
		a.Old = b.Old
	}
	a.Old, a.New = cmp.Or(a.Old, b.Old), cmp.Or(a.New, b.New)
	a.Binary, a.TurnedBinary = a.Binary || b.Binary, a.TurnedBinary || b.TurnedBinary
	a.Hidden, a.RightToLeft = a.Hidden || b.Hidden, a.RightToLeft || b.RightToLeft
	return a
}
