package forgetest

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"humangate/gate"
)

// A lenient stand-in would let an adapter pass that GitHub turns away.
func TestTheStandInIsAsStrictAsGitHub(t *testing.T) {
	t.Parallel()
	g := ownGitHub(t, GitHubOptions{NoRateLimits: true})
	for name, check := range map[string]func(*testing.T, *restScene){
		"the App's JWT": strictJWT,
		"tokens":        strictTokens,
		"git":           strictGit,
		"statuses":      strictStatuses,
		"protection":    strictProtection,
		"comments":      strictComments,
		"roles":         strictRoles,
		"pull requests": strictPulls,
		"renames":       strictRenames,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, newRESTScene(t, g))
		})
	}
}

func strictJWT(t *testing.T, s *restScene) {
	key, err := jwt.ParseRSAPrivateKeyFromPEM(s.host.Options().PrivateKey)
	noError(t, err)
	other, err := rsa.GenerateKey(rand.Reader, 1024)
	noError(t, err)
	app := s.host.Options().AppID
	good := s.appJWT()
	s.want(http.StatusOK, good, "GET /app", "")
	s.want(http.StatusUnauthorized, good, "GET /repos/{repo}", "")
	for _, bad := range []string{
		"", s.bot, s.Admin.Token,
		signJWT(t, jwt.SigningMethodRS256, other, app, 9*time.Minute),
		signJWT(t, jwt.SigningMethodRS512, key, app, 9*time.Minute),
		signJWT(t, jwt.SigningMethodRS256, key, app+1, 9*time.Minute),
		signJWT(t, jwt.SigningMethodRS256, key, app, -time.Second),
		signJWT(t, jwt.SigningMethodRS256, key, app, time.Hour),
	} {
		s.want(http.StatusUnauthorized, bad, "GET /app", "")
	}
	s.want(http.StatusUnprocessableEntity, good,
		fmt.Sprintf("POST /app/installations/%d/access_tokens", s.Ref().Installation), `{"permissions": {"contents": "write"}}`)
}

func strictTokens(t *testing.T, s *restScene) {
	s.want(http.StatusOK, s.bot, "GET /repos/{repo}/pulls/1", "")
	s.want(http.StatusForbidden, s.bot, "GET /repos/{repo}/pulls/1", "", "User-Agent", "")
	s.want(http.StatusForbidden, s.bot, "GET /user", "")
	s.want(http.StatusNotFound, s.bot, "GET /repos/"+s.host.NewRepo(t, nil).Ref().FullName(), "")
	s.want(http.StatusNotFound, s.Stranger.Token, "GET /repos/{repo}", "")
	s.want(http.StatusNotFound, "", "GET /repos/{repo}", "")
	s.WithholdPermission("pull_requests")
	s.want(http.StatusForbidden, s.bot, "GET /repos/{repo}/pulls/1", "")
	s.ExpireTokens()
	s.want(http.StatusUnauthorized, s.bot, "GET /repos/{repo}", "")
}

func strictGit(t *testing.T, s *restScene) {
	work := Clone(t, s.GitHubRepo, s.Reader)
	works := func(args ...string) bool {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = work.Dir, work.env()
		return cmd.Run() == nil
	}
	as := func(login, token string) string {
		return s.CloneURL(Account{Person: gate.Person{Login: login}, Token: token})
	}
	bot := as("x-access-token", s.bot)
	wantSame(t, "a token under another user name", works("ls-remote", as("git", s.bot)), false)
	wantSame(t, "a stranger's fetch", works("ls-remote", s.CloneURL(s.Stranger)), false)

	forked := work.Commit(t, map[string]string{"b": "2\n"})
	wantSame(t, "a reader's push", works("push", "origin", "HEAD:refs/heads/new"), false)
	wantSame(t, "the App's push", works("push", bot, "HEAD:refs/heads/new"), false)
	wantSame(t, "a push to a pull request's ref", works("push", "--force", s.CloneURL(s.Admin), "HEAD:refs/pull/1/head"), false)
	s.Protect(t, "main", "humangate")
	wantSame(t, "a writer's push to a protected branch", works("push", s.CloneURL(s.Writer), "HEAD:main"), false)

	work.PushTo(t, s.Fork(t, s.Reader), "HEAD:refs/heads/idea")
	work = Clone(t, s.GitHubRepo, s.Writer)
	wantSame(t, "a fork's commit through the base repository", works("fetch", bot, forked), true)
	s.ExpireTokens()
	wantSame(t, "an expired token", works("ls-remote", bot), false)
}

func strictStatuses(t *testing.T, s *restScene) {
	const post = "POST /repos/{repo}/statuses/{head}"
	status := func(context, description string) string {
		return fmt.Sprintf(`{"state": "success", "context": %q, "description": %q}`, context, description)
	}
	s.want(http.StatusCreated, s.Writer.Token, post, status("a", strings.Repeat("é", 140)))
	s.want(http.StatusForbidden, s.Reader.Token, post, status("a", ""))
	for _, bad := range []string{status("a", strings.Repeat("x", 141)), status("a", "👍"), `{"state": "warning"}`, `{"state": "success", "target_url": "/relative"}`} {
		s.want(http.StatusUnprocessableEntity, s.bot, post, bad)
	}
	s.want(http.StatusUnprocessableEntity, s.bot, "POST /repos/{repo}/statuses/"+strings.Repeat("1", 40), status("a", ""))

	for range 998 {
		s.PostStatus(t, s.Writer, s.head, "A", gate.Pending)
	}
	s.want(http.StatusCreated, s.bot, post, status("a", "the thousandth"))
	s.want(http.StatusUnprocessableEntity, s.bot, post, status("a", "one more"))
	s.want(http.StatusCreated, s.bot, post, status("b", ""))
	combined := decoded[struct {
		Statuses []struct{ Description string }
	}](t, s.want(http.StatusOK, s.bot, "GET /repos/{repo}/commits/{head}/status", "").body)
	wantSame(t, "contexts, which ignore case", fmt.Sprint(combined.Statuses), "[{the thousandth} {}]")

	for query, want := range map[string]int{"": 30, "?per_page=500": 100, "?per_page=100&page=11": 1, "?per_page=100&page=12": 0} {
		reply := s.want(http.StatusOK, s.bot, "GET /repos/{repo}/commits/{head}/statuses"+query, "")
		wantSame(t, "the page "+query, len(decoded[[]struct{}](t, reply.body)), want)
		wantSame(t, "its link to the next", strings.Contains(reply.header.Get("Link"), `rel="next"`), want >= 30)
	}
}

