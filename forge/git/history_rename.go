package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"humangate/gate"
)

// unpaired is a change whose exact renames are known, with the files that may
// still be renames with edits.
type unpaired struct {
	change         *gate.Change
	renames        map[gate.Path]gate.Path
	deleted, added []entry
}

func pairExact(c *gate.Change) unpaired {
	var deleted, added []entry
	for _, f := range c.Files {
		switch row := f.Rows[0]; {
		case f.Counted() && f.Op == gate.Deleted:
			deleted = append(deleted, entry{row.OldMode, row.OldID, f.Path})
		case f.Counted() && f.Op == gate.Added:
			added = append(added, entry{row.NewMode, row.NewID, f.Path})
		}
	}
	renames := map[gate.Path]gate.Path{}
	deleted, added = pairBy(func(e entry) string { return e.content() + path.Base(string(e.path)) }, renames, deleted, added)
	deleted, added = pairBy(entry.content, renames, deleted, added)
	special := func(e entry) bool { return !isFile(e.mode) }
	return unpaired{c, renames, slices.DeleteFunc(deleted, special), slices.DeleteFunc(added, special)}
}

// pairAll is pairRenames for many changes at once.
func (r *Repo) pairAll(ctx context.Context, changes []*gate.Change) error {
	var all, inexact []unpaired
	for _, c := range changes {
		u := pairExact(c)
		if all = append(all, u); len(u.deleted) > 0 && len(u.added) > 0 {
			inexact = append(inexact, u)
		}
	}
	if err := r.pairSimilar(ctx, inexact); err != nil {
		return err
	}
	for _, u := range all {
		if len(u.renames) > 0 {
			*u.change = u.change.Pair(u.renames)
		}
	}
	return nil
}

// pairSimilar halves the batch until its blobs are within the limit for one change.
func (r *Repo) pairSimilar(ctx context.Context, batch []unpaired) error {
	if len(batch) == 0 {
		return nil
	}
	var files []entry
	var ids []string
	for n, u := range batch {
		for side, entries := range [][]entry{u.deleted, u.added} {
			folder := gate.Path(pairName(2*n+side) + "/")
			files = append(files, entry{modeFile, u.deleted[0].id, folder + placeholder})
			for _, e := range entries {
				files, ids = append(files, entry{e.mode, e.id, folder + e.path}), append(ids, e.id)
			}
		}
	}
	err := r.needBlobs(ctx, ids, maxBlobBytes)
	if err == nil {
		slices.SortFunc(files, func(a, b entry) int { return cmp.Compare(a.path, b.path) })
		err = r.inSandbox(formatOf(ids[0]), func(b *sandbox) error { return r.compareSides(ctx, b, batch, files) })
	}
	switch {
	case !errors.Is(err, ErrTooLarge):
		return err
	case len(batch) == 1:
		batch[0].change.Oversize = true
		return nil
	}
	if err := r.pairSimilar(ctx, batch[:len(batch)/2]); err != nil {
		return err
	}
	return r.pairSimilar(ctx, batch[len(batch)/2:])
}

// compareSides takes files in numbered folders, two for each change of batch.
func (r *Repo) compareSides(ctx context.Context, b *sandbox, batch []unpaired, files []entry) error {
	if err := r.stage(ctx, b, files); err != nil {
		return err
	}
	root, err := r.output(ctx, command{in: b, args: []string{"write-tree"}})
	if err != nil {
		return err
	}
	sides, err := r.output(ctx, command{in: b, args: []string{"ls-tree", "--object-only", strings.TrimSpace(root)}})
	if err != nil {
		return err
	}
	var questions []string
	for two := range slices.Chunk(strings.Fields(sides), 2) {
		questions = append(questions, strings.Join(two, " "))
	}
	out, err := r.output(ctx, command{in: b, budget: blobBudget, stdin: lines(questions),
		args: []string{"diff-tree", "--stdin", "-r", "-z", "-M", "-l1000", "--name-status", "--diff-filter=R"}})
	if err != nil {
		return err
	}
	// git repeats each question on a line, and answers with status, from and to.
	for n, question := range questions {
		var asked bool
		if out, asked = strings.CutPrefix(out, question+"\n"); !asked || len(questions) != len(batch) {
			return fmt.Errorf("git diff-tree printed %.200q", out)
		}
		for strings.HasPrefix(out, "R") {
			f := strings.SplitN(out, "\x00", 4)
			if len(f) < 4 {
				return fmt.Errorf("git diff-tree printed %.200q", out)
			}
			batch[n].renames[gate.Path(f[2])], out = gate.Path(f[1]), f[3]
		}
	}
	return nil
}
