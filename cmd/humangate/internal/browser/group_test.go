package browser

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"humangate/cmd/humangate/internal/rig"
	"humangate/gate"
)

// sameChange opens one change in a new repository for each policy, and waits for its gates.
func (s *site) sameChange(policies ...string) (pulls []*rig.Pull, cards []rig.Card) {
	s.t.Helper()
	for _, more := range policies {
		pull := rig.NewStoryWith(s.t, s.Host, policy("threshold: 2\n"+more), s.Bot).Open(rig.Files("src", 2))
		pulls, cards = append(pulls, pull), append(cards, pull.WaitState("waiting"))
	}
	return pulls, cards
}

func boxOf(card rig.Card) string { return fmt.Sprintf("[name=with][value^=%q]", card.GateID) }

func TestAGroupIsAnsweredByKeyboardOnAPhone(t *testing.T) {
	t.Parallel()
	s := onApp(t, nil)
	pulls, cards := s.sameChange("", "protected: [/src/]\n", "min_review: 1h\n", "")
	c := s.client(s.Maintainer)
	b := s.tabOf(c)
	b.do(chromedp.EmulateViewport(320, 640))
	b.visit(s.url)
	b.shows("and 3 more gates", "Author's title:")
	b.fitsAPhone()
	b.tabTo("#mine a")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.shows("Approve 4 gates", "protected")
	b.fitsAPhone()

	t.Log("a gate that is left out stays so, and Enter on its box sends nothing")
	b.tabTo(boxOf(cards[3]))
	b.do(chromedp.KeyEvent(" " + kb.Enter))
	b.visit(s.page(cards[0]) + "?group=1&file=0")
	b.shows("Approve 3 gates")
	s.undecided()
	b.tabTo("[value=approve]")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.shows("2 accepted, 1 refused.", "came too soon")
	b.fitsAPhone()
	pulls[0].WaitSignal(gate.Success)
	pulls[1].WaitSignal(gate.Success)
	if approvals := s.audited(gate.EventApproved); len(approvals) != 2 || *approvals[0].Read != (gate.FilesRead{Of: 2}) {
		t.Errorf("the audit trail has %+v", approvals)
	}

	t.Log("the other two, without scripts")
	b.withoutScripts()
	b.visit(s.url)
	b.click("the entry", `document.querySelector("#mine a")`)
	b.hammer(b.centre(approveButton))
	b.fill("textarea", "Add a test,\nplease")
	b.press("Ask for changes")
	b.shows("2 accepted, 0 refused.")
	for _, pull := range pulls[2:] {
		says(t, pull.WaitState("changes_requested").Body, "Add a test,\nplease")
	}
	c.waitsFor()
}

func TestAGateThatOpensDuringAReadingIsNotTicked(t *testing.T) {
	t.Parallel()
	s := onApp(t, nil)
	_, cards := s.sameChange("", "")
	b := s.tabOf(s.client(s.Maintainer))
	b.visit(s.page(cards[0]) + "?group=1")
	b.shows("Approve 2 gates")
	late, _ := s.sameChange("")
	b.mark("Mark read: src/file-01.txt")
	b.shows("1 of 2 files read")
	b.press("Unread")
	b.shows("1 read file is left out", "Approve 2 gates")
	b.until("both other gates", `document.querySelectorAll("[name=with]").length === 2`)
	b.tabTo("[value=approve]")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.shows("2 accepted, 0 refused.")
	late[0].NeverGreen()
}

func TestEnterInTheReasonDeniesAGroup(t *testing.T) {
	t.Parallel()
	s := onApp(t, nil)
	pulls, cards := s.sameChange("", "")
	b := s.tabOf(s.client(s.Maintainer))
	b.visit(s.page(cards[0]) + "?group=1")
	b.shows("Approve 2 gates")
	b.tabTo("[name=reason]")
	b.do(chromedp.KeyEvent("not needed" + kb.Enter))
	b.shows("2 accepted, 0 refused.")
	for _, pull := range pulls {
		says(t, pull.WaitState("denied").Body, "not needed")
	}
}

func TestEachGateOfAGroupTakesItsOwnSignature(t *testing.T) {
	t.Parallel()
	s := onApp(t, nil)
	pulls, cards := s.sameChange("passkey: true\n", "", "passkey: true\n", "passkey: true\n")
	b := s.tabOf(s.client(s.Maintainer))
	b.plugIn(webauthn.AuthenticatorTransportInternal)
	b.visit(s.operator("invite", s.Maintainer.Login))
	b.press("Add passkey")
	b.shows("never used")

	t.Log("one gate's signature is no good for another")
	address, last := s.page(cards[0]), cards[3].GateID+":"+cards[3].Digest
	form := approval(cards[0])
	form.Set("group", "1")
	form.Set("with", last)
	form.Set("assertion-"+cards[3].GateID, b.signed(cards[0]).Get("assertion"))
	b.submit(address, form)
	b.shows("signed for another gate")
	s.undecided()

	t.Log("the last gate goes unsigned")
	b.visit(address + "?group=1")
	b.shows("Approve 2 gates") // as the refused form had it
	for _, card := range cards[1:3] {
		b.click("a box", fmt.Sprintf("document.querySelector(%q)", boxOf(card)))
	}
	eval[bool](b, fmt.Sprintf("delete document.querySelector(%q).dataset.signAt", boxOf(cards[3])))
	b.press("Approve 4 gates")
	b.shows("3 accepted, 1 refused.", "asks for a passkey")
	for _, pull := range pulls[:3] {
		pull.WaitSignal(gate.Success)
	}
	pulls[3].NeverGreen()
	for _, e := range s.audited(gate.EventApproved) {
		if e.GateID != cards[1].GateID {
			says(t, string(e.Assertion), "gate_id "+e.GateID)
		}
	}
}
