package github

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	sdk "github.com/google/go-github/v66/github"
	"github.com/samber/lo"

	"humangate/forge"
	"humangate/forge/internal/adapter"
	"humangate/forge/internal/payload"
	"humangate/gate"
)

// Installed returns the repositories that have the App, but for archived ones,
// which take no writes. If some installations fail, the error comes with the
// repositories of the others.
func (f *Forge) Installed(ctx context.Context) ([]forge.Repo, error) {
	if f.app == nil {
		return nil, nil
	}
	sessions, err := f.app.active(ctx)
	if err != nil {
		return nil, adapter.Failed("listing the App's installations", err)
	}
	var all []forge.Repo
	for _, s := range sessions {
		repos, listErr := s.repos(ctx)
		all = append(all, repos...)
		err = errors.Join(err, adapter.Failed(fmt.Sprintf("listing the repositories of installation %d", s.installation), listErr))
	}
	return all, err
}

func (s *session) repos(ctx context.Context) ([]forge.Repo, error) {
	found, err := list(func(page sdk.ListOptions) ([]payload.Repository, *sdk.Response, error) {
		reply, resp, err := get[struct {
			Repositories []payload.Repository `json:"repositories"`
		}](ctx, s, fmt.Sprintf("installation/repositories?per_page=%d&page=%d", page.PerPage, page.Page), "")
		return reply.Repositories, resp, err
	})
	var repos []forge.Repo
	for _, r := range found {
		repo, err := r.Repo()
		if err != nil {
			return nil, err
		}
		if repo.Installation = s.installation; !repo.Archived {
			repos = append(repos, repo)
		}
	}
	return repos, err
}

// Repo looks a repository up by its id, or by name if it has none.
func (f *Forge) Repo(ctx context.Context, repo forge.Repo) (forge.Repo, error) {
	return ask(ctx, f, repo, "reading the repository", func(s *session) (forge.Repo, error) { return f.repo(ctx, s, repo) })
}

func readRepo(reply payload.Repository) (forge.Repo, int, error) {
	repo, err := reply.Repo()
	return repo, len(repo.Owner) + len(repo.Name) + len(repo.DefaultBranch), err
}

func (f *Forge) repo(ctx context.Context, s *session, repo forge.Repo) (forge.Repo, error) {
	got, err := recall(ctx, s, f.repos, question{path: adapter.RepoRoute(repo)}, readRepo)
	if err != nil {
		return forge.Repo{}, err
	}
	got.value.Installation = s.installation
	return got.value, nil
}

// Remote returns the repository's address and a live token. It usually calls nobody.
func (f *Forge) Remote(ctx context.Context, repo forge.Repo) (forge.Remote, error) {
	return ask(ctx, f, repo, "getting a token for git", func(s *session) (forge.Remote, error) {
		if tokens, ok := s.tokens.(*installationTokens); ok && tokens.lend(time.Now()) {
			if _, err := f.repo(ctx, s, repo); err != nil {
				return forge.Remote{}, err
			}
		}
		token, err := s.tokens.get(ctx)
		return forge.Remote{URL: f.url + "/" + adapter.RepoPath(repo) + ".git", User: "x-access-token", Password: token}, err
	})
}

type repoPull struct {
	repo forge.Repo
	pull forge.TitledPull
}

func readPull(reply payload.Titled) (repoPull, int, error) {
	repo, titled, err := reply.WithRepo()
	pull := titled.Pull
	size := len(repo.Owner) + len(repo.Name) + len(repo.DefaultBranch) +
		len(pull.Author.Login) + len(pull.Head) + len(pull.From) + len(pull.Fork) + len(pull.Target) + len(titled.Title)
	return repoPull{repo, titled}, size, err
}

// Pull returns a pull request and its repository.
func (f *Forge) Pull(ctx context.Context, repo forge.Repo, number int) (forge.Repo, gate.Pull, error) {
	repo, found, err := f.TitledPull(ctx, repo, number)
	return repo, found.Pull, err
}

// TitledPull is Pull with the title.
func (f *Forge) TitledPull(ctx context.Context, repo forge.Repo, number int) (forge.Repo, forge.TitledPull, error) {
	found, err := ask(ctx, f, repo, "reading the pull request", func(s *session) (repoPull, error) {
		got, err := recall(ctx, s, f.pulls, question{path: fmt.Sprintf("repos/%s/pulls/%d", adapter.RepoPath(repo), number)}, readPull)
		got.value.repo.Installation = s.installation
		return got.value, err
	})
	if err == nil {
		err = payload.Confirm(repo, found.repo)
	}
	if err != nil {
		return forge.Repo{}, forge.TitledPull{}, err
	}
	return found.repo, found.pull, nil
}

type numbered struct {
	Number int `json:"number"`
}

func readNumbers(reply []numbered) ([]int, int, error) {
	return lo.Map(reply, func(p numbered, _ int) int { return p.Number }), 8 * len(reply), nil
}

// OpenPulls returns the numbers of the open pull requests, in rising order.
func (f *Forge) OpenPulls(ctx context.Context, repo forge.Repo) ([]int, error) {
	numbers, err := ask(ctx, f, repo, "listing the pull requests", func(s *session) ([]int, error) {
		return recallAll(ctx, s, f.numbers, "repos/"+adapter.RepoPath(repo)+"/pulls?state=open&", readNumbers)
	})
	slices.Sort(numbers)
	return slices.Compact(numbers), err
}
