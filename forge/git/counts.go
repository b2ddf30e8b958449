package git

import (
	"context"

	"github.com/samber/lo"

	"humangate/gate"
)

// count is what is remembered of a pair whose lines were counted for a verdict.
type count struct {
	added, removed int32
	bytes          int64       // of its blobs
	rest           *gate.Lines // nil if there is no more to say, as of most pairs
}

func newCount(lines gate.Lines, bytes int64) count {
	c := count{added: int32(lines.Added), removed: int32(lines.Removed), bytes: bytes}
	if c.lines() != lines {
		c.rest = new(lines)
	}
	return c
}

func (c count) lines() gate.Lines {
	return lo.FromPtrOr(c.rest, gate.Lines{Added: int(c.added), Removed: int(c.removed)})
}

// counts is for all stores together, so that its size doesn't grow with their number. Only a policy with lines fills it.
var counts = newCache[count](12 * openPulls)

func (s *store) countKey(p pair) string {
	return keyOf(entry{mode: p.before.mode, id: p.before.id, path: gate.Path(s.dir)}, entry{mode: p.after.mode, id: p.after.id})
}

// recallCounts fills in the Lines of the files with the given indexes, if all are
// remembered and together within the limits on blobs. It reads nothing.
func (s *store) recallCounts(files []gate.File, indexes []int) bool {
	lines, bytes, versions := make([]*gate.Lines, len(indexes)), int64(0), 0
	for n, i := range indexes {
		for _, p := range pairsOf(i, files[i]) {
			c, ok := counts.Get(s.countKey(p))
			if !ok {
				return false
			}
			_, blobs := p.ids()
			lines[n], bytes, versions = worst(lines[n], c.lines()), bytes+c.bytes, versions+len(blobs)
		}
	}
	if bytes > maxBlobBytes || versions > maxBlobs {
		return false
	}
	for n, i := range indexes {
		files[i].Lines = lines[n]
	}
	return true
}

// countPairs fills in the Lines of the pairs' files. It compares only the pairs that are not remembered.
func (r *Repo) countPairs(ctx context.Context, files []gate.File, pairs []pair, sizes map[string]int64) error {
	all := make([]gate.Lines, len(pairs))
	var unknown []pair
	var at []int
	for n, p := range pairs {
		c, ok := counts.Get(r.countKey(p))
		if all[n] = c.lines(); !ok {
			unknown, at = append(unknown, p), append(at, n)
		}
	}
	err := r.diffPairs(ctx, unknown, sizes, func() int { return 0 }, func(n int, d diff) { all[at[n]] = d.lines })
	if err != nil {
		return err // git may have broken off within a diff
	}
	for n, p := range unknown {
		_, blobs := p.ids()
		counts.Add(r.countKey(p), newCount(all[at[n]], lo.SumBy(blobs, func(id string) int64 { return sizes[id] })))
	}
	byFile := map[int]*gate.Lines{}
	for n, p := range pairs {
		byFile[p.file] = worst(byFile[p.file], all[n])
		files[p.file].Lines = byFile[p.file]
	}
	return nil
}
