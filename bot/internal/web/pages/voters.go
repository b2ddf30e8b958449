package pages

import (
	"context"
	"slices"

	"humangate/forge"
	"humangate/gate"
)

// voters reads the live rights of those who have voted in one repository, once for each.
type voters struct {
	forge Forge
	repo  forge.Repo
	teams []string
	known []gate.Member
}

// needs reports whether m's vote would fill a seat on the record's gate.
func (v *voters) needs(ctx context.Context, r gate.Record, m gate.Member) (bool, error) {
	if !r.WaitsFor(m) {
		return false, nil
	}
	for _, who := range r.Witnesses() {
		if who.ID == m.ID || slices.ContainsFunc(v.known, func(known gate.Member) bool { return known.ID == who.ID }) {
			continue
		}
		witness, err := v.forge.Member(ctx, v.repo, who, v.teams)
		if err != nil {
			return false, err
		}
		v.known = append(v.known, witness)
	}
	return r.NeedsVoteOf(m, v.known), nil
}
