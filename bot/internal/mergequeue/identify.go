package mergequeue

import (
	"context"
	"errors"
	"slices"

	"humangate/bot/internal/records"
	"humangate/forge"
	"humangate/forge/git"
	"humangate/gate"
)

// identifyAll fills in the members of the groups that lack them, where it can.
func (t Tracker) identifyAll(ctx context.Context, repo forge.Repo, groups []records.Group) error {
	for i := range groups {
		if !unidentified(groups[i]) {
			continue
		}
		err := t.identify(ctx, repo, groups, &groups[i])
		// One group that makes no sense must not hold up the others.
		if err != nil && !errors.Is(err, forge.ErrNotFound) && !errors.Is(err, git.ErrNoMergeBase) && !errors.Is(err, git.ErrTooLarge) {
			return err
		}
	}
	return nil
}

// identify finds the pull requests in a group: its own, and those of the groups
// that it is built on, down to a commit of the target. If the chain doesn't lead
// there, it leaves the group as it is.
func (t Tracker) identify(ctx context.Context, repo forge.Repo, groups []records.Group, top *records.Group) error {
	var members []int
	heads, group := map[int]string{}, *top
	for {
		if group.Number == 0 || group.Base == "" || group.Target != top.Target || slices.Contains(members, group.Number) {
			return nil
		}
		members = append(members, group.Number)
		if head := group.Heads[group.Number]; head != "" {
			heads[group.Number] = head
		} else if !group.Announced {
			head, err := t.queuedHead(ctx, repo, group.Group)
			if err != nil || head == "" {
				return err
			}
			heads[group.Number] = head
		}
		ahead := slices.IndexFunc(groups, withHead(group.Base))
		if ahead < 0 {
			break
		}
		group = groups[ahead]
	}
	mirror, err := t.Source.Fetch(ctx, repo, []string{group.Base}, []string{group.Target})
	if err != nil {
		return err
	}
	defer mirror.Release()
	rooted, err := mirror.Contains(ctx, mirror.Tips[group.Target], group.Base)
	if err == nil && rooted {
		top.Members, top.Heads = members, heads
	}
	return err
}

// queuedHead returns the head of the group's pull request if the group adds
// exactly that change to its base, or else "". A branch's name alone proves
// nothing: believed, it would lend a pull request's green to any commit.
func (t Tracker) queuedHead(ctx context.Context, repo forge.Repo, group forge.Group) (string, error) {
	repo, pull, err := t.Source.Pull(ctx, repo, group.Number)
	if err != nil {
		return "", err
	}
	mirror, err := t.Source.Fetch(ctx, repo, slices.Compact(slices.Sorted(slices.Values([]string{group.Base, group.Head, pull.Head}))), nil)
	if err != nil {
		return "", err
	}
	defer mirror.Release()
	query := git.Query{Head: pull.Head, Target: group.Base, Rules: group.Base, Policy: gate.Policy{HashAll: true}}
	own, err := mirror.Change(ctx, query)
	if err != nil {
		return "", err
	}
	query.Head = group.Head
	added, err := mirror.Change(ctx, query)
	if err != nil {
		return "", err
	}
	if added.Hash != own.Hash { // as it is if the base has changed one of the same files
		if merged, err := mirror.IsMerge(ctx, group.Head, group.Base, pull.Head); err != nil || !merged {
			return "", err
		}
	}
	return pull.Head, nil
}
