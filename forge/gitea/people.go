package gitea

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
	"golang.org/x/sync/errgroup"

	"humangate/forge"
	"humangate/forge/internal/adapter"
	"humangate/forge/internal/payload"
	"humangate/gate"
	"humangate/internal/rest"
)

// Member returns a person's role. No one call gives it: /permission answers
// only a repository admin and overlooks what teams below admin grant, and
// /assignees has no roles.
func (f *Forge) Member(ctx context.Context, repo forge.Repo, who gate.Person) (gate.Member, error) {
	if who.ID < 0 { // Actions, or a deleted account
		who.Bot = true
		return gate.Member{Person: who}, nil
	}
	member, err := f.member(ctx, repo, who)
	if err != nil {
		return gate.Member{}, adapter.Failed("reading a person's role", err)
	}
	return member, nil
}

func (f *Forge) member(ctx context.Context, repo forge.Repo, who gate.Person) (gate.Member, error) {
	member, err := f.granted(ctx, repo, who)
	if errors.Is(err, errOtherAccount) {
		found, err := f.account(ctx, who)
		if errors.Is(err, forge.ErrNotFound) && who.ID != 0 {
			return gate.Member{Person: who}, nil
		} else if err != nil {
			return member, err
		}
		if member, err = f.granted(ctx, repo, found); err != nil {
			return member, err
		}
	} else if err != nil {
		return member, err
	}
	if who.ID == 0 && strings.EqualFold(member.Login, repo.Owner) {
		// /permission calls an organization the owner of its repositories, but only people are assignees.
		assignees, err := f.assignees(ctx, repo)
		if !payload.Among(assignees, member.Person) {
			return gate.Member{Person: member.Person}, err
		}
	}
	if member.Role >= gate.RoleWrite {
		return member, nil
	}
	return f.throughTeams(ctx, repo, member)
}

// throughTeams completes a role that /permission put below write, or withheld.
func (f *Forge) throughTeams(ctx context.Context, repo forge.Repo, member gate.Member) (gate.Member, error) {
	assignees, err := f.assignees(ctx, repo)
	if err != nil {
		return member, err
	}
	i := slices.IndexFunc(assignees, func(p gate.Person) bool { return payload.Same(member.Person, p) })
	if i < 0 {
		member.RoleHidden = false // every writer is an assignee
		if member.ID == 0 {
			member.Person, err = f.account(ctx, member.Person)
		}
		return member, err
	}
	member.Person = payload.Refreshed(member.Person, assignees[i])
	teams, err := f.repoTeams(ctx, repo)
	if err != nil {
		return member, err
	}
	return teams.settle(member), nil
}

var errOtherAccount = errors.New("the login is gone or now someone else's")

// granted asks /permission for a role. If the bot may not ask, the result has RoleHidden.
func (f *Forge) granted(ctx context.Context, repo forge.Repo, who gate.Person) (gate.Member, error) {
	if who.Login == "" {
		return gate.Member{}, errOtherAccount
	}
	reply, _, err := f.api(ctx).CollaboratorPermission(repo.Owner, repo.Name, who.Login)
	switch {
	case rest.StatusOf(err) == http.StatusForbidden:
		return gate.Member{Person: who, RoleHidden: true}, nil
	case errors.Is(err, forge.ErrNotFound):
		return gate.Member{}, errors.Join(errOtherAccount, err)
	case err != nil:
		return gate.Member{}, err
	case reply == nil || !payload.Same(who, user(reply.User).Person()):
		return gate.Member{}, errOtherAccount
	}
	return gate.Member{Person: payload.Refreshed(who, user(reply.User).Person()), Role: roles[reply.Permission]}, nil
}

// roles has Gitea's access modes. Any other is RoleNone.
var roles = map[sdk.AccessMode]gate.Role{
	sdk.AccessModeOwner: gate.RoleAdmin,
	sdk.AccessModeAdmin: gate.RoleAdmin,
	sdk.AccessModeWrite: gate.RoleWrite,
	sdk.AccessModeRead:  gate.RoleRead,
}

// Account finds a person by id, or by login if who has none.
func (f *Forge) Account(ctx context.Context, who gate.Person) (gate.Person, error) {
	found, err := f.account(ctx, who)
	if err == nil && who.ID == 0 {
		found, err = f.account(ctx, found) // an organization has a login too, but is not found by its id
	}
	return found, adapter.Failed("reading an account", err)
}

// account finds who by id, or by login if there is none.
func (f *Forge) account(ctx context.Context, who gate.Person) (_ gate.Person, err error) {
	var users []*sdk.User
	if who.ID != 0 {
		users, _, err = f.api(ctx).SearchUsers(sdk.SearchUsersOption{UID: who.ID})
	} else if who.Login != "" {
		users = make([]*sdk.User, 1)
		users[0], _, err = f.api(ctx).GetUserInfo(who.Login)
	}
	if err != nil {
		return gate.Person{}, err
	}
	for _, found := range people(users) {
		if payload.Same(who, found) { // an old login redirects to the new one
			return payload.Refreshed(who, found), nil
		}
	}
	return gate.Person{}, forge.ErrNotFound
}

func (f *Forge) assignees(ctx context.Context, repo forge.Repo) ([]gate.Person, error) {
	users, _, err := f.api(ctx).GetAssignees(repo.Owner, repo.Name)
	return people(users), err
}

// Writers returns everyone with write access or more, at one call each.
func (f *Forge) Writers(ctx context.Context, repo forge.Repo) ([]gate.Member, error) {
	assignees, err := f.assignees(ctx, repo)
	if err != nil {
		return nil, adapter.Failed("listing the writers", err)
	}
	members := make([]gate.Member, len(assignees))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i, who := range assignees {
		group.Go(func() (err error) {
			members[i], err = f.granted(groupCtx, repo, who)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, adapter.Failed("listing the writers", err)
	}
	belowWrite := func(m gate.Member) bool { return m.Role < gate.RoleWrite }
	if !slices.ContainsFunc(members, belowWrite) {
		return members, nil
	}
	teams, err := f.repoTeams(ctx, repo)
	if err != nil {
		return nil, adapter.Failed("listing the writers", err)
	}
	for i, member := range members {
		if belowWrite(member) {
			members[i] = teams.settle(member)
		}
	}
	return slices.DeleteFunc(members, belowWrite), nil
}

func people(users []*sdk.User) []gate.Person {
	var all []gate.Person
	for _, u := range users {
		all = append(all, user(u).Person())
	}
	return all
}
