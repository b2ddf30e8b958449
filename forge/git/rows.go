package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"humangate/forge/git/internal/objects"
	"humangate/gate"
	"humangate/internal/meaning/rule"
)

// The limits on a change.
const (
	maxRows         = 100_000
	maxPathBytes    = 32 << 10
	maxAllPathBytes = 16 << 20
	maxBases        = 32
)

var errRowLimit = fmt.Errorf("%w: the change has more than %d files, or %d MiB of paths; split it",
	ErrTooLarge, maxRows, maxAllPathBytes>>20)

func (r *Repo) mergeBases(ctx context.Context, head, target string) ([]string, error) {
	bases, err := r.objects.MergeBases(ctx, head, target)
	if declined(err) {
		var out string
		out, err = r.output(ctx, command{args: []string{"merge-base", "--all", head, target}, budget: blobBudget})
		bases = strings.Fields(out)
	}
	if errors.Is(err, errNo) || err == nil && len(bases) == 0 {
		return nil, ErrNoMergeBase
	} else if err != nil {
		return nil, err
	}
	bases = distinct(bases)
	if len(bases) > maxBases {
		return nil, fmt.Errorf("%w: the branch has more than %d merge bases; rebase it on its target", ErrTooLarge, maxBases)
	}
	return bases, nil
}

// rows returns the union of the rows from each base to head.
func (r *Repo) rows(ctx context.Context, bases []string, head string) ([]gate.Row, error) {
	var rows []gate.Row
	seen, pathBytes := map[gate.Row]bool{}, 0
	for _, base := range bases {
		err := r.diffTree(ctx, func(row gate.Row) error {
			if len(bases) > 1 {
				if seen[row] {
					return nil
				}
				seen[row] = true
			}
			rows, pathBytes = append(rows, row), pathBytes+len(row.Path)
			if len(rows) > maxRows || pathBytes > maxAllPathBytes {
				return errRowLimit
			}
			return nil
		}, base, head)
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// moved returns the target's version of each path of rows that it has changed since
// a base. With onlyRemoved, it looks only for the edited paths that the target has removed.
func (r *Repo) moved(ctx context.Context, bases []string, target string, rows []gate.Row, onlyRemoved bool) (map[gate.Path]rule.Version, error) {
	if slices.Equal(bases, []string{target}) {
		return nil, nil
	}
	var paths []string
	for _, row := range rows {
		if !onlyRemoved || row.OldMode != modeAbsent && row.NewMode != modeAbsent {
			paths = append(paths, string(row.Path))
		}
	}
	if paths = distinct(paths); len(paths) == 0 {
		return nil, nil
	}
	filter := "--diff-filter=ADMT"
	if onlyRemoved {
		filter = "--diff-filter=D"
	}
	moved := map[gate.Path]rule.Version{}
	note := func(row gate.Row) error {
		if _, ok := slices.BinarySearch(paths, string(row.Path)); ok && (!onlyRemoved || row.NewMode == modeAbsent) {
			moved[row.Path] = rule.VersionOf(row.Path, row.NewMode, row.NewID)
		}
		return nil
	}
	for _, base := range bases {
		err := r.objects.Diff(ctx, base, target, paths, asRows(note))
		if declined(err) {
			err = r.runDiffTree(ctx, note, filter, base, target)
		}
		if errors.Is(err, ErrTooLarge) {
			return nil, fmt.Errorf("%w: the target has changed too much since the branch left it; update the branch", ErrTooLarge)
		} else if err != nil {
			return nil, err
		}
	}
	return moved, nil
}

// diffTree visits the rows from one commit to another. Either may be the empty tree.
func (r *Repo) diffTree(ctx context.Context, visit func(gate.Row) error, from, to string) error {
	list := relay[gate.Row]{visit: visit}
	if err := r.objects.Diff(ctx, from, to, nil, asRows(list.inProcess)); !declined(err) {
		return err
	}
	return r.runDiffTree(ctx, list.fromGit, from, to)
}

func asRows(visit func(gate.Row) error) func(string, objects.Version, objects.Version) error {
	return func(path string, before, after objects.Version) error {
		return visit(gate.Row{OldMode: before.Mode, NewMode: after.Mode, OldID: before.ID, NewID: after.ID, Path: gate.Path(path)})
	}
}

func (r *Repo) runDiffTree(ctx context.Context, visit func(gate.Row) error, args ...string) error {
	args = append([]string{"diff-tree", "-r", "--raw", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none"}, args...)
	return r.run(ctx, command{args: append(args, "--"), budget: treeBudget}, func(out *bufio.Reader) error { return readRows(out, visit) })
}

var rawRow = regexp.MustCompile(`^:[0-7]{6} [0-7]{6} (?:[0-9a-f]{40} [0-9a-f]{40}|[0-9a-f]{64} [0-9a-f]{64}) [ADMT]$`)

// readRows parses a raw diff that was printed with -z and without renames.
func readRows(out *bufio.Reader, visit func(gate.Row) error) error {
	return eachRecord(out, func(about string) error {
		path, err := field(out, 0)
		if err != nil {
			return unexpected(err)
		}
		if !rawRow.MatchString(about) || path == "" {
			return fmt.Errorf("git diff-tree printed %.200q", about)
		}
		f := strings.Split(about[1:], " ")
		return visit(gate.Row{OldMode: f[0], NewMode: f[1], OldID: f[2], NewID: f[3], Path: gate.Path(path)})
	})
}
