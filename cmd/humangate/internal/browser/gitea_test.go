package browser

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"code.gitea.io/sdk/gitea"
	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

const markup = `<img id=alive src=x onerror=alert(1)>`

// submit sends a form that no button of the page would, with the page's own token.
func (b *tab) submit(address string, fields url.Values) {
	b.t.Helper()
	eval[bool](b, fmt.Sprintf(`{
		const form = Object.assign(document.createElement("form"), {method: "post", action: %q});
		const fields = new URLSearchParams(%q);
		if (!fields.has("csrf")) fields.set("csrf", document.querySelector("[name=csrf]").value);
		for (const [name, value] of fields) form.append(Object.assign(document.createElement("input"), {name, value}));
		document.body.replaceChildren(form);
		form.submit();
	} true`, address, fields.Encode()))
}

func approval(card rig.Card) url.Values {
	return url.Values{"action": {"approve"}, "digest": {card.Digest}}
}

func (b *tab) staysText() {
	b.t.Helper()
	if eval[bool](b, `document.getElementById("alive") !== null`) {
		b.t.Fatal("markup came alive on", eval[string](b, "location.href"))
	}
}

func TestAMaintainerReadsApprovesNarrowsAndDenies(t *testing.T) {
	t.Parallel()
	s := onGitea(t, policy("threshold: 3\n"))
	pull := s.Open(rig.Join(rig.Files("src", 2), map[string]string{
		"src/*.txt":      "a name that would match every file\n",
		"odd/" + markup:  "</td></table>" + markup + "\n",
		"odd/trojan.txt": "user\u202e admin, and a typed \\u202e\n",
	}))
	card := pull.WaitState("waiting")
	says(t, card.Body, s.page(card))
	b := s.signIn(s.Maintainer, pull.WaitSignal(gate.Failure).URL)

	t.Log("the page has the reason, the digest and the real diff, all as text")
	b.shows("5 files need a maintainer's approval", card.Digest, "odd/"+markup, "</td></table>"+markup, "hidden characters")
	b.staysText()
	if marks := eval[[]string](b, `[...document.querySelectorAll("mark")].map(m => m.textContent)`); len(marks) != 1 || marks[0] != `\u202e` {
		t.Errorf("only the real U+202E should be marked, got %q", marks)
	}
	lacks(t, b.text(), "\u202e")
	b.do(chromedp.EmulateViewport(360, 740))
	if width := eval[int](b, "document.documentElement.scrollWidth"); width > 360 {
		t.Errorf("the page is %d wide on a phone of 360", width)
	}

	t.Log("Enter on a tick approves nothing")
	eval[bool](b, `window.sent = false;
		addEventListener("submit", e => { e.preventDefault(); sent = true }, true);
		document.querySelector("[name=file]").focus(); true`)
	b.do(chromedp.KeyEvent(kb.Enter))
	if eval[bool](b, `sent || document.querySelector("#approve button").formMethod !== "dialog"`) {
		t.Error("it sends the form, or would without JavaScript")
	}

	t.Log("a form on another site does nothing, even with the right token, and nor does a wrong token")
	forged := approval(card)
	forged.Set("csrf", eval[string](b, `document.querySelector("[name=csrf]").value`))
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html><p>elsewhere") }))
	defer elsewhere.Close()
	b.visit("http://localhost:" + mustParse(t, elsewhere.URL).Port()) // the same site, so the cookie goes along
	b.submit(s.page(card), forged)
	b.shows("came from another site")
	b.visit(s.url)
	forged.Set("csrf", "guessed")
	b.submit(s.page(card), forged)
	b.shows("came from another site")

	t.Log("a page that a push has overtaken is refused, and shows only what is new")
	b.visit(s.url)
	b.press(s.Repo.Ref().FullName())
	b.shows(card.Digest)
	pull.Push(map[string]string{"src/file-01.txt": "slipped in\n"})
	card = pull.WaitNewGate(card)
	b.press("Approve all 5 files")
	b.shows("your page was out of date", "slipped in", "which was not approved", card.Digest)
	lacks(t, b.text(), "src/file-02.txt")
	s.undecided()

	t.Log("the keyboard alone approves")
	b.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter))
	b.until("the skip link's target", `document.activeElement.id === "decide"`)
	b.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter))
	b.shows("Your decision is recorded", "Approved by "+s.Maintainer.Login)
	pull.WaitSignal(gate.Success)
	if e := s.audited(gate.EventApproved); len(e) != 1 || e[0].Via != gate.ViaPage || e[0].Actor.ID != s.Maintainer.ID {
		t.Errorf("the audit trail has %+v", e)
	}

	t.Log("after another push, the switch shows what differs from the approval")
	pull.Push(map[string]string{"src/late.txt": "came late\n"})
	b.visit(s.page(pull.WaitNewGate(card)))
	b.press("Since the last approval")
	b.shows("which was approved", "came late")
	lacks(t, b.text(), "slipped in")

	t.Log("ticked files are literal paths")
	b.press("Whole change")
	b.tick("src/*.txt")
	b.tick("all of odd/")
	b.press("Approve 3 ticked files")
	b.shows("Approved in part", "3 files must go")
	b.staysText()
	pull.Push(map[string]string{"src/file-01.txt": "", "src/file-02.txt": "", "src/late.txt": ""})
	pull.WaitSignal(gate.Success)

	t.Log("a denial takes it back, and its reason stays text")
	b.fill("[name=reason]", markup)
	b.press("Deny")
	b.shows("Denied by "+s.Maintainer.Login, ": "+markup)
	b.staysText()
	pull.WaitSignal(gate.Failure)
	b.press("Stats")
	b.shows("100%", "1 of 1 pull request", "Many files")
	b.press("Sign out")
	b.shows("Sign in with Gitea")
}

