package browser

import (
	"crypto/ecdsa"
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-webauthn/webauthn/protocol"

	"humangate/cmd/humangate/internal/rig"
	"humangate/gate"
)

func TestASignatureIsForOneDecision(t *testing.T) {
	t.Parallel()
	s := onApp(t, policy("threshold: 2\npasskey: true\n"))
	pull := s.Open(rig.Files("src", 3))
	card, c, second := pull.WaitState("waiting"), s.client(s.Maintainer), s.client(s.Second)
	page := s.page(card)

	c.get(page).is(http.StatusOK, "humangate passkey invite maintainer")
	key, theirs := c.enrol("maintainer", "Phone"), second.enrol(s.Second.Login, "Key")
	c.press(page, "action", "approve").is(http.StatusOK, "Refused: the policy asks for a passkey")
	c.press(page, "action", "delegate", "to", "writer").is(http.StatusOK, "Refused: the policy asks for a passkey")
	c.press(page, "action", "approve", "assertion", "{}").is(http.StatusForbidden, "can't be read")

	for _, swap := range [][2]string{
		{"action narrow file 0", "action approve"},
		{"action narrow file 0", "action narrow file 0-1"},
		{"action deny", "action approve"},
		{"action delegate to writer", "action delegate to admin"},
	} {
		signed := c.sign(key, page, strings.Fields(swap[0])...).Get("assertion")
		c.press(page, append(strings.Fields(swap[1]), "assertion", signed)...).is(http.StatusForbidden, "another decision")
	}
	c.press(page, "action", "approve", "assertion", key.get(c.ask("/challenge"))).is(http.StatusForbidden, "another decision")
	c.press(page, "action", "approve", "assertion", second.sign(theirs, page, "action", "approve").Get("assertion")).is(http.StatusForbidden)

	for says, spoil := range map[string]func(*authenticator){
		"not accepted (Error validating the authenticator": func(a *authenticator) { a.flags = protocol.FlagUserPresent },
		"not accepted (Error validating origin":            func(a *authenticator) { a.origin = "http://localhost:1" },
		"not accepted (Error validating the assertion sig": func(a *authenticator) { a.key = theirs.key },
		"not owned by the user":                            func(a *authenticator) { *a = *theirs },
		"counter went backwards":                           func(a *authenticator) { a.counter = 0 },
	} {
		bad := *key
		spoil(&bad)
		c.post(page, c.sign(&bad, page, "action", "approve")).is(http.StatusForbidden, says)
	}
	s.undecided()
	if refusals := s.audited(gate.EventRefused); len(refusals) != 14 {
		t.Errorf("the audit trail has %d of 14 refusals", len(refusals))
	}

	second.post(page, second.sign(theirs, page, "action", "delegate", "to", "writer")).is(http.StatusOK, "shares their vote")
	form := c.sign(key, page, "action", "approve")
	var all sync.WaitGroup
	var through atomic.Int32
	for range 4 {
		all.Go(func() {
			if c.post(page, form).code != http.StatusForbidden {
				through.Add(1)
			}
		})
	}
	if all.Wait(); through.Load() != 1 {
		t.Errorf("one signature got through %d times", through.Load())
	}
	pull.WaitSignal(gate.Success)

	t.Log("the audit trail alone shows what was signed")
	var kept struct {
		Statement  string
		ClientData protocol.URLEncodedBase64 `json:"client_data_json"`
		Data       protocol.URLEncodedBase64 `json:"authenticator_data"`
		Signature  protocol.URLEncodedBase64
	}
	check(t, json.Unmarshal(s.audited(gate.EventApproved)[0].Assertion, &kept))
	challenge := sha256.Sum256([]byte(kept.Statement))
	says(t, kept.Statement, "decision approve\ngate_id "+card.GateID+"\ndiff_sha256 "+card.DiffSHA256+"\n")
	says(t, string(kept.ClientData), b64(challenge[:]))
	if !ecdsa.VerifyASN1(&key.key.PublicKey, signedSum(kept.Data, kept.ClientData), kept.Signature) {
		t.Error("the kept signature doesn't verify")
	}

	s.client(s.Admin).press(page, "action", "deny").is(http.StatusOK, "Denied by admin") // who has no passkey
}

func TestALoneMaintainerApprovesTheirOwnWithAPasskey(t *testing.T) {
	t.Parallel()
	s := onApp(t, policy("threshold: 2\nself_approval: passkey\n"))
	pull := s.imported(s.Maintainer, "own", rig.Files("src", 2))
	card, c := pull.WaitState("waiting"), s.client(s.Maintainer)
	key := c.enrol("maintainer", "Phone")
	c.waitsFor(card)
	says(t, pull.Refused(s.Maintainer, "/approve "+card.Digest), s.page(card))
	c.press(s.page(card), "action", "approve").is(http.StatusOK, "Refused: the policy asks for a passkey")
	lacks(t, s.client(s.Second).get(s.page(card)).is(http.StatusOK, "Approve all").text(), "with passkey")
	c.post(s.page(card), c.sign(key, s.page(card), "action", "approve")).is(http.StatusOK, "with a passkey")
	pull.WaitSignal(gate.Success)
}

