package pull

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"humangate/forge/gitea"
	"humangate/forge/github"
	"humangate/internal/rest"
)

// kind is all that differs between GitHub and Gitea for a person's commands.
type kind struct {
	api     func(address string) string
	adapter func(address, token string) (adapter, error)

	largestPage string // as a query
	// fromBranch adds to a query, where it can, that only one branch's pull requests are wanted.
	fromBranch func(owner, branch string) string
	// repos reads a page of the user's repositories.
	repos func(ctx context.Context, c *client, user account, page int) (_ []repository, more bool, err error)
	// guessUser finds out whose a token is that may not ask. It may be nil.
	guessUser func(ctx context.Context, c *client) account
	// ownTeams returns all of the user's teams, as org/team. It is nil where each team's members can be read instead.
	ownTeams func(ctx context.Context, c *client) ([]string, error)

	headLags bool // a pull request shows its old head for a moment after a push
	ghTokens bool // GH_TOKEN, GITHUB_TOKEN and the token of gh may go there
}

func (k kind) known() bool { return k.api != nil }

const (
	giteaPage  = "limit=50"
	githubPage = "per_page=100"
)

var (
	kindGitea = kind{
		api: rest.GiteaAPI,
		adapter: func(address, token string) (adapter, error) {
			return gitea.New(gitea.Options{URL: address, Token: token})
		},
		largestPage: giteaPage,
		fromBranch:  func(string, string) string { return "" },
		repos:       giteaRepos,
		guessUser:   giteaAuthor,
		ownTeams:    giteaTeams,
	}
	kindGitHub = kind{
		api: rest.GitHubAPI,
		adapter: func(address, token string) (adapter, error) {
			return github.New(github.Options{URL: address, Token: token})
		},
		largestPage: githubPage,
		repos:       githubRepos,
		fromBranch:  func(owner, branch string) string { return "&head=" + url.QueryEscape(owner+":"+branch) },
		headLags:    true,
		ghTokens:    true,
	}
)

// identify asks, with no token, for a route that GitHub Enterprise has and Gitea lacks.
func identify(ctx context.Context, address string) (kind, error) {
	_, err := wire.Client(address, "").Do(ctx, http.MethodGet, "/api/v3/user", nil, nil)
	if silence, ok := errors.AsType[*rest.NoAnswerError](err); ok {
		return kind{}, fmt.Errorf("%s, which this checkout's remote names, can't be reached (%w); if the forge has another address, set HUMANGATE_GITEA_URL or HUMANGATE_GITHUB_URL and give the pull request's URL", address, silence.Err)
	}
	if refusal, ok := errors.AsType[*rest.Error](err); ok && refusal.Status == http.StatusUnauthorized && refusal.Manual != "" {
		return kindGitHub, nil
	}
	return kindGitea, ctx.Err()
}
