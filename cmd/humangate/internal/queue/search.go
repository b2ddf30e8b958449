package queue

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"humangate/cmd/humangate/internal/pull"
	"humangate/forge"
	"humangate/gate"
)

// callsAtOnce is well below the 100 that GitHub allows, and easy on a small Gitea.
const callsAtOnce = 8

// entry is a gate in the queue.
type entry struct {
	*pull.Request
	seen  pull.Glance // its Verdict is brought up to date before the gate is shown
	title string
	in    pull.Access

	passkey bool   // a comment can't carry this user's approval
	unsure  string // why it may not wait for this user after all
	alone   bool   // it is not to be read together with others
}

// findings is what a search has found, and what it could not read.
type findings struct {
	user   gate.Person
	gates  []*entry // the oldest first
	unread []error  // each starts with the name of a repository or a pull request
}

// search fails only if it can read no repository at all.
func search(ctx context.Context, f *pull.Forge, only forge.Repo) (findings, error) {
	found := findings{user: f.User()}
	repos, err := f.Repos(ctx, only)
	if err != nil {
		return found, err
	}
	type open struct {
		pull.Listed
		in pull.Access
	}
	pulls, unread := each(repos, func(repo pull.Access) (all []open, err error) {
		listed, err := f.Open(ctx, repo.Repo)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", repo.FullName(), err)
		}
		for _, l := range listed {
			all = append(all, open{l, repo})
		}
		return all, nil
	})
	if len(unread) > 0 && len(unread) == len(repos) {
		return found, fmt.Errorf("no repository can be read; %w", unread[0])
	}
	waiting, unseen := each(pulls, func(p open) ([]*entry, error) {
		switch g, err := p.Glance(ctx); {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", p, err)
		case g.Unreadable():
			return nil, fmt.Errorf("%s: %s", p, g.Doubt)
		case g.Marker.State == gate.Waiting:
			return []*entry{{Request: p.Request, seen: g, title: p.Title, in: p.in}}, nil
		}
		return nil, nil
	})
	rights := f.Rights()
	found.unread = append(unread, unseen...)
	found.gates = slices.DeleteFunc(waiting, func(e *entry) bool { return !e.waitsForUser(ctx, rights) })
	slices.SortFunc(found.gates, func(a, b *entry) int {
		return cmp.Or(a.seen.Record.Gate.OpenedAt.Compare(b.seen.Record.Gate.OpenedAt),
			cmp.Compare(a.in.FullName(), b.in.FullName()), cmp.Compare(a.seen.Pull.Number, b.seen.Pull.Number))
	})
	return found, ctx.Err()
}

// each reads all items, some at a time. One that fails stops no other. Results and errors are in the items' order.
func each[T, R any](items []T, read func(T) ([]R, error)) ([]R, []error) {
	results, errs := make([][]R, len(items)), make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(callsAtOnce)
	for i, item := range items {
		group.Go(func() error {
			results[i], errs[i] = read(item)
			return nil
		})
	}
	_ = group.Wait() // none returns an error
	return slices.Concat(results...), slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}
