package checkout

import (
	"context"
	"strings"

	"github.com/samber/lo"

	"humangate/gate"
)

const submoduleMode = "160000"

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

// DirtySubmodules returns the submodules of the latest snapshot that have
// uncommitted changes of their own.
func (c *Checkout) DirtySubmodules(ctx context.Context) ([]Version, error) {
	return versions(ctx, c.quiet.withEnv("GIT_INDEX_FILE="+c.scratchIndex()), true, "diff-files", "--ignore-submodules=none")
}

// versions returns the new side of a diff: its submodules, or else its files.
func versions(ctx context.Context, git runner, submodules bool, command string, args ...string) (found []Version, err error) {
	raw, err := git.output(ctx, append([]string{command, "--raw", "-z", "--no-renames", "--no-abbrev"}, args...)...)
	for fields := strings.Split(raw, "\x00"); len(fields) > 2; fields = fields[2:] {
		if row := strings.Fields(fields[0]); len(row) == 5 && (row[1] == submoduleMode) == submodules {
			found = append(found, Version{gate.Path(fields[1]), row[3]})
		}
	}
	return found, err
}
