package git

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/samber/lo"

	"humangate/gate"
)

// search picks some of a commit's plain files by their paths.
type search struct {
	name  string // one of a few; searches with the same name are the same
	match func(gate.Path) bool

	most    int
	tooMany error // for more files than most, or more of their paths than a change may have
}

// exceeds reports whether so many files are too many. A few small trees can unfold into any number.
func (q search) exceeds(files, pathBytes int) bool {
	return files > q.most || pathBytes > maxAllPathBytes
}

// listing is what a search found in a commit.
type listing struct {
	commit string
	files  []entry // read-only, in the order of the trees
}

// find returns the files of a commit that q picks. Only the first time does it
// walk the whole tree. After that it reads the trees that differ from the last commit's.
func (r *Repo) find(ctx context.Context, commit string, q search) ([]entry, error) {
	return r.known.found.get(ctx, commit+q.name, func() (files []entry, err error) {
		last, _ := r.known.listings.Get(q.name)
		if files, err = r.update(ctx, last, commit, q); errors.Is(err, errWalk) || errors.Is(err, ErrTooLarge) {
			files, err = r.walk(ctx, commit, q)
		}
		if err == nil {
			r.known.listings.Add(q.name, listing{commit, files})
		}
		return files, err
	})
}

func (r *Repo) walk(ctx context.Context, commit string, q search) (files []entry, err error) {
	pathBytes := 0
	err = r.eachFile(ctx, commit, func(e entry) error {
		if isFile(e.mode) && q.match(e.path) {
			files, pathBytes = append(files, e), pathBytes+len(e.path)
		}
		if q.exceeds(len(files), pathBytes) {
			return q.tooMany
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

var errWalk = errors.New("the whole tree must be walked")

// update returns what last would list at another commit.
func (r *Repo) update(ctx context.Context, last listing, commit string, q search) ([]entry, error) {
	if last.commit == "" || !ascending(last.files) {
		return nil, errWalk
	}
	// Upkeep may have dropped the commit.
	if found, err := r.stat(ctx, []string{last.commit}); err != nil || found[last.commit].kind != kindCommit {
		return nil, cmp.Or(err, errWalk)
	}
	var added []entry
	gone, rows, pathBytes := map[entry]bool{}, 0, 0
	err := r.diffTree(ctx, func(row gate.Row) error {
		if rows, pathBytes = rows+1, pathBytes+len(row.Path); rows > maxRows || pathBytes > maxAllPathBytes {
			return errWalk
		}
		if !q.match(row.Path) {
			return nil
		}
		if gone[entry{row.OldMode, row.OldID, row.Path}] = true; isFile(row.NewMode) {
			added = append(added, entry{row.NewMode, row.NewID, row.Path})
		}
		return nil
	}, last.commit, commit)
	if err != nil || len(gone) == 0 {
		return last.files, err
	}
	files := append(slices.DeleteFunc(slices.Clone(last.files), func(e entry) bool { return gone[e] }), added...)
	slices.SortFunc(files, func(a, b entry) int { return cmp.Compare(a.path, b.path) })
	if !ascending(files) || q.exceeds(len(files), lo.SumBy(files, func(e entry) int { return len(e.path) })) {
		return nil, errWalk
	}
	return files, nil
}

// ascending is false only for the files of a malformed tree, such as one with a name twice.
func ascending(files []entry) bool {
	for i := 1; i < len(files); i++ {
		if files[i-1].path >= files[i].path {
			return false
		}
	}
	return true
}
