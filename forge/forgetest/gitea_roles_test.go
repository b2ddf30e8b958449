package forgetest

import (
	"fmt"
	"net/http"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"humangate/forge"
	"humangate/gate"
)

// No call of Gitea's gives a role, so the adapter pieces one together. It may
// know too little, and then says so, but must never give more than is true.
func TestGiteaRolesAreNeverOverstated(t *testing.T) {
	t.Parallel()
	g := sharedGitea(t)
	s := newScene(t, g)
	repo := s.repo.(*GiteaRepo)
	is := func(what string, who Account, role gate.Role, hidden bool) {
		t.Helper()
		member, err := s.forge.Member(t.Context(), repo.Ref(), who.Person)
		noError(t, err)
		wantSame(t, what, member, gate.Member{Person: who.Person, Role: role, RoleHidden: hidden})
	}

	writer, triager := g.NewAccount(t), g.NewAccount(t)
	hidden := repo.NewHiddenTeam(t, writer)
	wantError(t, "a team that the bot isn't in", errorOf(s.forge.Team(t.Context(), repo.Ref(), hidden)), forge.ErrForbidden)
	is("its member", writer, gate.RoleWrite, false)

	// This team's members are assignees too, and can't push.
	var team sdk.Team
	g.call(t, s.Admin, http.MethodPost, "/orgs/"+giteaOrg+"/teams", sdk.CreateTeamOption{
		Name: giteaName("triage"), Permission: sdk.AccessModeWrite,
		UnitsMap: map[string]string{"repo.code": "read", "repo.pulls": "read", "repo.issues": "write"},
	}, &team)
	for _, part := range []string{"repos/" + repo.Ref().FullName(), "members/" + triager.Login} {
		g.call(t, s.Admin, http.MethodPut, fmt.Sprintf("/teams/%d/%s", team.ID, part), nil, nil)
	}
	is("a member of one of two hidden teams", triager, gate.RoleRead, true)
	g.call(t, s.Admin, http.MethodPut, fmt.Sprintf("/teams/%d/members/%s", team.ID, s.Bot.Login), nil, nil)
	is("the writer, once the lesser team is seen", writer, gate.RoleWrite, false)
	is("the lesser team's member", triager, gate.RoleRead, true)

	repo.DemoteBot(t)
	is("an admin, to a bot that only writes", s.Maintainer, gate.RoleWrite, true)
	is("a reader, to that bot", s.Reader, gate.RoleNone, false)
}

func TestGiteaAGitPullHasNoSourceBranch(t *testing.T) {
	t.Parallel()
	s := newScene(t, sharedGitea(t))
	work := Clone(t, s.repo, s.Reader)
	head := work.Commit(t, map[string]string{"a": "1\n"})
	n := s.repo.(*GiteaRepo).AGit(t, work, "main", "topic")
	wantSame(t, "the pull request", s.pull(t, n), gate.Pull{Number: n, Author: s.Reader.Person, Head: head, From: "pull/1/head", Target: "main"})

	work.Branch(t, "other", "origin/main")
	head = work.Commit(t, map[string]string{"b": "2\n"})
	wantSame(t, "the same topic again", s.repo.(*GiteaRepo).AGit(t, work, "main", "topic"), n)
	wantSame(t, "its head", s.pull(t, n).Head, head)
}
