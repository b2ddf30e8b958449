package git

import (
	"context"

	"github.com/samber/lo"

	"humangate/gate"
)

// Generated returns the linguist-generated attribute of paths at a commit, as [gate.Classify] takes it.
func (r *Repo) Generated(ctx context.Context, commit string, paths []gate.Path) (map[gate.Path]bool, error) {
	if err := checkIDs(commit); err != nil {
		return nil, err
	}
	return r.generated(ctx, commit, lo.Map(paths, func(p gate.Path, _ int) gate.Row { return gate.Row{Path: p} }), gate.Policy{})
}
