package git

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"humangate/gate"
)

// IsMerge reports whether commit is built on base, and has exactly the files that a
// clean merge of head into base gives. It may say no to a merge that needs more than
// each file by itself: a rename, a merge driver, or several merge bases.
func (r *Repo) IsMerge(ctx context.Context, commit, base, head string) (bool, error) {
	if err := checkIDs(commit, base, head); err != nil {
		return false, err
	}
	if built, err := r.Contains(ctx, commit, base); err != nil || !built {
		return false, err
	}
	forks, err := r.mergeBases(ctx, head, base)
	if err != nil || len(forks) != 1 {
		return false, err
	}
	own, ownErr := r.rows(ctx, forks, head)
	added, addedErr := r.rows(ctx, []string{base}, commit)
	if err := errors.Join(ownErr, addedErr); err != nil {
		return false, err
	}
	files := make(map[gate.Path]*mergedFile, len(own))
	for _, row := range own {
		old := entry{mode: row.OldMode, id: row.OldID}
		files[row.Path] = &mergedFile{fork: old, head: newEntry(row), base: old, result: old}
	}
	err = r.diffTree(ctx, func(row gate.Row) error {
		if f := files[row.Path]; f != nil {
			f.base, f.result = newEntry(row), newEntry(row)
		}
		return nil
	}, forks[0], base)
	if err != nil {
		return false, err
	}
	for _, row := range added {
		if files[row.Path] == nil {
			return false, nil
		}
		files[row.Path].result = newEntry(row)
	}
	return r.mergeCleanly(ctx, files)
}

// mergedFile is the versions of one file: where the branches forked, on each, and after the merge.
type mergedFile struct{ fork, head, base, result entry }

func newEntry(row gate.Row) entry { return entry{mode: row.NewMode, id: row.NewID} }

// mergeCleanly reports whether each file's result is the merge of its two sides.
// It reads only the blobs of files that both sides changed.
func (r *Repo) mergeCleanly(ctx context.Context, files map[gate.Path]*mergedFile) (clean bool, _ error) {
	var sides [4][]entry // in the order of mergedFile's fields
	var blobs []string
	for _, f := range files {
		if f.base == f.fork || f.base == f.head {
			if f.result != f.head {
				return false, nil
			}
			continue
		}
		for i, e := range []entry{f.fork, f.head, f.base, f.result} {
			if !isFile(e.mode) {
				return false, nil
			}
			e.path = gate.Path(pairName(len(sides[i])))
			sides[i], blobs = append(sides[i], e), append(blobs, e.id)
		}
	}
	if err := r.needBlobs(ctx, blobs, maxBlobBytes); err != nil || len(blobs) == 0 {
		return err == nil, err
	}
	err := r.inSandbox(formatOf(blobs[0]), func(b *sandbox) error {
		result, err := b.putTree(sides[3])
		if err != nil {
			return err
		}
		merged, conflicts, err := r.mergeTrees(ctx, b, sides[0], sides[2], sides[1])
		clean = merged == result && len(conflicts) == 0
		return err
	})
	return clean && err == nil, err
}

// mergeTrees has git merge two versions of some files, as a forge would. The files are in order
// of their names, which have no spaces. It returns the merged tree, and the names with a conflict.
func (r *Repo) mergeTrees(ctx context.Context, b *sandbox, fork, target, head []entry) (tree string, conflicts []string, _ error) {
	forkID, forkErr := b.putCommit(fork, "")
	targetID, targetErr := b.putCommit(target, forkID)
	headID, headErr := b.putCommit(head, forkID)
	if err := errors.Join(forkErr, targetErr, headErr); err != nil {
		return "", nil, err
	}
	out, err := r.output(ctx, command{in: b, budget: blobBudget, args: []string{"merge-tree", "--write-tree", "--no-messages", "--name-only", targetID, headID}})
	switch printed := strings.Fields(out); {
	case err != nil && (!errors.Is(err, errNo) || len(printed) < 2):
		return "", nil, err
	case len(printed) == 0:
		return "", nil, errors.New("git merge-tree printed nothing")
	default:
		return printed[0], printed[1:], nil
	}
}

// putCommit writes a commit of files that are in order of their names. parent may be empty.
func (b *sandbox) putCommit(files []entry, parent string) (string, error) {
	tree, err := b.putTree(files)
	if err != nil {
		return "", err
	}
	if parent != "" {
		parent = "parent " + parent + "\n"
	}
	return b.put(kindCommit, fmt.Appendf(nil, "tree %s\n%sauthor humangate <> 0 +0000\ncommitter humangate <> 0 +0000\n\n", tree, parent))
}
