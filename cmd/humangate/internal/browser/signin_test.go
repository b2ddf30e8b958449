package browser

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestSignInWithGitHub(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]forgetest.GitHubOptions{"as an App": {}, "with a token": {Token: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := onGitHub(t, options, 0, nil)
			pull := s.Open(rig.Files("secret", 10))
			card, repo := pull.WaitState("waiting"), s.Repo.Ref().FullName()

			c := s.knownToGitHub(s.Maintainer)
			offer := c.get(s.page(card)).is(http.StatusUnauthorized)
			lacks(t, offer.body, repo)
			if query := mustParse(t, c.stepwise().get(s.url+"/auth/github").header.Get("Location")).Query(); query.Has("scope") || !query.Has("code_challenge") {
				t.Errorf("the sign-in should ask for no scope, with PKCE: %v", query)
			}
			c.get(offer.link("Sign in with GitHub")).is(http.StatusOK, repo, "secret/file-01.txt")

			stranger := s.client(s.Stranger)
			stranger.get(s.page(card)).is(http.StatusNotFound, "no such gate")
			stranger.get(s.url+"/gates/"+strings.Repeat("0", 32)).is(http.StatusNotFound, "no such gate")
			for _, path := range []string{"/", "/stats", "/stats?repo=" + url.QueryEscape(repoID(s))} {
				says(t, c.get(s.url+path).body, repo)
				lacks(t, stranger.get(s.url+path).is(http.StatusOK).body, repo, "secret")
			}

			c.press(s.page(card), "action", "approve").is(http.StatusOK, "Your decision is recorded")
			pull.WaitSignal(gate.Success)
			s.Repo.SetRole(t, s.Maintainer, gate.RoleNone)
			c.get(s.page(card)).is(http.StatusNotFound)
			s.github().RevokeGrants(s.Stranger)
			stranger.get(s.page(card)).is(http.StatusUnauthorized, "Sign in")
		})
	}
}

func TestASignInIsBoundToItsBrowser(t *testing.T) {
	t.Parallel()
	s := onApp(t, nil)
	begin := func(c *client, next string) (callback string) {
		steps := c.stepwise()
		return steps.get(steps.get(s.url + "/auth/github?next=" + url.QueryEscape(next)).header.Get("Location")).header.Get("Location")
	}
	agent, victim := s.knownToGitHub(s.Agent), s.knownToGitHub(s.Maintainer)
	theirs := begin(agent, "/")
	victim.get(theirs).is(http.StatusBadRequest, "another browser")
	begin(victim, "/")
	victim.get(theirs).is(http.StatusBadRequest, "another browser")

	for _, code := range []string{mustParse(t, theirs).Query().Get("code"), s.Maintainer.Token, ""} {
		own := mustParse(t, begin(victim, "/"))
		own.RawQuery = url.Values{"state": own.Query()["state"], "code": {code}}.Encode()
		victim.get(own.String()).is(http.StatusForbidden, "not signed in")
	}
	victim.get(s.url).is(http.StatusUnauthorized)

	for next, want := range map[string]string{
		"/stats?days=7": "/stats?days=7", "//localhost:1": "/", `/\localhost:1`: "/", "http://localhost:1/": "/", "/auth/signout": "/", "/\n": "/",
	} {
		if got, _, _ := strings.Cut(victim.stepwise().get(begin(victim, next)).header.Get("Location"), "#"); got != want {
			t.Errorf("next=%q leads to %q, not %q", next, got, want)
		}
	}

	stolen := s.anonymous()
	stolen.http.Jar.SetCookies(mustParse(t, s.url), victim.http.Jar.Cookies(mustParse(t, s.url)))
	stolen.get(s.url).is(http.StatusOK)
	kept, err := os.ReadFile(filepath.Join(s.Bot.DataDir, "humangate.db"))
	check(t, err)
	says(t, string(kept), `"sealed"`)
	cookie := victim.http.Jar.Cookies(mustParse(t, s.url))[0].Value
	lacks(t, string(kept)+s.Bot.Log(), cookie, "ghu_", "ghr_", "eyJhY2Nlc3NfdG9rZW4") // the last is {"access_token in base64
	victim.post(s.url+"/auth/signout", victim.get(s.url).form()).is(http.StatusUnauthorized)
	stolen.get(s.url).is(http.StatusUnauthorized)
}

func TestReplicasShareASessionAndItsRenewal(t *testing.T) {
	t.Parallel()
	// A token of one second counts as expired at once, so every request renews it.
	s := onGitHub(t, forgetest.GitHubOptions{}, time.Second, nil, rig.StartRedis(t).Env())
	replica := strings.Replace(rig.StartBot(t, s.Host, s.env...).URL, "127.0.0.1", "localhost", 1)
	pull := s.Open(rig.Files("src", 10))
	card, c := pull.WaitState("waiting"), s.client(s.Maintainer)

	var all sync.WaitGroup
	for _, address := range []string{s.url, replica, s.url, replica} {
		all.Go(func() { c.get(address + "/passkeys").is(http.StatusOK) })
	}
	all.Wait()
	c.post(replica+"/gates/"+card.GateID, c.get(s.page(card)).form("action", "approve")).is(http.StatusOK, "Your decision is recorded")
	pull.WaitSignal(gate.Success)
	s.github().RevokeGrants(s.Maintainer)
	c.get(s.url + "/passkeys").is(http.StatusUnauthorized)
}

