package gitea

import (
	"cmp"
	"context"
	"slices"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/samber/lo"

	"humangate/forge"
	"humangate/forge/internal/adapter"
	"humangate/forge/internal/payload"
	"humangate/gate"
)

// Installed returns none: Gitea has no Apps.
func (f *Forge) Installed(context.Context) ([]forge.Repo, error) { return nil, nil }

// Repo looks a repository up by its id, or by name if it has none.
func (f *Forge) Repo(ctx context.Context, repo forge.Repo) (forge.Repo, error) {
	found, err := f.lookUp(ctx, repo)
	if err != nil {
		return forge.Repo{}, err
	}
	return found.Repo()
}

type repository struct {
	payload.Repository
	MergeStyle sdk.MergeStyle `json:"default_merge_style"`
}

func (f *Forge) lookUp(ctx context.Context, repo forge.Repo) (repository, error) {
	found, _, err := get[repository](ctx, f, "/%s", adapter.RepoRoute(repo))
	return found, adapter.Failed("reading the repository", err)
}

// Remote calls nobody. Gitea takes a token as the password of any user name.
func (f *Forge) Remote(_ context.Context, repo forge.Repo) (forge.Remote, error) {
	return forge.Remote{URL: f.url + "/" + adapter.RepoPath(repo) + ".git", User: "x-access-token", Password: f.token}, nil
}

// Pull returns a pull request and its repository. One opened by AGit has no
// source branch, and comes from "pull/N/head".
func (f *Forge) Pull(ctx context.Context, repo forge.Repo, number int) (forge.Repo, gate.Pull, error) {
	repo, found, err := f.TitledPull(ctx, repo, number)
	return repo, found.Pull, err
}

// TitledPull is Pull with the title.
func (f *Forge) TitledPull(ctx context.Context, repo forge.Repo, number int) (forge.Repo, forge.TitledPull, error) {
	reply, _, getErr := get[payload.Titled](ctx, f, "/repos/%s/pulls/%d", adapter.RepoPath(repo), number)
	found, pull, err := reply.WithRepo()
	if err = cmp.Or(getErr, err, payload.Confirm(repo, found)); err != nil {
		return forge.Repo{}, forge.TitledPull{}, adapter.Failed("reading the pull request", err)
	}
	return found, pull, nil
}

// OpenPulls returns the numbers of the open pull requests, in rising order.
func (f *Forge) OpenPulls(ctx context.Context, repo forge.Repo) ([]int, error) {
	numbers, err := list(func(page sdk.ListOptions) ([]int, *sdk.Response, error) {
		pulls, resp, err := f.api(ctx).ListRepoPullRequests(repo.Owner, repo.Name,
			sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateOpen, Sort: "oldest"})
		return lo.Map(lo.Compact(pulls), func(p *sdk.PullRequest, _ int) int { return int(p.Index) }), resp, err
	})
	slices.Sort(numbers)
	return slices.Compact(numbers), adapter.Failed("listing the pull requests", err)
}
