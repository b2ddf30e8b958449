package checkout

import (
	"context"
	"strings"

	"github.com/samber/lo"

	"humangate/gate"
)

// SubmoduleMode is the mode that a submodule has in a tree.
const SubmoduleMode = "160000"

// Version is what a path holds in an index.
type Version struct {
	Path gate.Path
	ID   string
}

// OnlyStaged returns the staged changes that the working tree has taken back,
// given the paths in which it differs from s.Head. Only the index has them, and
// Commit replaces the index.
func (c *Checkout) OnlyStaged(ctx context.Context, s Snapshot, uncommitted []gate.Path) (_ []Version, err error) {
	base := s.Head
	if base == "" {
		if base, err = c.quiet.output(ctx, "mktree"); err != nil {
			return nil, err
		}
	}
	staged, err := versions(ctx, c.quiet, false, "diff-index", "--cached", "--ita-invisible-in-index", "--diff-filter=AMT", base)
	return lo.WithoutBy(staged, func(v Version) gate.Path { return v.Path }, uncommitted...), err
}

// Untracked returns the paths that s has, and the user's index lacks.
func (c *Checkout) Untracked(ctx context.Context, s Snapshot) ([]gate.Path, error) {
	return c.notInIndex(ctx, s.Tree)
}

// StagedRemovals returns the paths whose removal is staged, though s has them.
func (c *Checkout) StagedRemovals(ctx context.Context, s Snapshot) ([]gate.Path, error) {
	if s.Head == "" {
		return nil, nil
	}
	removed, err := c.notInIndex(ctx, s.Head)
	if err != nil || len(removed) == 0 {
		return nil, err
	}
	untracked, err := c.Untracked(ctx, s)
	return lo.Intersect(removed, untracked), err
}

func (c *Checkout) notInIndex(ctx context.Context, tree string) ([]gate.Path, error) {
	return paths(ctx, c.quiet, "diff-index", "--cached", "--name-only", "-z", "--no-renames", "--ignore-submodules=none", "--diff-filter=D", tree)
}

// DirtySubmodules returns the submodules of the latest snapshot that have
// uncommitted changes of their own.
func (c *Checkout) DirtySubmodules(ctx context.Context) ([]Version, error) {
	return versions(ctx, c.onSnapshot(), true, "diff-files", "--ignore-submodules=none")
}

// versions returns the new side of a diff: its submodules, or else its files.
func versions(ctx context.Context, git runner, submodules bool, command string, args ...string) (found []Version, err error) {
	raw, err := git.output(ctx, append([]string{command, "--raw", "-z", "--no-renames", "--no-abbrev"}, args...)...)
	for fields := strings.Split(raw, "\x00"); len(fields) > 2; fields = fields[2:] {
		if row := strings.Fields(fields[0]); len(row) == 5 && (row[1] == SubmoduleMode) == submodules {
			found = append(found, Version{gate.Path(fields[1]), row[3]})
		}
	}
	return found, err
}