func TestEnrollingIsOutOfAnAgentsReach(t *testing.T) {
	t.Parallel()
	s := onApp(t, policy("threshold: 2\npasskey: true\n"))
	page, c := s.page(s.Open(rig.Files("src", 2)).WaitState("waiting")), s.client(s.Maintainer)
	const spent = "is for another account, has been used"

	t.Log("a session is not enough, and nor is a link")
	c.ask("/options").is(http.StatusForbidden, spent)
	c.ask("/challenge").is(http.StatusForbidden, "no passkey yet")
	replaced, invite := s.invitation("maintainer"), s.invitation("@Maintainer")
	c.ask("/options", "invite", replaced).is(http.StatusForbidden, spent)
	s.client(s.Agent).ask("/options", "invite", invite).is(http.StatusForbidden, spent)
	s.anonymous().get(s.url+"/passkeys?invite="+invite, "Authorization", "token "+s.Maintainer.Token).is(http.StatusUnauthorized)

	t.Log("a link makes one passkey, which must verify its user")
	phone, careless := s.newAuthenticator(), s.newAuthenticator()
	careless.flags = protocol.FlagUserPresent
	c.ask("", "credential", careless.create(c.ask("/options", "invite", invite))).is(http.StatusForbidden, "not accepted")
	one, two := c.ask("/options", "invite", invite), c.ask("/options", "invite", invite)
	c.ask("", "name", "Phone\x1b[2J", "credential", phone.create(one)).is(http.StatusOK, `Phone\x1b[2J`)
	c.ask("", "credential", s.newAuthenticator().create(two)).is(http.StatusForbidden, spent)

	t.Log("a further one takes a signature that was given for that")
	c.ask("", "credential", s.newAuthenticator().create(c.ask("/challenge"))).is(http.StatusForbidden, "needs an invitation")
	c.ask("/options", "assertion", c.sign(phone, page, "action", "approve").Get("assertion")).is(http.StatusForbidden, "another decision")
	vouched := func() reply { return c.ask("/options", "assertion", phone.get(c.ask("/challenge"))) }
	laptop := s.newAuthenticator()
	c.ask("", "name", "Laptop", "credential", laptop.create(vouched())).is(http.StatusOK, "Laptop")

	t.Log("a revoked passkey finishes nothing that it had begun")
	var listed []struct{ ID, Login string }
	check(t, json.Unmarshal([]byte(s.operator("list", "--json")), &listed))
	says(t, s.operator("list", "maintainer"), listed[0].ID, `Phone\x1b[2J`, "Laptop", "never")
	says(t, s.operator("list", "agent"), "No passkeys")
	s.client(s.Agent).ask("/revoke", "id", listed[0].ID).is(http.StatusOK) // and it is not theirs to revoke
	begun, form := vouched(), c.sign(phone, page, "action", "approve")
	says(t, s.operator("revoke", "maintainer", listed[0].ID), "Revoked passkey "+listed[0].ID)
	c.post(page, form).is(http.StatusForbidden, "not accepted")
	c.ask("", "credential", s.newAuthenticator().create(begun)).is(http.StatusForbidden, "needs an invitation")
	s.undecided()

	invite = s.invitation("maintainer")
	says(t, s.operator("revoke", "maintainer"), "Laptop", "unused link")
	c.ask("/options", "invite", invite).is(http.StatusForbidden, spent)
	for what, want := range map[gate.EventType]int{"passkey_invited": 3, "passkey_enrolled": 2, "passkey_revoked": 3} {
		if got := s.audited(what); len(got) != want {
			t.Errorf("the audit trail should have %d of %s: %+v", want, what, got)
		}
	}

	for want, args := range map[string][]string{
		"nothing was revoked": {"revoke", "maintainer"},
		"is no login":         {"invite", "a/b"},
		"signature":           {"invite", "agent", "--github-webhook-secret", "not-the-bots-webhook-secret"},
		"name no gitea":       {"invite", "agent", "--forge", "gitea"},
		"add --forge":         {"invite", "agent", "--gitea-url", "http://localhost:1", "--gitea-token", "a-token-that-is-never-sent"},
	} {
		if stdout, stderr, code := s.command(append([]string{"passkey"}, args...)...); code == 0 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("passkey %q: %d, %q, %q", args, code, stdout, stderr)
		}
	}
	lacks(t, s.Bot.Log(), invite)
}
