package forgetest

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"humangate/gate"
)

// The conformance suite covers the rest of what a story can do to a Gitea.
func TestGiteaDoesWhatAStoryAsks(t *testing.T) {
	t.Parallel()
	g := sharedGitea(t)
	for name, story := range map[string]func(*testing.T, *Gitea){
		"protection":      giteaProtects,
		"roles and names": giteaRolesAndNames,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(t, g)
		})
	}
}

func giteaProtects(t *testing.T, g *Gitea) {
	cast := g.Cast()
	s := newScene(t, g)
	repo, head := s.repo.(*GiteaRepo), s.push(t, "fix/topic")
	repo.Protect(t, "main", "replaced")
	repo.Protect(t, "main", "humangate")
	repo.AllowMerge(t, "main", cast.Maintainer.Person)
	repo.SetMergeStyle(t, "squash")
	n := repo.Open(t, cast.Agent, "fix/topic", "main")

	repo.PostStatus(t, cast.Writer, head, "humangate", gate.Failure)
	wantSame(t, "merged while red", repo.Merge(t, cast.Maintainer, n), false)
	repo.PostStatus(t, cast.Agent, head, "humangate", gate.Success)
	wantSame(t, "statuses", repo.Statuses(t, head), []Status{
		{Status: gate.Status{Signal: gate.Failure}, Context: "humangate", Creator: cast.Writer.Person},
		{Status: gate.Status{Signal: gate.Success}, Context: "humangate", Creator: cast.Agent.Person},
	})
	wantSame(t, "merged from outside the allow-list", repo.Merge(t, cast.Agent, n), false)
	wantSame(t, "merged while green", repo.Merge(t, cast.Maintainer, n), true)
	wantSame(t, "merged", repo.Pull(t, n).Merged, true)

	admin := Clone(t, repo, cast.Admin)
	wantSame(t, "commits after a squash", admin.Git(t, "rev-list", "--count", "main"), "2")
	admin.Branch(t, "main", "main~")
	admin.Push(t) // by force, through the protection
}

func giteaRolesAndNames(t *testing.T, g *Gitea) {
	repo := g.NewRepo(t, nil).(*GiteaRepo)
	access := func(who Account) string {
		var seen sdk.Repository
		err := g.send(who, http.MethodGet, repo.path(""), nil, &seen)
		switch {
		case giteaAnswered(err, http.StatusNotFound):
			return "none"
		case err != nil:
			return err.Error()
		case seen.Permissions.Admin:
			return "admin"
		case seen.Permissions.Push:
			return "write"
		}
		return "read"
	}
	newcomer := g.RenameAccount(t, g.NewAccount(t))
	repo.SetRole(t, newcomer, gate.RoleMaintain)
	wantSame(t, "a new maintainer", access(newcomer), "admin")
	repo.SetRole(t, newcomer, gate.RoleNone)
	wantSame(t, "a former one", access(newcomer), "none")
	team, hidden := repo.NewTeam(t, newcomer), repo.NewHiddenTeam(t, newcomer)
	wantSame(t, "a team's member", access(newcomer), "write")
	members, err := g.Adapter().Team(t.Context(), repo.Ref(), team)
	if !slices.ContainsFunc(members, func(p gate.Person) bool { return p.Login == newcomer.Login }) {
		t.Errorf("the bot reads %s as %v, %v", team, members, err)
	}
	if members, err := g.Adapter().Team(t.Context(), repo.Ref(), hidden); err == nil {
		t.Errorf("the bot reads the hidden team as %v", members)
	}

	wantSame(t, "the bot", access(g.site.Bot), "admin")
	repo.DemoteBot(t)
	before := repo.Ref()
	repo.Rename(t)
	repo.Transfer(t)
	if now := repo.Ref(); now.Owner == before.Owner || now.Name == before.Name || repo.settings(t).FullName != now.FullName() {
		t.Fatalf("%s became %s", before.FullName(), now.FullName())
	}
	var roles []string
	cast := g.Cast()
	for _, who := range []Account{cast.Admin, cast.Maintainer, cast.Second, cast.Writer, cast.Agent, g.site.Bot, cast.Reader, cast.Stranger} {
		roles = append(roles, access(who))
	}
	wantSame(t, "roles after the move", strings.Join(roles, " "), "admin admin admin write write write read none")

	if id, secret := g.NewOAuthApp(t, "http://localhost/callback"); id == "" || secret == "" {
		t.Error("the OAuth application lacks an id or a secret")
	}
}