func TestBehindAProxyWithHTTPSAndAPath(t *testing.T) {
	t.Parallel()
	s := onApp(t, nil, "HUMANGATE_PUBLIC_URL=https://localhost/gate")
	c := s.anonymous().stepwise()
	page := c.get(s.url + "/stats").is(http.StatusUnauthorized)
	says(t, page.body, `href="/gate/static/style.css?v=`, `href="https://localhost/gate/auth/github?next=%2Fstats"`)
	says(t, page.header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'", "form-action 'self'")
	lacks(t, page.header.Get("Content-Security-Policy"), "unsafe")
	says(t, page.header.Get("Cache-Control"), "no-store")
	says(t, c.get(s.url+"/auth/github").header.Get("Set-Cookie"), "__Host-", "Secure", "HttpOnly", "SameSite=Lax")
	c.get(s.url + "/auth/gitea").is(http.StatusNotFound)
	c.get(s.url + "/static/style.css").is(http.StatusOK)
	c.get(s.url + "/static/../templates/gate.html").is(http.StatusNotFound)
}

func TestWithoutTheirSettingsThereAreNoPages(t *testing.T) {
	t.Parallel()
	s := onApp(t, nil, "HUMANGATE_GITHUB_CLIENT_ID=", "HUMANGATE_GITHUB_CLIENT_SECRET=")
	s.anonymous().get(s.url).is(http.StatusNotFound)
	_, stderr, _ := s.command("passkey", "invite", "maintainer")
	says(t, stderr, "HUMANGATE_GITHUB_CLIENT_ID")

	s.Bot.Stop()
	s.Bot.Start("HUMANGATE_GITHUB_CLIENT_ID=id", "HUMANGATE_GITHUB_CLIENT_SECRET=a-client-secret", "HUMANGATE_PUBLIC_URL="+s.Bot.URL)
	_, stderr, _ = s.command("passkey", "invite", "maintainer")
	says(t, stderr, "need a host name")
}

func TestEachTabsSignInLeadsToItsOwnGate(t *testing.T) {
	t.Parallel()
	s := onApp(t, policy("threshold: 2\n"))
	first, second := s.page(s.Open(rig.Files("one", 2)).WaitState("waiting")), s.page(s.Open(rig.Files("two", 2)).WaitState("waiting"))
	c := s.knownToGitHub(s.Maintainer)
	begin := func(page string) (atForge string) {
		return c.stepwise().get(c.get(page).link("Sign in with GitHub")).header.Get("Location")
	}
	for range 30 {
		begin(first)
	}
	if held := c.http.Jar.Cookies(mustParse(t, s.url)); len(held) > 12 {
		t.Errorf("unfinished sign-ins have left %d cookies", len(held))
	}
	one, two := begin(first), begin(second)
	page := c.get(one).is(http.StatusOK, "one/file-01.txt")
	earlier := s.anonymous()
	earlier.http.Jar.SetCookies(mustParse(t, s.url), c.http.Jar.Cookies(mustParse(t, s.url)))
	c.get(two).is(http.StatusOK, "two/file-01.txt")

	t.Log("the first tab's form still works, though its session has ended")
	earlier.get(first).is(http.StatusUnauthorized)
	c.post(first, page.form("action", "deny")).is(http.StatusOK, "Denied by maintainer")

	t.Log("but not once someone else has signed in")
	c.http.Jar.SetCookies(mustParse(t, s.Host.URL()+"/login/"), []*http.Cookie{s.github().SignIn(t, s.Second)})
	c.get(s.url+"/auth/github").is(http.StatusOK, s.Second.Login)
	c.post(first, page.form("action", "gate")).is(http.StatusForbidden)
}

// Gitea remembers one address for each browser to go on to after its password form.
func TestATabFindsItsGateThoughGiteaFinishesAnothersSignIn(t *testing.T) {
	t.Parallel()
	s := onGitea(t, policy("threshold: 2\n"))
	b := s.newTab()
	b.visit(s.page(s.Open(rig.Files("one", 2)).WaitState("waiting")))
	b.press("Sign in with Gitea")
	b.shows("Password")

	ctx, closeOther := chromedp.NewContext(b.ctx)
	check(t, chromedp.Do(ctx))
	other := &tab{t, ctx}
	other.visit(s.url + "/auth/gitea?next=/stats")
	other.shows("Password")
	closeOther()

	b.passGitea(s.Maintainer)
	b.shows("one/file-01.txt")
	b.until("an address without a fragment", `location.hash === ""`)
}

func TestAnOutsideCollaboratorSignsIn(t *testing.T) {
	t.Parallel()
	for name, allow := range map[string]func(*site){
		"through a public App": func(s *site) { s.github().MakeAppPublic() },
		"through an OAuth app beside the App": func(s *site) {
			id, secret := s.github().NewSeparateOAuthApp(s.url + "/auth/github/callback")
			s.Bot.Stop()
			s.Bot.Start(append(s.env, "HUMANGATE_GITHUB_CLIENT_ID="+id, "HUMANGATE_GITHUB_CLIENT_SECRET="+secret)...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := onApp(t, policy("threshold: 2\n"))
			pull := s.Open(rig.Files("secret", 2))
			card, c := pull.WaitState("waiting"), s.knownToGitHub(s.Maintainer)
			s.github().MakeOutsideCollaborator(t, s.Maintainer)
			signIn := c.get(s.page(card)).is(http.StatusUnauthorized, "outside collaborator").link("Sign in with GitHub")
			says(t, c.get(signIn).is(http.StatusNotFound).url, "/login/oauth/authorize")

			allow(s)
			c.get(signIn).is(http.StatusOK, "secret/file-01.txt")
			c.waitsFor(card)
			s.client(s.Stranger).get(s.page(card)).is(http.StatusNotFound)
			c.press(s.page(card), "action", "approve").is(http.StatusOK, "Your decision is recorded")
			pull.WaitSignal(gate.Success)
		})
	}
}
