package bot

import (
	"context"
	"fmt"
	"slices"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

// A merge queue's group is never counted as a batch. Each of its pull requests
// puts its own verdict on the group's commit, as twins do on theirs, so the
// worst wins and a later /deny reaches the group too.

func groupSpot(repo forge.Repo, group records.Group) records.Spot {
	return records.Spot{Commit: group.Head, Context: gate.Context(group.Target, repo.DefaultBranch)}
}

// groupClaim returns the pull request's say on a group that it is in.
func (r *run) groupClaim(pull gate.Pull, stake records.Stake, verdict gate.Claim) records.Claim {
	group := r.groups[slices.IndexFunc(r.groups, func(g records.Group) bool { return groupSpot(r.repo, g) == stake.Spot })]
	switch {
	case pull.Merged:
		verdict.State, verdict.Status = gate.Approved, gate.NewStatus(gate.Success, fmt.Sprintf("#%d is merged", r.id.Number), r.link())
	case verdict.Status.Signal == "" || pull.Head != stake.Head || pull.Target != group.Target:
		verdict.State = gate.Denied
		verdict.Status = gate.NewStatus(gate.Failure, fmt.Sprintf("#%d is not what it was when it was queued", r.id.Number), r.link())
	}
	return records.Claim{Claim: verdict, Group: group.Members}
}

// groupsChanged brings the stored merge queues up to date, and has the pull
// requests of groups that came or went looked at.
func (s *site) groupsChanged(ctx context.Context, job *store.Job, tx *store.Tx, repo forge.Repo, news records.News) error {
	id := s.repoID(repo)
	stored, err := id.Groups().Load(ctx, s.store)
	if err != nil {
		return err
	}
	groups, err := s.nextGroups(ctx, repo, stored.Value, news)
	if err != nil || len(groups)+len(stored.Value) == 0 {
		return err
	}
	for i, group := range groups {
		if group.Members != nil {
			continue
		}
		if groups[i].Members, err = s.identify(ctx, repo, groups, group); err != nil {
			return err
		}
		if groups[i].Members == nil {
			if err := s.unidentified(ctx, job, repo, group); err != nil {
				return err
			}
		}
	}
	if stored.Update(tx, groups) {
		for _, group := range slices.Concat(stored.Value, groups) {
			for _, number := range group.Members {
				id.Pull(number).Job().Schedule(tx, time.Now())
			}
		}
	}
	return nil
}

func (s *site) nextGroups(ctx context.Context, repo forge.Repo, known []records.Group, news records.News) ([]records.Group, error) {
	var live []forge.Group
	if queuer, ok := s.forge.(forge.Queuer); ok && news.Groups {
		var err error
		if live, err = queuer.Groups(ctx, repo); err != nil {
			return nil, fmt.Errorf("listing the merge queue: %w", err)
		}
	} else {
		for _, group := range known {
			if group.Head != news.Event.Group.Head {
				live = append(live, group.Group)
			}
		}
		if news.Event.Kind == forge.GroupQueued {
			live = append(live, news.Event.Group)
		}
	}
	groups := make([]records.Group, len(live))
	for i, group := range live {
		groups[i].Group = group
		if j := slices.IndexFunc(known, func(k records.Group) bool { return k.Head == group.Head }); j >= 0 {
			groups[i] = known[j]
		}
	}
	return groups, nil
}

// identify returns the pull requests in a group: its own, and those of the
// groups that it is built on, down to a commit of the target. If the chain
// doesn't lead there, it returns nil.
func (s *site) identify(ctx context.Context, repo forge.Repo, groups []records.Group, group records.Group) ([]int, error) {
	var members []int
	for target := group.Target; ; {
		if group.Number == 0 || group.Base == "" || group.Target != target || slices.Contains(members, group.Number) {
			return nil, nil
		}
		members = append(members, group.Number)
		ahead := slices.IndexFunc(groups, func(g records.Group) bool { return g.Head == group.Base })
		if ahead < 0 {
			break
		}
		group = groups[ahead]
	}
	mirror, err := s.fetch(ctx, repo, []string{group.Base}, []string{group.Target})
	if err != nil {
		return nil, err
	}
	defer mirror.Release()
	if rooted, err := mirror.Contains(ctx, mirror.Tips[group.Target], group.Base); err != nil || !rooted {
		return nil, err
	}
	return members, nil
}

func (s *site) unidentified(ctx context.Context, job *store.Job, repo forge.Repo, group records.Group) error {
	_, policy, err := s.lastPolicy(ctx, s.repoID(repo))
	if err != nil || !policy.Gates(group.Target, repo.DefaultBranch) {
		return err
	}
	status := gate.NewStatus(gate.Failure, "Can't tell which pull requests are in this group. Queue them again", "")
	if policy.Observe {
		status = gate.NewStatus(gate.Success, "Observing only; can't tell which pull requests are in this group", "")
	}
	return s.changeStatus(ctx, repo, groupSpot(repo, group), job, func(_ *records.Commit, change *statusChange) error {
		change.alone = status
		return nil
	})
}
