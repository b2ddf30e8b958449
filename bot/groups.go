package bot

import (
	"cmp"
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
	queued := cmp.Or(group.Heads[r.id.Number], stake.Head)
	switch {
	case pull.Merged:
		verdict.State, verdict.Status = gate.Approved, gate.NewStatus(gate.Success, fmt.Sprintf("#%d is merged", r.id.Number), r.link())
	case verdict.Status.Signal == "" || pull.Head != queued || pull.Target != group.Target:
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
	groups := announced(stored.Value, news.Event)
	if !news.Groups {
		if err := s.identifyAll(ctx, repo, groups); err != nil {
			return err
		}
	}
	// Deliveries come in any order, so a group may be built on one that hasn't been announced yet.
	if news.Groups || slices.ContainsFunc(groups, unknown) {
		if groups, err = s.listed(ctx, repo, groups, news.Event.Group); err != nil {
			return err
		}
		if err := s.identifyAll(ctx, repo, groups); err != nil {
			return err
		}
	}
	if len(groups)+len(stored.Value) == 0 {
		return nil
	}
	for _, group := range groups {
		if unknown(group) {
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

func unknown(group records.Group) bool { return group.Members == nil }

func withHead(head string) func(records.Group) bool {
	return func(group records.Group) bool { return group.Head == head }
}

// announced returns the groups as an event leaves them.
func announced(known []records.Group, event forge.Event) []records.Group {
	groups := slices.DeleteFunc(slices.Clone(known), withHead(event.Group.Head))
	if event.Kind == forge.GroupQueued {
		groups = append(groups, records.Group{Group: event.Group, Announced: true})
	}
	return groups
}

// listed returns the groups that the forge has now, with what is known of them.
// On the group that an event has just told of, the event is believed.
func (s *site) listed(ctx context.Context, repo forge.Repo, known []records.Group, told forge.Group) ([]records.Group, error) {
	queuer, ok := s.forge.(forge.Queuer)
	if !ok {
		return known, nil
	}
	live, err := queuer.Groups(ctx, repo)
	if err != nil {
		return nil, fmt.Errorf("listing the merge queue: %w", err)
	}
	groups := slices.DeleteFunc(slices.Clone(known), func(g records.Group) bool {
		return g.Head != told.Head && !slices.ContainsFunc(live, func(l forge.Group) bool { return l.Head == g.Head })
	})
	for _, group := range live {
		if group.Head != told.Head && !slices.ContainsFunc(groups, withHead(group.Head)) {
			groups = append(groups, records.Group{Group: group})
		}
	}
	return groups, nil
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
