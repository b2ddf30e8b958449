package forgetest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"humangate/gate"
)

func TestGiteaDoesWhatAStoryAsks(t *testing.T) {
	t.Parallel()
	g := sharedGitea(t)
	for name, story := range map[string]func(*testing.T, *Gitea){
		"life of a pull request": giteaLifeOfAPull,
		"protection":             giteaProtects,
		"conversation":           giteaConversation,
		"fork and AGit":          giteaOutsiders,
		"roles and names":        giteaRolesAndNames,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(t, g)
		})
	}
}

// giteaTopic makes a repository where the agent has pushed the branch "fix/topic".
func giteaTopic(t *testing.T, g *Gitea) (repo *GiteaRepo, work *Work, head string) {
	t.Helper()
	repo = g.NewRepo(t, map[string]string{"README.md": "hello\n", "old.txt": "old\n"}).(*GiteaRepo)
	work = Clone(t, repo, g.Cast().Agent)
	work.Branch(t, "fix/topic", "main")
	head = work.Commit(t, map[string]string{"docs/new.md": "new\n", "old.txt": ""})
	work.Push(t)
	return repo, work, head
}

func giteaLifeOfAPull(t *testing.T, g *Gitea) {
	agent := g.Cast().Agent
	repo, work, head := giteaTopic(t, g)
	wantSame(t, "files", work.Git(t, "ls-files"), "README.md\ndocs/new.md")
	work.PushTo(t, "origin", "main:refs/heads/release")

	n := repo.OpenDraft(t, agent, "fix/topic", "main")
	want := gate.Pull{Number: n, Author: agent.Person, Head: head, From: "fix/topic", Target: "main", Draft: true}
	wantSame(t, "the draft", repo.Pull(t, n), want)
	repo.Ready(t, agent, n)
	repo.Retarget(t, agent, n, "release")
	repo.Close(t, agent, n)
	want.Draft, want.Target, want.Closed = false, "release", true
	wantSame(t, "ready, retargeted and closed", repo.Pull(t, n), want)
	repo.Reopen(t, agent, n)
	wantSame(t, "closed after reopening", repo.Pull(t, n).Closed, false)
	repo.DeleteBranch(t, agent, "fix/topic")
	wantSame(t, "the deleted branch", work.Git(t, "ls-remote", "origin", "fix/topic"), "")
}

func giteaProtects(t *testing.T, g *Gitea) {
	cast := g.Cast()
	repo, _, head := giteaTopic(t, g)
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

func giteaConversation(t *testing.T, g *Gitea) {
	cast := g.Cast()
	repo, _, _ := giteaTopic(t, g)
	var arrived sync.Map
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		arrived.Store(r.Header.Get("X-Gitea-Event")+" as "+r.Header.Get("Content-Type"), true)
	}))
	t.Cleanup(receiver.Close)
	await := func(delivery string) {
		t.Helper()
		wantSame(t, delivery, Poll(func() bool { _, ok := arrived.Load(delivery); return ok }), true)
	}

	repo.Hook(t, receiver.URL, false)
	n := repo.Open(t, cast.Agent, "fix/topic", "main")
	await("pull_request as application/json")
	repo.Hook(t, receiver.URL, true)
	repo.Review(t, cast.Maintainer, n, "fine", true)
	await("pull_request_approved as application/x-www-form-urlencoded")
	repo.Review(t, cast.Second, n, "a remark", false)
	await("pull_request_comment as application/x-www-form-urlencoded")
	repo.Hook(t, "", false)
	wantSame(t, "hooks left", len(giteaPages[sdk.Hook](t, g, repo.path("/hooks?"))), 0)

	kept := repo.Comment(t, cast.Reader, n, "first")
	repo.DeleteComment(t, cast.Writer, repo.Comment(t, cast.Agent, n, "second"))
	repo.EditComment(t, cast.Writer, kept, "edited")
	comments := repo.Comments(t, n)
	if len(comments) != 1 || comments[0].ID != kept || comments[0].Body != "edited" || comments[0].Author.ID != cast.Reader.ID {
		t.Fatalf("want only the reader's edited comment, got %+v", comments)
	}
	if err := g.Adapter().ThumbsUp(t.Context(), repo.Ref(), kept); err != nil {
		t.Fatal(err)
	}
	wantSame(t, "thumbs", repo.ThumbsUp(t, kept), []gate.Person{cast.Bot})
}

func giteaOutsiders(t *testing.T, g *Gitea) {
	reader := g.Cast().Reader
	repo := g.NewRepo(t, nil).(*GiteaRepo)
	work := Clone(t, repo, reader)
	head := work.Commit(t, map[string]string{"a": "1\n"})
	work.PushTo(t, repo.Fork(t, reader), "HEAD:refs/heads/idea")
	wantSame(t, "a second Fork", work.Git(t, "ls-remote", repo.Fork(t, reader), "idea"), head+"\trefs/heads/idea")
	n := repo.Open(t, reader, "reader:idea", "main")
	wantSame(t, "from the fork", repo.Pull(t, n), gate.Pull{
		Number: n, Author: reader.Person, Head: head, From: "idea", Fork: "reader/" + repo.Ref().Name, Target: "main",
	})

	wantSame(t, "AGit's pull request", repo.AGit(t, work, "main", "topic"), n+1)
	work.Branch(t, "other", "origin/main")
	head = work.Commit(t, map[string]string{"b": "2\n"})
	wantSame(t, "the same topic again", repo.AGit(t, work, "main", "topic"), n+1)
	wantSame(t, "its head", repo.Pull(t, n+1).Head, head)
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
