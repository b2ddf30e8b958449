package pull

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"

	"humangate/cmd/humangate/internal/interrupt"
	"humangate/config"
	"humangate/forge/git"
)

// patchBytes is more than the files that git will read for one patch can give.
const patchBytes = 256 << 20

// Diff is a pull request's change, as git has it.
type Diff struct {
	git.Patch
	// Unconfirmed is set if its hash is not the card's, and a policy that only
	// the bot knows could be why.
	Unconfirmed bool
	// HasPins is set if a workflow is routine only if a tag points to a commit. No tag
	// is looked up here, so the weight may not be the card's. The hash is the same either way.
	HasPins bool
}

// Diff computes the change at v's head, in the checkout if it is of this
// repository, and else in a temporary mirror. It changes nothing in the checkout.
func (r *Request) Diff(ctx context.Context, v Verdict) (d Diff, err error) {
	if r.remote.Name == "" || r.here.Shallow {
		return r.diffInMirror(ctx, v)
	}
	from := r.remote.Branch(v.Pull.Target)
	live, err := r.here.Branches(ctx, from)
	if err != nil {
		return d, err
	}
	q := git.Query{Head: v.Pull.Head, Target: live.Tips[v.Pull.Target], Rules: live.Tips[v.Repo.DefaultBranch]}
	if q.Target == "" || q.Rules == "" {
		return d, fmt.Errorf("%s lacks the branch %s or its default branch", from.URL, v.Pull.Target)
	}
	if err := r.here.Fetch(ctx, from, q.Head, q.Target, q.Rules); err != nil {
		return d, err
	}
	if err := r.here.NeedTrees(ctx, q.Head, q.Target, q.Rules); err != nil {
		return d, err
	}
	return diff(ctx, r.here.Repo, q, v)
}

func (r *Request) diffInMirror(ctx context.Context, v Verdict) (d Diff, err error) {
	remote, err := r.client.Remote(ctx, v.Repo)
	if err != nil {
		return d, err
	}
	dir, err := interrupt.TempDir()
	if err != nil {
		return d, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	mirrors, err := git.OpenMirrors(dir)
	if err != nil {
		return d, err
	}
	defer mirrors.Close()
	mirror, err := mirrors.Fetch(ctx, git.Want{Key: "review", Remote: remote,
		Commits: []string{v.Pull.Head}, Branches: slices.Compact([]string{v.Repo.DefaultBranch, v.Pull.Target})})
	if err != nil {
		return d, r.client.advise(fmt.Errorf("fetching the change: %w", err))
	}
	defer mirror.Release()
	return diff(ctx, mirror.Repo, git.Query{Head: v.Pull.Head, Target: mirror.Tips[v.Pull.Target], Rules: mirror.Tips[v.Repo.DefaultBranch]}, v)
}

func diff(ctx context.Context, repo *git.Repo, q git.Query, v Verdict) (d Diff, err error) {
	file, err := repo.Policy(ctx, q.Rules)
	if err != nil {
		return d, err
	}
	rules := config.ResolvePolicy(config.PolicySources{File: config.PolicyFile(file)})
	var hasPins atomic.Bool
	q.Policy, q.Tag = rules.Policy, func(context.Context, string, string, string) error {
		hasPins.Store(true)
		return errors.New("only the bot looks tags up")
	}
	change, err := repo.Change(ctx, q)
	if err != nil {
		return d, err
	}
	d.HasPins = hasPins.Load()
	if d.Unconfirmed = change.Hash != v.Marker.Hash; d.Unconfirmed && rules.Own {
		return d, errors.New("the change that git shows is not the one that the card names: a branch has just moved, or the card was edited; try again in a moment")
	}
	d.Patch, err = repo.Patch(ctx, change, patchBytes)
	return d, err
}
