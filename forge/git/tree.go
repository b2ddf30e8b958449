package git

import (
	"bufio"
	"context"
	"strings"

	"humangate/forge/git/internal/objects"
	"humangate/gate"
)

// entry is one name in a tree.
type entry struct {
	mode, id string
	path     gate.Path
}

// relay lets git finish a list that was begun in process. Both give the same
// items in the same order, so git's first ones have been visited already.
type relay[T any] struct {
	visit   func(T) error
	visited int
}

func (r *relay[T]) inProcess(item T) error {
	err := r.visit(item)
	r.visited++
	return err
}

func (r *relay[T]) fromGit(item T) error {
	if r.visited--; r.visited >= 0 {
		return nil
	}
	return r.visit(item)
}

// eachFile visits the files, symlinks and submodules of a commit.
func (s *store) eachFile(ctx context.Context, commit string, visit func(entry) error) error {
	list := relay[entry]{visit: visit}
	err := s.objects.List(ctx, commit, func(path string, v objects.Version) error {
		return list.inProcess(entry{v.Mode, v.ID, gate.Path(path)})
	})
	if !declined(err) {
		return err
	}
	return s.lsTree(ctx, list.fromGit, "-r", commit)
}

// entryAt returns what a commit has at a path, which may be a folder, or else the zero entry.
// The path must have no character that git would take for a pattern.
func (s *store) entryAt(ctx context.Context, commit string, path gate.Path) (at entry, err error) {
	v, err := s.objects.Lookup(ctx, commit, string(path))
	if declined(err) {
		err = s.lsTree(ctx, func(e entry) error {
			at = e
			return nil
		}, commit, "--", string(path))
	} else if v.Mode != "" {
		at = entry{v.Mode, v.ID, path}
	}
	return at, err
}

func (s *store) lsTree(ctx context.Context, visit func(entry) error, args ...string) error {
	c := command{args: append([]string{"ls-tree", "-z", "--full-tree"}, args...), budget: treeBudget}
	return s.run(ctx, c, func(out *bufio.Reader) error {
		return eachRecord(out, func(line string) error {
			about, path, _ := strings.Cut(line, "\t")
			mode, about, _ := strings.Cut(about, " ")
			_, id, _ := strings.Cut(about, " ")
			return visit(entry{mode, id, gate.Path(path)})
		})
	})
}
