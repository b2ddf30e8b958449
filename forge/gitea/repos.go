package gitea

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/cenkalti/backoff/v5"
	"github.com/samber/lo"

	"humangate/forge"
	"humangate/forge/internal/adapter"
	"humangate/forge/internal/payload"
	"humangate/gate"
	"humangate/internal/rest"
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
	reply, _, getErr := get[payload.PullRequest](ctx, f, "/repos/%s/pulls/%d", adapter.RepoPath(repo), number)
	found, pull, err := reply.WithRepo()
	if err = cmp.Or(getErr, err, payload.Confirm(repo, found)); err != nil {
		return forge.Repo{}, gate.Pull{}, adapter.Failed("reading the pull request", err)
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

// Merge merges exactly head. It is repeated only while Gitea says that it is
// still testing the merge, as it does for a moment after each push.
func (f *Forge) Merge(ctx context.Context, repo forge.Repo, number int, head string) error {
	if !payload.IsCommit(head) { // given no head, Gitea merges whatever is there
		return fmt.Errorf("merging needs a full commit id: %w", forge.ErrRefused)
	}
	found, err := f.lookUp(ctx, repo)
	if err != nil {
		return err
	}
	how := sdk.MergePullRequestOption{Style: cmp.Or(found.MergeStyle, sdk.MergeStyleMerge), HeadCommitId: head}
	_, err = backoff.Retry(ctx, func() (bool, error) {
		merged, _, err := f.api(rest.Once(ctx)).MergePullRequest(found.Owner.Login, found.Name, int64(number), how)
		if err == nil && !merged {
			err = errors.New("the reply doesn't confirm the merge")
		}
		if err != nil && !stillTesting(err) {
			return false, backoff.Permanent(err)
		}
		return merged, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(400*time.Millisecond)), backoff.WithMaxTries(10))
	err = adapter.Failed("merging", err)
	if rest.StatusOf(err) == http.StatusForbidden {
		return fmt.Errorf("%w: %w", forge.ErrRefused, err)
	}
	return err
}

func stillTesting(err error) bool {
	reply, ok := errors.AsType[*rest.Error](err)
	return ok && reply.Status == http.StatusMethodNotAllowed && strings.Contains(reply.Message, "try again later")
}
