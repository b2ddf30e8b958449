package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"humangate/gate"
)

// A server tells a blob's size only by sending it. So when a download is too
// large, its files are asked for in parts, and so on until the huge ones stand
// alone. These bound that search.
const (
	searchParts = 16
	maxRefusals = 16               // downloads that end at their limit
	maxHeld     = 4 * maxBlobBytes // fetched for one change, to choose from
)

// load is the blobs that one file's diff needs.
type load struct {
	file  int // its index in the change
	rank  int // protected files are read first, and uncounted ones last
	blobs []string
	sizes []int64 // of each blob
	bytes int64   // in all
}

// weigh returns the loads of the files with the given indexes and the sizes of their blobs,
// which it fetches. It leaves out those that were too large to fetch.
func (r *Repo) weigh(ctx context.Context, files []gate.File, indexes []int) ([]load, map[string]int64, error) {
	loads := make([]load, len(indexes))
	for n, i := range indexes {
		loads[n] = load{file: i, rank: rankOf(files[i])}
		for _, p := range pairsOf(i, files[i]) {
			_, blobs := p.ids()
			loads[n].blobs = append(loads[n].blobs, blobs...)
		}
	}
	slices.SortStableFunc(loads, func(a, b load) int { return cmp.Compare(a.rank, b.rank) })
	weighed, absent, err := r.fetchLoads(ctx, loads)
	if err == nil && absent != "" {
		err = fmt.Errorf("the repository has no blob %s", absent)
	}
	sizes := make(map[string]int64, 2*len(weighed))
	for _, l := range weighed {
		for i, id := range l.blobs {
			sizes[id] = l.sizes[i]
		}
	}
	return weighed, sizes, err
}

// fetchLoads returns those of loads whose blobs it has or can fetch, with their
// sizes. absent is a blob that is lacking though it was not too large, if there is one.
func (r *Repo) fetchLoads(ctx context.Context, loads []load) (weighed []load, absent string, err error) {
	found, err := r.stat(ctx, blobsOf(loads))
	if err != nil {
		return nil, "", err
	}
	refusals, bytes, versions := 0, int64(0), 0
	for queue := [][]load{loads}; len(queue) > 0; queue = queue[1:] {
		part, sizes := queue[0], found
		if missing := lacking(found, blobsOf(part)); len(missing) > 0 && r.getBlobs != nil {
			if refusals >= maxRefusals || bytes > maxHeld || versions >= maxBlobs {
				weighed = append(weighed, atHand(part, found)...)
				continue
			}
			err := r.getBlobs(ctx, distinct(missing))
			if errors.Is(err, ErrTooLarge) {
				if refusals++; len(part) > 1 {
					queue = slices.AppendSeq(queue, slices.Chunk(part, (len(part)+searchParts-1)/searchParts))
				}
				continue
			} else if err != nil {
				return nil, "", err
			}
			if sizes, err = r.stat(ctx, blobsOf(part)); err != nil {
				return nil, "", err
			}
		}
		if missing := lacking(sizes, blobsOf(part)); len(missing) > 0 {
			absent = missing[0]
		}
		for _, l := range atHand(part, sizes) {
			weighed, bytes, versions = append(weighed, l), bytes+l.bytes, versions+len(l.blobs)
		}
	}
	return weighed, absent, nil
}

func rankOf(f gate.File) int {
	switch {
	case f.Class == gate.Protected:
		return 0
	case f.Counted() || len(f.Findings) > 0:
		return 1
	}
	return 2
}

func blobsOf(loads []load) (ids []string) {
	for _, l := range loads {
		ids = append(ids, l.blobs...)
	}
	return ids
}

// atHand returns the loads whose blobs are all found, with their sizes. A blob
// counts each time that it is named, since each time it will be read.
func atHand(loads []load, found map[string]object) (whole []load) {
	for _, l := range loads {
		if len(lacking(found, l.blobs)) > 0 {
			continue
		}
		for _, id := range l.blobs {
			l.sizes, l.bytes = append(l.sizes, found[id].size), l.bytes+found[id].size
		}
		whole = append(whole, l)
	}
	return whole
}

// choose returns the indexes of the files to read within most bytes: by rank,
// and within a rank the smallest first, so that a large file pushes out no others.
func choose(loads []load, most int64) map[int]bool {
	chosen, versions := map[int]bool{}, maxBlobs
	for _, l := range slices.SortedFunc(slices.Values(loads), func(a, b load) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.bytes, b.bytes), cmp.Compare(a.file, b.file))
	}) {
		if l.bytes <= most && len(l.blobs) <= versions {
			chosen[l.file], most, versions = true, most-l.bytes, versions-len(l.blobs)
		}
	}
	return chosen
}
