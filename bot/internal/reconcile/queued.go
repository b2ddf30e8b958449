package reconcile

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/samber/lo"

	"humangate/bot/internal/live"
	"humangate/bot/internal/records"
	"humangate/forge"
	"humangate/forge/git"
	"humangate/gate"
)

// contentCauses are those that depend on the target's version of a file.
var contentCauses = []gate.Cause{gate.CauseGuard, gate.CauseProtected, gate.CauseThreshold}

// lack is what a change needs on top of those ahead of it in a merge queue, besides what it needs on its target.
type lack int

const (
	lacksNothing lack = iota
	lacksTop          // the quorum of a top level
	lacksAny          // any quorum of the base, since it may follow a rename to anywhere
)

// readQueue judges the change once more for each commit that a merge queue has
// put it on. Routine rules and guards read a file as it lands, and in a queue it
// lands on the pull requests ahead of it, which the target doesn't have yet.
// A base policy also minds where it lands.
func (g *gatherer) readQueue(ctx context.Context, snap *snapshot, f *facts) error {
	readsContent := func(p gate.Policy) bool { return len(p.Routine)+len(p.Guards) > 0 && !p.Observe }
	policy := f.applied()
	sides := policy.Sides()
	baseEnforced := policy.Base != nil && !sides[len(sides)-1].Observe
	if !f.Judged() || !baseEnforced && !slices.ContainsFunc(sides, readsContent) {
		return nil
	}
	lacks := map[string]lack{f.mirror.Tips[f.Pull.Target]: lacksNothing} // by the commit that it lands on
	f.lacks = map[string]lack{}
	for _, group := range snap.groups {
		base, queued := landsOn(snap.groups, group, snap.id.Number)
		if !queued {
			continue
		}
		if !lo.HasKey(lacks, base) {
			var err error
			if lacks[base], err = g.lacksOn(ctx, f, base); err != nil {
				return err
			}
		}
		f.lacks[group.Head] = lacks[base]
	}
	return nil
}

// landsOn returns the commit that a member of a group was put on. It finds none
// once the member's own group is gone: it has been merged, or group never will be.
func landsOn(all []records.Group, group records.Group, member int) (base string, found bool) {
	for range group.Members {
		if group.Number == member {
			return group.Base, true
		}
		ahead := group.Base
		if group, found = lo.Find(all, func(g records.Group) bool { return g.Head == ahead }); !found {
			break
		}
	}
	return "", false
}

// lacksOn returns whom the change needs on base, for a cause that it doesn't have on its target.
func (g *gatherer) lacksOn(ctx context.Context, f *facts, base string) (lack, error) {
	query := git.Query{Head: f.Pull.Head, Target: base, Rules: f.mirror.Tips[f.repo.DefaultBranch], Policy: f.applied()}
	query.Policy.Lines = 0 // they are the same on any target
	var landed gate.Change
	mirror, err := g.source.Fetch(ctx, f.repo, lo.Uniq([]string{query.Head, query.Target, query.Rules}), nil)
	if err == nil {
		defer mirror.Release()
		round := g.pins.Begin(f.repo)
		query.Tag = round.Confirm
		landed, err = mirror.Change(ctx, query)
		err = cmp.Or(err, f.endLookups(round))
	}
	// A group that makes no sense must not keep the pull request itself from being judged.
	if errors.Is(err, forge.ErrNotFound) || live.NeedsPush(err) {
		return lacksTop, nil
	} else if err != nil {
		return lacksNothing, err
	}
	asked, asks := gate.Demands(query.Policy, f.Change), gate.Demands(query.Policy, landed)
	if slices.ContainsFunc(asks, func(added gate.Reason) bool {
		return added.Base && (added.Cause == gate.CauseRule || added.Cause == gate.CauseStale) &&
			!slices.ContainsFunc(asked, func(r gate.Reason) bool { return r.Base && r.Cause == added.Cause && r.Rule == added.Rule })
	}) {
		return lacksAny, nil
	}
	trips := slices.ContainsFunc(asks, func(added gate.Reason) bool {
		return slices.Contains(contentCauses, added.Cause) && !slices.ContainsFunc(asked, func(r gate.Reason) bool {
			// Under a base, a policy that asks its top level's quorum anyway can't ask for more.
			return r.Base == added.Base && (r.Cause == added.Cause || query.Policy.Base != nil && r.Cause != gate.CauseRule)
		})
	})
	return lo.Ternary(trips, lacksTop, lacksNothing), nil
}

// unfit returns the heads of the groups in which a change needs a person, though its record is green.
func (f *facts) unfit(r gate.Record) []string {
	return lo.Keys(lo.PickBy(f.lacks, func(_ string, l lack) bool { return l == lacksAny || l == lacksTop && !approvedAtTop(r) }))
}

// approvedAtTop reports whether a change has every quorum that any of contentCauses could call for.
func approvedAtTop(r gate.Record) bool {
	has := func(base bool) bool {
		return slices.ContainsFunc(r.Gate.Terms.Quorums, func(q gate.Quorum) bool { return q.Rule == "" && q.Base == base })
	}
	return r.State == gate.Approved && has(false) && (r.Base.From == "" || has(true))
}