func strictProtection(t *testing.T, s *restScene) {
	s.Import(t, s.Admin, GitHubCommit{Branch: "Main"})
	s.ProtectPinned("main", "humangate")
	s.Protect(t, "Main", "humangate")
	wantSame(t, "merged without a status", s.Merge(t, s.Writer, 1), false)
	s.PostStatus(t, s.Writer, s.head, "HumanGate", gate.Success)
	wantSame(t, "merged on a writer's status, with the check pinned", s.Merge(t, s.Writer, 1), false)
	wantSame(t, "merged on it where the check isn't", s.Merge(t, s.Writer, s.Open(t, s.Agent, "topic", "Main")), true)
	for _, state := range []string{"pending", "failure", "error", "success"} {
		s.want(http.StatusCreated, s.bot, "POST /repos/{repo}/statuses/{head}", fmt.Sprintf(`{"state": %q, "context": "humangate"}`, state))
		wantSame(t, "merged on the App's "+state, s.Merge(t, s.Writer, 1), state == "success")
	}
}

func strictComments(t *testing.T, s *restScene) {
	const post = "POST /repos/{repo}/issues/1/comments"
	body := func(n int) string { return `{"body": "` + strings.Repeat("é", n) + `"}` }
	s.want(http.StatusUnprocessableEntity, s.bot, post, body(65537))
	s.want(http.StatusUnprocessableEntity, s.bot, post, body(0))
	s.want(http.StatusBadRequest, s.bot, post, "text")
	id := decoded[struct{ ID int64 }](t, s.want(http.StatusCreated, s.bot, post, body(65536)).body).ID
	wantSame(t, "an id past 32 bits", id > 1<<32, true)

	card := fmt.Sprint(" /repos/{repo}/issues/comments/", id)
	s.want(http.StatusForbidden, s.Reader.Token, "PATCH"+card, body(1))
	s.want(http.StatusOK, s.Writer.Token, "PATCH"+card, body(1))
	wantSame(t, "the author after a writer's edit", s.Comments(t, 1)[0].Author, s.Bot)
	s.want(http.StatusForbidden, s.Reader.Token, "DELETE"+card, "")
	s.want(http.StatusNoContent, s.Writer.Token, "DELETE"+card, "")
}

func strictRoles(t *testing.T, s *restScene) {
	type level struct {
		Permission string
		RoleName   string `json:"role_name"`
	}
	reply := s.want(http.StatusOK, s.bot, "GET /repos/{repo}/collaborators/maintainer/permission", "")
	wantSame(t, "a maintainer", decoded[level](t, reply.body), level{"write", "maintain"})
	s.want(http.StatusForbidden, s.Reader.Token, "GET /repos/{repo}/collaborators/maintainer/permission", "")

	team := "GET /orgs/" + strings.Replace(s.NewTeamWithPending(t, nil, []Account{s.Stranger}), "/", "/teams/", 1)
	reply = s.want(http.StatusOK, s.bot, team+"/memberships/stranger", "")
	wantSame(t, "an invitation", decoded[struct{ State string }](t, reply.body).State, "pending")
	s.want(http.StatusNotFound, s.Stranger.Token, "GET /repos/{repo}", "")
}

func strictPulls(t *testing.T, s *restScene) {
	type pull struct{ Head, Base struct{ SHA string } }
	read := func() pull {
		return decoded[pull](t, s.want(http.StatusOK, s.bot, "GET /repos/{repo}/pulls/1", "").body)
	}
	before := read()
	s.Lag(1, 1, 1)
	pushed := s.Import(t, s.Admin, GitHubCommit{Branch: "topic"}, GitHubCommit{Branch: "main"})
	s.want(http.StatusNotFound, s.bot, "GET /repos/{repo}/pulls/1", "")
	wantSame(t, "just after the push", read(), before)
	before.Head.SHA = pushed[0]
	wantSame(t, "later, with base.sha still stale", read(), before)

	s.want(http.StatusNotFound, s.bot, "GET /repos/{repo}/pulls/1/files", "")
	wantSame(t, "unknown routes", s.host.UnknownRoutes(), []string{"GET /api/v3/repos/" + s.Ref().FullName() + "/pulls/1/files"})
}

func strictRenames(t *testing.T, s *restScene) {
	old := s.Ref()
	s.Rename(t)
	reply := s.want(http.StatusMovedPermanently, s.bot, "GET /repos/"+old.FullName()+"/pulls/1", "")
	wantSame(t, "the redirect", reply.header.Get("Location"), fmt.Sprintf("%s/api/v3/repositories/%d/pulls/1", s.host.URL(), old.ID))
	s.want(http.StatusTemporaryRedirect, s.bot, "POST /repos/"+old.FullName()+"/issues/1/comments", `{"body": "text"}`)
	wantSame(t, "comments", len(s.Comments(t, 1)), 0)
	s.Transfer(t)
	s.want(http.StatusNotFound, s.bot, "GET /repos/{repo}", "")
}
