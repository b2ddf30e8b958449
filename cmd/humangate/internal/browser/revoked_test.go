package browser

import (
	"encoding/json"
	"net/http"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

// passkeyIDs returns the ids that the operator sees for a login.
func (s *site) passkeyIDs(login string) (ids []string) {
	s.t.Helper()
	var listed []struct{ ID string }
	check(s.t, json.Unmarshal([]byte(s.operator("list", login, "--json")), &listed))
	for _, key := range listed {
		ids = append(ids, key.ID)
	}
	return ids
}

func TestWhatARevokedPasskeySignedCompletesNoQuorum(t *testing.T) {
	t.Parallel()
	s := onApp(t, policy("threshold: 2\npasskey: true\napprovals: 2\n"))
	pull := s.Open(rig.Files("src", 2))
	page, c, second := s.page(pull.WaitState("waiting")), s.client(s.Maintainer), s.client(s.Second)
	phone, laptop, tablet := c.enrol("maintainer", "Phone"), c.enrol("maintainer", "Laptop"), c.enrol("maintainer", "Tablet")
	theirs, ids := second.enrol(s.Second.Login, "Key"), s.passkeyIDs("maintainer")

	t.Log("a vote goes with its passkey, though the voter has others")
	c.post(page, c.sign(phone, page, "action", "approve")).is(http.StatusOK, "recorded")
	pull.WaitWords("waiting", "Approved so far by `maintainer`")
	s.operator("revoke", "maintainer", ids[0])
	second.post(page, second.sign(theirs, page, "action", "approve")).is(http.StatusOK, "recorded")
	pull.NeverGreen()
	pull.WaitWords("waiting", "(has 1)", "Approved so far by `"+s.Second.Login+"`")
	if voided := s.audited("voided"); len(voided) != 1 {
		t.Errorf("the audit trail has %+v", voided)
	}

	t.Log("a decision that is signed and not yet applied is refused")
	form := c.sign(laptop, page, "action", "approve")
	slow := rig.AsStandIn(s.Story).Hub.Inject(forgetest.GitHubFault{Match: rig.On(rig.ReadPull), Hold: true})
	sent := c.stepwise().send(http.MethodPost, page, form).is(http.StatusSeeOther)
	c.ask("/revoke", "id", ids[1]).is(http.StatusOK)
	slow.Clear()
	rig.Until(t, "the refusal", func() bool { return len(s.audited(gate.EventRefused))+len(s.audited(gate.EventApproved)) > 0 })
	c.get(mustParse(t, page).ResolveReference(mustParse(t, sent.header.Get("Location"))).String()).is(http.StatusOK, "has been revoked")
	pull.NeverGreen()

	t.Log("a passkey that is left votes again, and a whole approval outlives it")
	c.post(page, c.sign(tablet, page, "action", "approve")).is(http.StatusOK, "recorded")
	approved := pull.WaitState("approved")
	s.operator("revoke", "maintainer")
	pull.Keeps(approved)
}

func TestAVoteSharedByARevokedPasskeyIsTakenBackAtOnce(t *testing.T) {
	t.Parallel()
	s := onApp(t, policy("threshold: 2\npasskey: true\n"))
	pull := s.Open(rig.Files("src", 2))
	page, c, writer := s.page(pull.WaitState("waiting")), s.client(s.Maintainer), s.client(s.Writer)
	phone, theirs := c.enrol("maintainer", "Phone"), writer.enrol("writer", "Key")
	c.post(page, c.sign(phone, page, "action", "delegate", "to", "writer")).is(http.StatusOK, "recorded")
	shared := pull.WaitWords("waiting", "shares their vote")
	form := writer.sign(theirs, page, "action", "approve")

	c.ask("/revoke", "id", s.passkeyIDs("maintainer")[0]).is(http.StatusOK)
	lacks(t, pull.WaitCard("that has changed", func(now rig.Card) bool { return now.Body != shared.Body }).Body, "shares their vote")
	writer.post(page, form).is(http.StatusOK, "not an approver")
	pull.NeverGreen()
}

func TestTheOperatorFindsPasskeysUnderTheLoginOfToday(t *testing.T) {
	t.Parallel()
	s := onApp(t, nil)
	person := s.Host.NewAccount(t)
	c := s.client(person)
	c.enrol(person.Login, "Phone")
	invite, renamed := s.invitation(person.Login), s.Host.RenameAccount(t, person)

	says(t, s.operator("list"), renamed.Login)
	says(t, s.operator("list", renamed.Login), "Phone")
	says(t, s.operator("revoke", renamed.Login), "(Phone) of "+renamed.Login, "unused link")
	c.ask("/options", "invite", invite).is(http.StatusForbidden)

	for _, login := range []string{person.Login, s.Repo.Ref().Owner} {
		if stdout, stderr, code := s.command("passkey", "invite", login); code == 0 || stdout != "" {
			t.Errorf("%s is invited: %q, %q", login, stdout, stderr)
		}
	}
}