func (s *site) joinIssuesOnlyTeam(who forgetest.Account) {
	s.t.Helper()
	as := func(account forgetest.Account) *gitea.Client {
		client, err := gitea.NewClient(s.Host.URL(), gitea.SetGiteaVersion(""), gitea.SetBasicAuth(account.Login, account.Password))
		check(s.t, err)
		return client
	}
	admin, repo := as(s.Admin), s.Repo.Ref()
	team, _, err := admin.CreateTeam(repo.Owner, gitea.CreateTeamOption{Name: "issues-" + repoID(s),
		Permission: gitea.AccessModeRead, UnitsMap: map[string]string{"repo.issues": "read"}})
	check(s.t, err)
	_, addRepo := admin.AddTeamRepository(team.ID, repo.Owner, repo.Name)
	_, addMember := admin.AddTeamMember(team.ID, who.Login)
	_, _, seeRepo := as(who).GetRepoByID(repo.ID)
	check(s.t, errors.Join(addRepo, addMember, seeRepo))
}

func TestOnlyAnApproverDecides(t *testing.T) {
	t.Parallel()
	s := onGitea(t, policy("threshold: 2\n"))
	pull := s.Open(rig.Files("secret", 2))
	card := pull.WaitState("waiting")

	reader := s.signIn(s.Reader, s.page(card))
	reader.shows("secret/file-01.txt", "You are not an approver")
	lacks(t, reader.text(), "Approve all", "Deny")
	reader.submit(s.page(card), approval(card))
	reader.shows("Refused: you don't have write access")

	outsider := s.Host.NewAccount(t)
	stranger := s.signIn(outsider, s.page(card))
	stranger.shows("There is no such gate")
	stranger.submit(s.page(card), approval(card))
	stranger.shows("There is no such gate")

	t.Log("leave to read the issues is not leave to read the code")
	s.joinIssuesOnlyTeam(outsider)
	stranger.visit(s.page(card))
	stranger.shows("There is no such gate")

	t.Log("the forge is asked each time")
	s.Repo.SetRole(t, s.Reader, gate.RoleNone)
	reader.visit(s.page(card))
	reader.shows("There is no such gate")

	t.Log("a maintainer's token gets no session, at the bot or by way of Gitea")
	for _, scheme := range []string{"token ", "Bearer "} {
		agent := s.anonymous()
		authorize := agent.stepwise().get(s.url + "/auth/gitea").header.Get("Location")
		says(t, agent.get(authorize, "Authorization", scheme+s.Maintainer.Token).url, "/user/login")
		agent.get(s.page(card), "Authorization", scheme+s.Maintainer.Token).is(http.StatusUnauthorized, "Sign in")
	}
	s.undecided()
	pull.WaitSignal(gate.Failure)
}

// signed has the page's authenticator sign an approval of card, and returns the form without sending it.
func (b *tab) signed(card rig.Card) url.Values {
	b.t.Helper()
	form := approval(card)
	form.Set("assertion", eval[string](b, fmt.Sprintf(`(async () => {
		const body = new URLSearchParams(%q);
		body.set("csrf", document.querySelector("[name=csrf]").value);
		const {publicKey} = await (await fetch("/gates/%s/challenge", {method: "POST", body})).json();
		return JSON.stringify(await navigator.credentials.get({publicKey: PublicKeyCredential.parseRequestOptionsFromJSON(publicKey)}));
	})()`, form.Encode(), card.GateID)))
	return form
}

func TestAPasskeyIsEnrolledAndApproves(t *testing.T) {
	t.Parallel()
	s := onGitea(t, policy("threshold: 2\npasskey: true\n"))
	pull, other := s.Open(rig.Files("src", 2)), s.Open(rig.Files("lib", 2))
	card, otherCard := pull.WaitState("waiting"), other.WaitState("waiting")
	says(t, pull.Refused(s.Maintainer, "/approve "+card.Digest), "passkey", s.page(card))

	link := s.operator("invite", s.Maintainer.Login)
	b := s.signIn(s.Maintainer, link)
	phone := b.plugIn(webauthn.AuthenticatorTransportInternal)
	b.fill("[name=name]", markup)
	b.press("Add passkey")
	b.shows(markup, "never used")
	b.staysText()

	t.Log("a signature is good for one gate, once")
	b.submit(s.page(otherCard), url.Values{"action": {"approve"}, "digest": {otherCard.Digest}, "assertion": b.signed(card)["assertion"]})
	b.shows("signed for another gate")
	s.undecided()
	form := b.signed(otherCard)
	b.submit(s.page(otherCard), form)
	b.shows("Your decision is recorded")
	b.submit(s.page(otherCard), form)
	b.shows("was used before")

	t.Log("an authenticator that can't verify its user approves nothing, and the page says so")
	verifies := func(yes bool) {
		_, err := chromedp.Call(b.ctx, webauthn.SetUserVerified, webauthn.SetUserVerifiedParams{AuthenticatorID: phone, IsUserVerified: yes})
		check(t, err)
	}
	verifies(false)
	b.visit(s.page(card))
	b.press("Approve all 2 files with passkey")
	b.shows("Nothing was changed")
	verifies(true)
	b.press("Approve all 2 files with passkey")
	b.shows("Approved by " + s.Maintainer.Login + " with a passkey")
	pull.WaitSignal(gate.Success)

	t.Log("the link is spent, and the same device is not enrolled twice")
	b.visit(link)
	b.shows("has been used")
	b.press("Add passkey")
	b.shows("holds one of your passkeys already")

	eval[bool](b, "window.confirm = () => true; true")
	b.press("Revoke")
	b.shows("You have no passkey yet")
}
