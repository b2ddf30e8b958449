package pull

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/samber/lo"

	"humangate/forge"
	"humangate/gate"
	"humangate/internal/rest"
)

// account is the owner of a token, in the JSON that both forges use.
type account struct {
	ID        int64  `json:"id"`
	Login     string `json:"login"`
	Type      string `json:"type"`     // GitHub only
	SiteAdmin bool   `json:"is_admin"` // Gitea only
}

// user returns the zero account if the token is good, but can't tell whose it is.
func (c *client) user(ctx context.Context) (account, error) {
	user, _, err := rest.Get[account](ctx, c.api, "/user")
	switch guess := c.server.kind.guessUser; {
	case err == nil:
		return user, nil
	case rest.StatusOf(err) != http.StatusForbidden:
		return account{}, c.advise(fmt.Errorf("asking whose token this is: %w", err))
	case guess != nil:
		return guess(ctx, c), nil
	}
	return account{}, nil
}

// giteaAuthor finds the user without the scope read:user, if they have ever opened an
// issue or a pull request. So a token that can approve is never shown its owner's own.
func giteaAuthor(ctx context.Context, c *client) account {
	own, _, err := page[[]struct{ User account }](ctx, c, "/repos/issues/search?created=true&state=all&limit=1")
	if err != nil || len(own) == 0 {
		return account{}
	}
	return own[0].User
}

// giteaTeams asks for the user's own, since Gitea hides a team from all who are not in it.
func giteaTeams(ctx context.Context, c *client) ([]string, error) {
	type named struct{ Name string }
	type team struct {
		named
		Organization named
	}
	teams, err := rest.Pages(func(n int) ([]team, bool, error) {
		teams, _, err := page[[]team](ctx, c, fmt.Sprintf("/user/teams?%s&page=%d", giteaPage, n))
		return teams, len(teams) > 0, err // it has no Link header
	})
	return lo.Map(teams, func(t team, _ int) string { return strings.ToLower(t.Organization.Name + "/" + t.Name) }), err
}

// Rights reads who has which rights, and asks the forge each question once. What
// it can't read, for whatever reason, it marks as hidden. It is for one goroutine.
type Rights struct {
	forge    *Forge
	ownTeams *answer[[]string]
	teams    map[string]answer[[]gate.Person]
	roles    map[[2]int64]gate.Member // by the ids of repository and person
}

// answer is what the forge said, if it did.
type answer[T any] struct {
	value T
	known bool
}

func answered[T any](value T, err error) answer[T] { return answer[T]{value, err == nil} }

// Rights returns a reader that knows nothing yet.
func (f *Forge) Rights() *Rights {
	return &Rights{forge: f, teams: map[string]answer[[]gate.Person]{}, roles: map[[2]int64]gate.Member{}}
}

// Own returns the user's role, and which of teams they are in.
func (r *Rights) Own(ctx context.Context, in Access, teams []string) gate.Member {
	m := gate.Member{Person: r.forge.User(), Role: in.Role}
	ask := r.forge.client.server.kind.ownTeams
	if ask != nil && len(teams) > 0 && r.ownTeams == nil {
		r.ownTeams = new(answered(ask(ctx, r.forge.client)))
	}
	if r.ownTeams == nil || !r.ownTeams.known {
		return r.withTeams(ctx, in.Repo, m, teams)
	}
	m.Teams = lo.Intersect(teams, r.ownTeams.value)
	return m
}

// Of is Own for another person, who had write access when the bot last looked.
func (r *Rights) Of(ctx context.Context, repo forge.Repo, who gate.Person, teams []string) gate.Member {
	key := [2]int64{repo.ID, who.ID}
	if !lo.HasKey(r.roles, key) {
		m, err := r.forge.client.Member(ctx, repo, who)
		r.roles[key] = lo.Ternary(err == nil, m, gate.Member{Person: who, Role: gate.RoleWrite, RoleHidden: true})
	}
	return r.withTeams(ctx, repo, r.roles[key], teams)
}

func (r *Rights) withTeams(ctx context.Context, repo forge.Repo, m gate.Member, teams []string) gate.Member {
	for _, name := range teams {
		if m.ID != 0 && !lo.HasKey(r.teams, name) {
			r.teams[name] = answered(r.forge.client.Team(ctx, repo, name))
		}
		if team := r.teams[name]; !team.known || m.ID == 0 {
			m.TeamsHidden = append(m.TeamsHidden, name)
		} else if slices.ContainsFunc(team.value, func(p gate.Person) bool { return p.ID == m.ID }) {
			m.Teams = append(m.Teams, name)
		}
	}
	return m
}
