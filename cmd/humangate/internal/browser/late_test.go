package browser

import (
	"net/http"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestADenialHoldsThoughThingsHaveMovedOn(t *testing.T) {
	t.Parallel()
	s := onApp(t, policy("threshold: 2\n"))
	c := s.client(s.Maintainer)
	// shrunk returns a pull request that a push has made clear, and the page and the form from before that.
	shrunk := func(folder string) (*rig.Pull, string, reply) {
		pull := s.Open(rig.Files(folder, 2))
		address := s.page(pull.WaitState("waiting"))
		page := c.get(address)
		pull.Push(map[string]string{folder + "/file-02.txt": ""})
		pull.WaitSignal(gate.Success)
		return pull, address, page
	}
	deny := []string{"action", "deny", "reason", "not “this”"}

	t.Log("a push has made it clear")
	pull, address, page := shrunk("a")
	c.get(address).is(http.StatusOK, "This gate ended", "is clear now", "Deny")
	c.post(address, page.form(deny...)).is(http.StatusOK, "Your decision is recorded", "out of date", "Denied by maintainer", "not “this”")
	pull.WaitSignal(gate.Failure)
	pull.Blocked()
	lacks(t, c.get(address).body, `value="deny"`, `value="not`)

	t.Log("it has been closed")
	pull, address, page = shrunk("b")
	s.Repo.Close(t, s.Agent, pull.Number)
	pull.WaitState("closed")
	c.post(address, page.form(deny...)).is(http.StatusOK, "Your decision is recorded")
	s.Repo.Reopen(t, s.Agent, pull.Number)
	says(t, pull.WaitState("waiting").Body, "denied this pull request")

	t.Log("the forge is down")
	pull, address, page = shrunk("c")
	outage := s.github().Inject(forgetest.GitHubFault{Everyone: true, Status: http.StatusBadGateway})
	sent := c.send(http.MethodPost, address, page.form(deny...)).is(http.StatusAccepted, "not yet judged")
	lacks(t, sent.body, s.Repo.Ref().FullName())
	outage.Clear()
	pull.WaitState("denied")

	t.Log("the session has ended, and the sign-in sends the denial, once")
	pull, address, page = shrunk("d")
	s.github().RevokeGrants(s.Maintainer)
	offer := c.post(address, page.form(deny...)).is(http.StatusUnauthorized, "not recorded yet")
	c.get(offer.link("Sign in with GitHub")).is(http.StatusOK, "Denied by maintainer", "not “this”")
	pull.WaitState("denied")
	c.get(address + "/resend").is(http.StatusGone)

	t.Log("the form is from before a sign-out")
	pull, address, page = shrunk("e")
	c.post(s.url+"/auth/signout", page.form()).is(http.StatusUnauthorized)
	c.get(s.url + "/auth/github").is(http.StatusOK)
	refused := c.post(address, page.form(deny...)).is(http.StatusForbidden)
	says(t, c.get(address).is(http.StatusOK, "was not recorded").body, `value="not “this”"`)
	c.get(refused.link("Send your decision again")).is(http.StatusOK, "Denied by maintainer")
	pull.WaitState("denied")
}

func TestEachTabsUnsentDenialIsHeld(t *testing.T) {
	t.Parallel()
	s := onApp(t, policy("threshold: 2\n"))
	c := s.client(s.Maintainer)
	addresses, pages := map[string]string{}, map[string]reply{}
	for _, name := range []string{"one", "two", "three"} {
		addresses[name] = s.page(s.Open(rig.Files(name, 2)).WaitState("waiting"))
		pages[name] = c.get(addresses[name])
	}
	s.github().RevokeGrants(s.Maintainer)
	deny := func(name string) (signIn string) {
		form := pages[name].form("action", "deny", "reason", "no to "+name)
		return c.post(addresses[name], form).is(http.StatusUnauthorized, "not recorded yet").link("Sign in with GitHub")
	}
	one, two := deny("one"), deny("two")
	c.get(one).is(http.StatusOK, "Denied by maintainer", "no to one")

	t.Log("nor does a form that is accepted meanwhile take the other's place")
	c.press(addresses["three"], "action", "approve").is(http.StatusOK, "Your decision is recorded")
	c.get(addresses["two"]).is(http.StatusOK, "was not recorded")
	c.get(two).is(http.StatusOK, "Denied by maintainer", "no to two")
	for _, address := range addresses {
		lacks(t, c.get(address).text(), "was not recorded")
		c.get(address + "/resend").is(http.StatusGone)
	}
}

func TestOnlyAnOwnDenialIsSentAgain(t *testing.T) {
	t.Parallel()
	s := onApp(t, policy("threshold: 2\n"))
	address, c := s.page(s.Open(rig.Files("src", 2)).WaitState("waiting")), s.client(s.Maintainer)
	page := c.get(address)
	c.post(address, page.form("action", "deny"), "Sec-Fetch-Site", "cross-site").is(http.StatusForbidden)
	c.get(address + "/resend").is(http.StatusGone)

	s.github().RevokeGrants(s.Maintainer)
	offer := c.post(address, page.form("action", "approve")).is(http.StatusUnauthorized, "nothing was changed")
	c.get(offer.link("Sign in with GitHub")).is(http.StatusOK, "0 of 1 approval")
	c.get(address + "/resend").is(http.StatusGone)
	s.undecided()
}

func TestPagesSendNobodyToComment(t *testing.T) {
	t.Parallel()
	s := onApp(t, policy("threshold: 2\n"))
	pull := s.Open(rig.Files("src", 2))
	card, c := pull.WaitState("waiting"), s.client(s.Maintainer)
	pull.Accepted(s.Second, "/deny")
	says(t, pull.Refused(s.Admin, "/approve "+card.Digest), "comment `/gate`")
	page := c.press(s.page(card), "action", "approve").is(http.StatusOK, "Refused: this change was denied", "Open a fresh gate")
	lacks(t, strings.ToLower(page.text()), "comment", "/gate", "card")
}
