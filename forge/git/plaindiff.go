package git

import (
	"context"
	"io"
	"strings"

	"humangate/forge/git/internal/textdiff"
)

// Blobs are compared in process, a batch at a time. Whether git compares a pair
// instead depends on that pair alone, so it has the same diff wherever it is shown.
const (
	maxPlainBytes = 1 << 20 // of one blob
	maxBatchBytes = 4 << 20
)

// diffPairs visits the diff of each pair in turn. The store must have their blobs, and
// sizes their sizes. room says how many bytes of hunks are worth keeping.
func (r *Repo) diffPairs(ctx context.Context, pairs []pair, sizes map[string]int64, room func() int, visit func(int, diff)) error {
	for first := 0; first < len(pairs); {
		var small []string
		end := first
		for bytes := int64(0); end < len(pairs) && bytes < maxBatchBytes; end++ {
			_, blobs := pairs[end].ids()
			for _, id := range blobs {
				if size := sizes[id]; size <= maxPlainBytes {
					small, bytes = append(small, id), bytes+size
				}
			}
		}
		texts, err := r.readSmall(ctx, small)
		if err == nil {
			err = r.diffBatch(ctx, pairs[first:end], texts, room, func(n int, d diff) { visit(first+n, d) })
		}
		if first = end; err != nil {
			return err
		}
	}
	return nil
}

// smallBlobs is their contents, by id.
type smallBlobs map[string]string

func (r *Repo) readSmall(ctx context.Context, ids []string) (smallBlobs, error) {
	found, buffer := make(smallBlobs, len(ids)), make([]byte, 4<<10)
	return found, r.eachBlob(ctx, ids, maxPlainBytes, func(id string, size int64, blob io.Reader) error {
		var text strings.Builder
		text.Grow(int(size))
		if n, err := io.CopyBuffer(&text, blob, buffer); err != nil {
			return err
		} else if n < size {
			return io.ErrUnexpectedEOF
		}
		found[id] = text.String()
		return nil
	})
}

// diffBatch is diffPairs for pairs whose small blobs have been read.
func (r *Repo) diffBatch(ctx context.Context, pairs []pair, small smallBlobs, room func() int, visit func(int, diff)) error {
	var odd []pair
	var oddAt []int
	diffs, most := make([]diff, len(pairs)), room()
	for n, p := range pairs {
		if err := ctx.Err(); err != nil {
			return err
		}
		var ok bool
		if diffs[n], ok = small.diff(p, most); !ok {
			odd, oddAt = append(odd, p), append(oddAt, n)
		}
	}
	next := 0
	visitUpTo := func(end int) {
		for ; next < end; next++ {
			visit(next, diffs[next])
		}
	}
	err := r.diffWithGit(ctx, odd, room, func(n int, d diff) {
		diffs[oddAt[n]] = d
		visitUpTo(oddAt[n] + 1)
	})
	if err == nil {
		visitUpTo(len(pairs))
	}
	return err
}

// diff returns false for a pair that is git's to compare: one that is large,
// needs decoding, or whose lines git might count otherwise.
func (t smallBlobs) diff(p pair, room int) (d diff, ok bool) {
	if p.same() {
		return d, true
	}
	var sides [2]string
	found := make(contents, len(sides))
	for i, e := range []entry{p.before, p.after} {
		switch e.mode {
		case modeAbsent:
		case modeSubmodule:
			sides[i] = submoduleText(e.id)
		default:
			if sides[i], ok = t[e.id]; !ok {
				return d, false
			}
			sample := sides[i][:min(len(sides[i]), sampleBytes)]
			if found[e.id] = contentOf(sample); found[e.id].opaque {
				if _, wide := wideEncodingOf([]byte(sample)); wide {
					return d, false
				}
			}
		}
	}
	if found.describe(p, &d.lines); !found.haveText(p) {
		return d, true
	}
	compared, ok := textdiff.Compare(sides[0], sides[1])
	if !ok {
		return d, false
	}
	d.lines.Added, d.lines.Removed, d.hunks = compared.Added, compared.Removed, compared.Hunks()
	d.mark(strings.ReplaceAll(string(d.hunks), "\r\n", "\n"))
	if d.cut = len(d.hunks) > room; d.cut {
		d.hunks = nil
	}
	return d, true
}
