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

// pairExact finds the renames without edits, by blob id alone. Files that keep
// their base name are paired first.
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

// content is the same for files that are exact copies, executable or not.
func (e entry) content() string { return e.mode[:3] + e.id }

// pairBy adds the files with equal keys to renames, and returns the others.
func pairBy(key func(entry) string, renames map[gate.Path]gate.Path, deleted, added []entry) (stillDeleted, stillAdded []entry) {
	sources := map[string][]gate.Path{}
	for _, e := range deleted {
		sources[key(e)] = append(sources[key(e)], e.path)
	}
	taken := map[gate.Path]bool{}
	for _, e := range added {
		from := sources[key(e)]
		if len(from) == 0 {
			stillAdded = append(stillAdded, e)
			continue
		}
		renames[e.path], taken[from[0]], sources[key(e)] = from[0], true, from[1:]
	}
	return slices.DeleteFunc(deleted, func(e entry) bool { return taken[e.path] }), stillAdded
}

// pairRenames makes one file of each counted deletion and addition that git
// would call a rename. The changes share their git processes.
func (r *Repo) pairRenames(ctx context.Context, changes ...*gate.Change) error {
	var all, inexact []unpaired
	for _, c := range changes {
		u := pairExact(c)
		if all = append(all, u); len(u.deleted) > 0 && len(u.added) > 0 && !r.recallMoves(u) {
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

// move is a rename with edits, as indexes among the deleted and the added files.
type move struct{ from, to int32 }

// maxMoves is the most that are remembered for one change.
const maxMoves = 1000

func (u unpaired) key() string { return keyOf(u.deleted...) + keyOf(u.added...) }

// recallMoves adds the renames with edits to u, if git has compared the same files before.
func (s *store) recallMoves(u unpaired) bool {
	moves, ok := s.known.renames.Get(u.key())
	for _, m := range moves {
		u.renames[u.added[m.to].path] = u.deleted[m.from].path
	}
	return ok
}

func (s *store) rememberMoves(u unpaired) {
	sources := make(map[gate.Path]int32, len(u.deleted))
	for i, e := range u.deleted {
		sources[e.path] = int32(i)
	}
	var moves []move
	for i, e := range u.added {
		if from, ok := u.renames[e.path]; ok {
			moves = append(moves, move{sources[from], int32(i)})
		}
	}
	if len(moves) <= maxMoves {
		s.known.renames.Add(u.key(), moves)
	}
}

// pairSimilar has git pair files by likeness. It halves the batch until its
// blobs are within the limit for one change.
func (r *Repo) pairSimilar(ctx context.Context, batch []unpaired) error {
	var ids []string
	for _, u := range batch {
		for _, e := range slices.Concat(u.deleted, u.added) {
			ids = append(ids, e.id)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	err := r.needBlobs(ctx, ids, maxBlobBytes)
	if err == nil {
		err = r.inSandbox(formatOf(ids[0]), func(b *sandbox) error { return r.compareSides(ctx, b, batch) })
	}
	switch {
	case err == nil:
		for _, u := range batch {
			r.rememberMoves(u)
		}
		return nil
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

func (r *Repo) compareSides(ctx context.Context, b *sandbox, batch []unpaired) error {
	script, aliases := sides(batch)
	commits, err := r.output(ctx, command{in: b, stdin: script, args: []string{"fast-import", "--quiet", "--depth=0"}})
	if err != nil {
		return err
	}
	out, err := r.output(ctx, command{in: b, budget: blobBudget, stdin: commits,
		args: []string{"diff-tree", "--stdin", "--no-commit-id", "-r", "-M", "-l1000", "--name-status", "--diff-filter=R"}})
	if err != nil {
		return err
	}
	for line := range strings.Lines(out) {
		f := strings.Fields(line) // status, from, to
		if len(f) != 3 || aliases[f[1]].path == "" || aliases[f[2]].path == "" {
			return fmt.Errorf("git diff-tree printed %.200q", line)
		}
		from, to := aliases[f[1]], aliases[f[2]]
		batch[to.change].renames[to.path] = from.path
	}
	return nil
}

// alias is the file that a made-up path stands for.
type alias struct {
	change int // its index in the batch
	path   gate.Path
}

// sides returns a script for fast-import, which writes all trees into one file.
// For each change it makes a commit with only the deleted files, and on top one
// with only the added files, whose id it prints.
//
// The paths are made up, since git refuses some that an author can push. They
// keep what git goes by: the files' order, and which have the same name.
func sides(batch []unpaired) (string, map[string]alias) {
	var script strings.Builder
	aliases, names := map[string]alias{}, map[string]int{}
	for n, u := range batch {
		for _, side := range [][]entry{u.deleted, u.added} {
			script.WriteString("commit refs/heads/sides\nmark :1\ncommitter humangate <> 0 +0000\ndata 0\ndeleteall\n")
			for _, e := range side {
				name := path.Base(string(e.path))
				names[name] = cmp.Or(names[name], len(names)+1)
				// Two levels, because fast-import searches a folder from its start.
				madeUp := fmt.Sprintf("%03d/%03d/%d", len(aliases)/256, len(aliases)%256, names[name])
				aliases[madeUp] = alias{n, e.path}
				fmt.Fprintf(&script, "M %s %s %s\n", e.mode, e.id, madeUp)
			}
		}
		script.WriteString("\nget-mark :1\n")
	}
	return script.String(), aliases
}
