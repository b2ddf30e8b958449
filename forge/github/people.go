package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	sdk "github.com/google/go-github/v66/github"

	"humangate/forge"
	"humangate/forge/internal/adapter"
	"humangate/forge/internal/payload"
	"humangate/gate"
	"humangate/internal/rest"
)

func person(u *sdk.User) gate.Person {
	return payload.User{ID: u.GetID(), Login: u.GetLogin(), Type: u.GetType()}.Person()
}

// roles has GitHub's own roles, and the names that its permissions give them.
var roles = map[string]gate.Role{
	"admin":    gate.RoleAdmin,
	"maintain": gate.RoleMaintain,
	"write":    gate.RoleWrite, "push": gate.RoleWrite,
	"triage": gate.RoleRead, "read": gate.RoleRead, "pull": gate.RoleRead,
}

// role reads a role's name. A custom role counts as the one that it is built
// on, which the user's permissions show.
func role(name string, u *sdk.User) gate.Role {
	best, known := roles[name]
	if !known {
		for permission, has := range u.GetPermissions() {
			if has {
				best = max(best, roles[permission])
			}
		}
	}
	return best
}

// Member returns a person's role: in one call, unless their login has changed.
func (f *Forge) Member(ctx context.Context, repo forge.Repo, who gate.Person) (gate.Member, error) {
	return ask(ctx, f, repo, "reading a person's role", func(s *session) (gate.Member, error) {
		member, err := s.member(ctx, repo, who)
		if who.ID == 0 || !errors.Is(err, forge.ErrNotFound) {
			return member, err
		}
		// A 404 may as well be about the repository, and that is no answer about the person.
		if _, err := f.repo(ctx, s, repo); err != nil {
			return member, err
		}
		now, _, err := s.Users.GetByID(ctx, who.ID)
		if err == nil {
			member, err = s.member(ctx, repo, payload.Refreshed(who, person(now)))
		}
		if errors.Is(err, forge.ErrNotFound) {
			return gate.Member{Person: who}, nil
		}
		return member, err
	})
}

// member asks by login. It is ErrNotFound if that is another account's now.
func (s *session) member(ctx context.Context, repo forge.Repo, who gate.Person) (gate.Member, error) {
	if who.Login == "" {
		return gate.Member{}, forge.ErrNotFound
	}
	level, _, err := s.Repositories.GetPermissionLevel(ctx, url.PathEscape(repo.Owner), url.PathEscape(repo.Name), url.PathEscape(who.Login))
	if err != nil {
		return gate.Member{}, err
	}
	found := person(level.GetUser())
	if !payload.Same(who, found) {
		return gate.Member{}, forge.ErrNotFound
	}
	return gate.Member{
		Person: payload.Refreshed(who, found),
		Role:   max(role(level.GetRoleName(), level.GetUser()), roles[level.GetPermission()]),
	}, nil
}

// Account finds a person by id, or by login if who has none.
func (f *Forge) Account(ctx context.Context, who gate.Person) (gate.Person, error) {
	user, err := f.user(ctx, who)
	if err == nil && (user.GetType() == "Organization" || !payload.Same(who, person(user))) {
		err = forge.ErrNotFound
	}
	if err != nil {
		return gate.Person{}, adapter.Failed("reading an account", err)
	}
	return payload.Refreshed(who, person(user)), nil
}

func (f *Forge) user(ctx context.Context, who gate.Person) (user *sdk.User, err error) {
	var client *sdk.Client
	if f.app == nil {
		client = f.token.Client
	} else if client, err = f.app.anyone(ctx); err != nil {
		return nil, err
	}
	if who.ID != 0 {
		user, _, err = client.Users.GetByID(ctx, who.ID)
	} else {
		user, _, err = client.Users.Get(ctx, url.PathEscape(who.Login))
	}
	return user, err
}

// Writers returns everyone with write access or more, however they got it.
func (f *Forge) Writers(ctx context.Context, repo forge.Repo) ([]gate.Member, error) {
	return ask(ctx, f, repo, "listing the writers", func(s *session) (writers []gate.Member, err error) {
		users, err := list(func(page sdk.ListOptions) ([]*sdk.User, *sdk.Response, error) {
			return s.Repositories.ListCollaborators(ctx, url.PathEscape(repo.Owner), url.PathEscape(repo.Name), &sdk.ListCollaboratorsOptions{ListOptions: page})
		})
		for _, u := range users {
			if r := role(u.GetRoleName(), u); r >= gate.RoleWrite {
				writers = append(writers, gate.Member{Person: person(u), Role: r})
			}
		}
		return writers, err
	})
}

// InTeam reports whether who is an active member of "org/team". It reads the
// list, since a single membership goes by login and doesn't say whose id that is.
func (f *Forge) InTeam(ctx context.Context, repo forge.Repo, team string, who gate.Person) (bool, error) {
	members, err := f.Team(ctx, repo, team)
	return payload.Among(members, who), err
}

// Team returns the active members of "org/team" and of the teams below it.
func (f *Forge) Team(ctx context.Context, repo forge.Repo, team string) ([]gate.Person, error) {
	org, slug, err := adapter.SplitTeam(team)
	if err != nil {
		return nil, err
	}
	return ask(ctx, f, repo, "reading a team", func(s *session) (members []gate.Person, err error) {
		users, err := list(func(page sdk.ListOptions) ([]payload.User, *sdk.Response, error) {
			return get[[]payload.User](ctx, s, fmt.Sprintf("orgs/%s/teams/%s/members?per_page=%d&page=%d",
				url.PathEscape(org), url.PathEscape(slug), page.PerPage, page.Page), "")
		})
		for _, u := range users {
			members = append(members, u.Person())
		}
		if status := rest.StatusOf(err); status == http.StatusNotFound || status == http.StatusForbidden {
			return nil, adapter.HiddenTeam(team)
		}
		return members, err
	})
}
