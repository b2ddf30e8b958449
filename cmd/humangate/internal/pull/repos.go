package pull

import (
	"context"
	"fmt"

	"github.com/samber/lo"

	"humangate/forge"
	"humangate/gate"
	"humangate/internal/rest"
)

// Access is a repository, and the user's role in it.
type Access struct {
	forge.Repo
	Role gate.Role
}

// repository is a repository, in the JSON that both forges use.
type repository struct {
	ID            int64                                `json:"id"`
	Owner         gate.Person                          `json:"owner"`
	Name          string                               `json:"name"`
	DefaultBranch string                               `json:"default_branch"`
	Permissions   struct{ Admin, Maintain, Push bool } `json:"permissions"`

	Archived bool  `json:"archived"`
	Disabled bool  `json:"disabled"` // GitHub only
	Empty    bool  `json:"empty"`    // Gitea only
	Mirror   bool  `json:"mirror"`   // Gitea only
	HasPulls *bool `json:"has_pull_requests"`

	OpenIssues int `json:"open_issues_count"` // on GitHub, with the pull requests
}

func (r repository) access() Access {
	a := Access{forge.Repo{ID: r.ID, Owner: r.Owner.Login, Name: r.Name, DefaultBranch: r.DefaultBranch}, gate.RoleRead}
	switch p := r.Permissions; {
	case p.Admin:
		a.Role = gate.RoleAdmin
	case p.Maintain:
		a.Role = gate.RoleMaintain
	case p.Push:
		a.Role = gate.RoleWrite
	}
	return a
}

// takesVotes reports whether the user could approve a pull request there.
func (r repository) takesVotes() bool {
	return r.access().Role >= gate.RoleWrite && !r.Archived && !r.Disabled && !r.Empty && !r.Mirror && lo.FromPtrOr(r.HasPulls, true)
}

// Repos returns the repositories in which a gate could wait for the user: of
// all that they have access to, or of only, unless that is zero.
func (f *Forge) Repos(ctx context.Context, only forge.Repo) (_ []Access, err error) {
	var all []repository
	if only == (forge.Repo{}) {
		all, err = rest.Pages(func(n int) ([]repository, bool, error) { return f.client.server.kind.repos(ctx, f.client, f.user, n) })
		if err != nil {
			return nil, f.client.advise(fmt.Errorf("listing your repositories: %w", err))
		}
	} else {
		all = make([]repository, 1)
		if all[0], _, err = page[repository](ctx, f.client, "/repos/"+only.FullName()); err != nil {
			return nil, f.client.advise(fmt.Errorf("%s: %w", only.FullName(), err))
		}
	}
	return lo.Uniq(lo.FilterMap(all, func(r repository, _ int) (Access, bool) { return r.access(), r.takesVotes() })), nil
}

// githubRepos leaves out those with nothing open, each of which would cost a call under the rate limit.
func githubRepos(ctx context.Context, c *client, _ account, n int) ([]repository, bool, error) {
	repos, more, err := page[[]repository](ctx, c, fmt.Sprintf("/user/repos?%s&page=%d", githubPage, n))
	return lo.Filter(repos, func(r repository, _ int) bool { return r.OpenIssues != 0 }), more, err
}

// giteaRepos searches, which unlike /user/repos needs no scope read:user. Without a
// uid that finds all that the token can see, and a site's admin has a role in all of those.
func giteaRepos(ctx context.Context, c *client, user account, n int) ([]repository, bool, error) {
	path := fmt.Sprintf("/repos/search?sort=id&archived=false&%s&page=%d", giteaPage, n)
	if user.ID != 0 && !user.SiteAdmin {
		path += fmt.Sprint("&uid=", user.ID)
	}
	found, more, err := page[struct{ Data []repository }](ctx, c, path)
	return found.Data, more, err
}
