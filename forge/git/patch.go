package git

import (
	"context"
	"errors"
	"slices"

	"humangate/gate"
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
// whole files only, in the order of [gate.Change.Areas] and then the uncounted
// ones. A file that doesn't fit is passed over. Lines are counted for all.
//
// It goes by the files' rows alone, so c may hold any of a change's files, or
// rows that the caller has made up from two blobs.
func (r *Repo) Patch(ctx context.Context, c gate.Change, limit int) (Patch, error) {
	c.Files = slices.Clone(c.Files)
	first := counted(c)
	all := slices.Clone(first)
	for i, f := range c.Files {
		if !f.Counted() {
			all = append(all, i)
		}
	}
	protected := slices.DeleteFunc(slices.Clone(first), func(i int) bool { return c.Files[i].Class != gate.Protected })

	// A huge file must not hide those that matter more.
	for _, some := range slices.CompactFunc([][]int{all, first, protected}, slices.Equal) {
		texts, err := r.diffFiles(ctx, c.Files, some, limit)
		if err == nil {
			return Patch{c, texts}, nil
		}
		if !errors.Is(err, ErrTooLarge) {
			return Patch{}, err
		}
		c.Oversize = true
	}
	return Patch{c, map[gate.Path]string{}}, nil
}

// counted returns the indexes of the counted files, in the order of their areas.
func counted(c gate.Change) []int {
	index := make(map[gate.Path]int, len(c.Files))
	for i, f := range c.Files {
		index[f.Path] = i
	}
	var order []int
	for _, area := range c.Areas() {
		for _, f := range area.Files {
			order = append(order, index[f.Path])
		}
	}
	return order
}

// diffFiles fills in the Lines of the files with the given indexes, and returns
// as many of their diffs as fit in limit. If it fails it has filled in none.
func (r *Repo) diffFiles(ctx context.Context, files []gate.File, indexes []int, limit int) (map[gate.Path]string, error) {
	var pairs []pair
	for _, i := range indexes {
		pairs = append(pairs, pairsOf(i, files[i])...)
	}
	texts := map[gate.Path]string{}
	lines := make(map[int]*gate.Lines, len(indexes))
	var text string
	fits := true
	err := r.diffPairs(ctx, pairs, func() int { return limit - len(text) }, func(n int, d diff) {
		p := pairs[n]
		lines[p.file] = larger(lines[p.file], d.lines)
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

// larger gives a file that differs from several merge bases its worst count.
func larger(a *gate.Lines, b gate.Lines) *gate.Lines {
	if a == nil || b.Binary || !a.Binary && b.Added+b.Removed > a.Added+a.Removed {
		return &b
	}
	return a
}
