package gitea

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"humangate/forge"
	"humangate/forge/internal/adapter"
	"humangate/forge/internal/payload"
	"humangate/gate"
	"humangate/internal/rest"
)

// InTeam reports whether who is a member of "org/team".
func (f *Forge) InTeam(ctx context.Context, repo forge.Repo, team string, who gate.Person) (bool, error) {
	members, err := f.Team(ctx, repo, team)
	return payload.Among(members, who), err
}

// Team returns the members of "org/team". The bot must be one of them, or an
// owner of the organization.
func (f *Forge) Team(ctx context.Context, _ forge.Repo, team string) ([]gate.Person, error) {
	org, name, err := adapter.SplitTeam(team)
	if err != nil {
		return nil, err
	}
	named := func(t *sdk.Team) bool { return t != nil && strings.EqualFold(t.Name, name) }
	teams, err := list(func(page sdk.ListOptions) ([]*sdk.Team, *sdk.Response, error) {
		return f.api(ctx).SearchOrgTeams(url.PathEscape(org), &sdk.SearchTeamsOptions{ListOptions: page, Query: name})
	})
	if err == nil && !slices.ContainsFunc(teams, named) {
		// A search finds only the caller's own teams, even for an owner.
		teams, err = list(func(page sdk.ListOptions) ([]*sdk.Team, *sdk.Response, error) {
			return f.api(ctx).ListOrgTeams(org, sdk.ListTeamsOptions{ListOptions: page})
		})
	}
	var members []gate.Person
	if i := slices.IndexFunc(teams, named); i >= 0 {
		members, err = f.teamMembers(ctx, teams[i].ID)
	} else if err == nil {
		return nil, adapter.HiddenTeam(team)
	}
	if hidden(err) {
		return nil, adapter.HiddenTeam(team)
	}
	return members, adapter.Failed("reading a team", err)
}

func (f *Forge) teamMembers(ctx context.Context, id int64) ([]gate.Person, error) {
	users, err := list(func(page sdk.ListOptions) ([]*sdk.User, *sdk.Response, error) {
		return f.api(ctx).ListTeamMembers(id, sdk.ListTeamMembersOptions{ListOptions: page})
	})
	return people(users), err
}

func hidden(err error) bool {
	return errors.Is(err, forge.ErrNotFound) || rest.StatusOf(err) == http.StatusForbidden
}

// repoTeam is a team with access to a repository.
type repoTeam struct {
	role    gate.Role // what it may do to the code
	members []gate.Person
	hidden  bool // the bot can't read its members
}

type repoTeams []repoTeam

func (f *Forge) repoTeams(ctx context.Context, repo forge.Repo) (repoTeams, error) {
	all, _, err := f.api(ctx).GetRepoTeams(repo.Owner, repo.Name)
	if rest.StatusOf(err) == http.StatusMethodNotAllowed {
		return nil, nil // a person's repository has no teams
	} else if err != nil {
		return nil, err
	}
	var teams repoTeams
	for _, t := range all {
		if t == nil {
			continue
		}
		members, err := f.teamMembers(ctx, t.ID)
		if err != nil && !hidden(err) {
			return nil, err
		}
		code := roles[sdk.AccessMode(t.UnitsMap[string(sdk.RepoUnitCode)])]
		if roles[t.Permission] == gate.RoleAdmin {
			code = gate.RoleAdmin
		}
		teams = append(teams, repoTeam{role: code, members: members, hidden: err != nil})
	}
	return teams, nil
}

// settle gives an assignee their role. Gitea also lists as assignees the teams
// that only read pull requests, or write only issues or the wiki. So an assignee
// is a writer if a team that writes code is seen to have them, or if no lesser
// team could be why they are listed.
func (teams repoTeams) settle(member gate.Member) gate.Member {
	var maybeLesser, maybeWriter bool
	for _, team := range teams {
		in := payload.Among(team.members, member.Person)
		if in {
			member.Role = max(member.Role, team.role)
		}
		if team.role < gate.RoleWrite {
			maybeLesser = maybeLesser || in || team.hidden
		} else {
			maybeWriter = maybeWriter || team.hidden
		}
	}
	switch {
	case member.Role == gate.RoleAdmin:
		member.RoleHidden = false
	case member.Role >= gate.RoleWrite || !maybeLesser:
		member.Role = gate.RoleWrite
	default:
		member.Role, member.RoleHidden = gate.RoleRead, member.RoleHidden || maybeWriter
	}
	return member
}
