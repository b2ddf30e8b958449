package git

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"humangate/gate"
)

// pairRenames makes one file of each counted deletion and addition that git
// would call a rename.
func (r *Repo) pairRenames(ctx context.Context, c gate.Change) (gate.Change, error) {
	var deleted, added []entry
	for _, f := range c.Files {
		switch row := f.Rows[0]; {
		case f.Counted() && f.Op == gate.Deleted:
			deleted = append(deleted, entry{row.OldMode, row.OldID, f.Path})
		case f.Counted() && f.Op == gate.Added:
			added = append(added, entry{row.NewMode, row.NewID, f.Path})
		}
	}
	if len(deleted) == 0 || len(added) == 0 {
		return c, nil
	}

	renames := map[gate.Path]gate.Path{}
	deleted, added = pairBy(func(e entry) string { return e.content() + path.Base(string(e.path)) }, renames, deleted, added)
	deleted, added = pairBy(entry.content, renames, deleted, added)

	special := func(e entry) bool { return !isFile(e.mode) }
	similar, err := r.similar(ctx, slices.DeleteFunc(deleted, special), slices.DeleteFunc(added, special))
	if errors.Is(err, ErrTooLarge) {
		c.Oversize = true
	} else if err != nil {
		return c, err
	}
	maps.Copy(renames, similar)
	return c.Pair(renames), nil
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

// similar has git pair files by likeness, between two trees that hold nothing else.
func (r *Repo) similar(ctx context.Context, deleted, added []entry) (renames map[gate.Path]gate.Path, err error) {
	if len(deleted) == 0 || len(added) == 0 {
		return nil, nil
	}
	var files []entry
	var ids []string
	for side, entries := range map[gate.Path][]entry{"old/": deleted, "new/": added} {
		for _, e := range entries {
			files, ids = append(files, entry{e.mode, e.id, side + e.path}), append(ids, e.id)
		}
	}
	if err := r.needBlobs(ctx, ids, maxBlobBytes); err != nil {
		return nil, err
	}
	// An index is quick to fill in order. git may skip every real path, and each
	// side must still exist.
	files = append(files, entry{modeFile, ids[0], "old/" + placeholder}, entry{modeFile, ids[0], "new/" + placeholder})
	slices.SortFunc(files, func(a, b entry) int { return cmp.Compare(a.path, b.path) })

	var out string
	err = r.inSandbox(formatOf(ids[0]), func(b *sandbox) error {
		if err := r.stage(ctx, b, files); err != nil {
			return err
		}
		tree, err := r.output(ctx, command{in: b, args: []string{"write-tree"}})
		if err != nil {
			return err
		}
		tree = strings.TrimSpace(tree)
		out, err = r.output(ctx, command{in: b, budget: blobBudget,
			args: []string{"diff-tree", "-r", "-z", "-M", "-l1000", "--name-status", "--diff-filter=R", tree + ":old", tree + ":new"}})
		return err
	})
	if err != nil {
		return nil, err
	}
	renames = map[gate.Path]gate.Path{}
	for f := strings.Split(out, "\x00"); len(f) > 3; f = f[3:] { // status, from, to
		renames[gate.Path(f[2])] = gate.Path(f[1])
	}
	return renames, nil
}

const placeholder = ".humangate-placeholder"
