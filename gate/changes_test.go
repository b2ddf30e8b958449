package gate_test

import (
	"strings"
	"testing"
	"time"

	"humangate/gate"
)

// requestByReview is the forge's own "Request changes", as it has arrived.
func (p *pr) requestByReview(by gate.Member, body string) gate.Input {
	return p.input(gate.Input{By: by.Person, Via: gate.ViaReview, Command: &gate.Command{Verb: gate.Changes, Implied: true, Reason: body}})
}

func TestARequestsTextKeepsItsLines(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]string{
		"/changes one":                                 "one",
		"\ufeff /Changes: one\r\n\r\n  two\r\n":        "one\n\n  two",
		"/humangate changes\n- one\n- two":             "- one\n- two",
		"/changes one\n/approve 3fa9c1e07b42":          "one\n/approve 3fa9c1e07b42",
		"/changes\n````text\n@one\n```\n````":          "@one\n```",
		"/changes 3fa9c1e07b42\n```text\none\n```":     "one",
		"/changes 3fa9c1e07b42\nbroke it":              "3fa9c1e07b42\nbroke it",
		"/changes\n```go\none\n```":                    "```go\none\n```",
		"/changes\n```text\none\n```\n```text\nb\n```": "```text\none\n```\n```text\nb\n```",
	} {
		if c, _ := gate.ParseCommand(body); c.Verb != gate.Changes || c.Unclear || c.Reason != want || c.Then != nil {
			t.Errorf("%q is %+v, want the text %q", body, c, want)
		}
	}
}

func TestARequestPastTheLimitSaysWhereItsRestIs(t *testing.T) {
	text := story(t).mass().say(maintainer, "/changes "+strings.Repeat("é", gate.MaxRequestBytes)).Record.Requests[0].Text
	if len(text) > gate.MaxRequestBytes || !strings.HasSuffix(text, "é\n[The rest is on the pull request.]") {
		t.Errorf("%d bytes, which end in %q", len(text), text[len(text)-50:])
	}
}

func TestARequestWithoutTextGetsAHint(t *testing.T) {
	story(t).mass().say(maintainer, "/changes \n").replies("say what to change").is(gate.Waiting)
}

func TestChangesAreAskedForAndAPushOpensTheNextGate(t *testing.T) {
	p := story(t).mass()
	first := p.digest()
	p.say(maintainer, "/changes fix p00").accepted().is(gate.ChangesRequested).audits(gate.EventChangesRequested)
	same(t, p.Record.Status(""), gate.Status{Signal: gate.Failure, Description: "Changes requested by maintainer"})
	same(t, p.Record.WaitsFor(admin), false)
	p.approve(admin).refused("changes were asked for")
	p.say(author, "/gate").refused("Ask an approver")
	p.say(admin, "/changes and p01").accepted()
	p.tamper().is(gate.ChangesRequested)
	p.wait(10 * week).is(gate.ChangesRequested).push(massRows()...).is(gate.ChangesRequested).silent() // a bare rebase

	p.push(edit("kb/p00.md", "fixed")).is(gate.Waiting).because(gate.CauseHold, gate.CauseHold).replies("@maintainer, @admin: you asked for changes")
	if p.digest() == first {
		t.Fatal("the digest is the earlier gate's")
	}
	p.push(edit("kb/p00.md", "fixed again")).silent()
	same(t, len(p.Record.Requests), 2)
	same(t, p.Record.Before.Requested && len(p.Record.Since()) == 12, true)
	same(t, len(p.approve(maintainer).is(gate.Approved).Record.Requests), 0)
}

func TestAFixOutsideTheHashAnswersARequest(t *testing.T) {
	p := story(t).open(author, append(massRows(), add("work/notes"))...).say(maintainer, "/changes drop the notes")
	p.push(massRows()...).is(gate.Waiting).replies("@maintainer")
}

func TestAnApproverReopensAGateWithoutAPush(t *testing.T) {
	p := story(t).mass().say(maintainer, "/changes why?")
	p.say(admin, "/gate").accepted().is(gate.Waiting).approve(admin).is(gate.Approved)
}

func TestARequestTakesBackAnyGreenAndSoftensNoDenial(t *testing.T) {
	r := story(t)
	r.open(author, add("a")).is(gate.Clear).say(maintainer, "/changes no").is(gate.ChangesRequested)
	p := r.mass().approve(maintainer).say(admin, "/changes wait").is(gate.ChangesRequested).push(add("a")).is(gate.Waiting)
	same(t, p.Record.Before.Approved, false)
	p = r.mass().say(maintainer, "/approve DIGEST only docs/").say(maintainer, "/changes wait").is(gate.ChangesRequested)
	p.look().is(gate.ChangesRequested).push(pages("docs", 2)...).is(gate.Waiting)
	r.mass().say(maintainer, "/changes wait").close().reopen().is(gate.Waiting).close().say(maintainer, "/changes more").refused("closed")
	r.mass().say(maintainer, "/changes wait").say(admin, "/deny").is(gate.Denied).say(maintainer, "/changes wait").refused("denied").is(gate.Denied)
}

func TestOnlyApproversAskForChanges(t *testing.T) {
	p := story(t).mass()
	for _, who := range []gate.Member{author, writer, reader, app} {
		p.say(who, "/changes no").refused("`/changes` was refused").is(gate.Waiting)
		p.look(p.requestByReview(who, "no")).silent().audits().is(gate.Waiting)
	}
}

func TestTheForgesOwnRequestCountsOnlyOnAGate(t *testing.T) {
	r := story(t)
	p := r.open(author, add("a"))
	p.look(p.requestByReview(maintainer, "no")).silent().is(gate.Clear)
	p = r.mass()
	p.look(p.requestByReview(maintainer, " one\r\ntwo ")).silent().is(gate.ChangesRequested)
	same(t, p.Record.Requests[0].Text, "one\ntwo")
	p = r.mass().approve(admin)
	contains(t, p.look(p.requestByReview(maintainer, "")).is(gate.ChangesRequested).Record.Card(gate.View{}), "in a review with no text")
}

func TestOnlyAnApproversReviewOfAGateHoldsAClosedPullRequest(t *testing.T) {
	p := story(t).mass()
	mine, theirs := p.requestByReview(maintainer, "no"), p.requestByReview(writer, "no")
	p.close().wait(time.Minute).look(theirs, p.requestByReview(admin, "after the close")).silent().audits()
	p.look(mine).silent().audits(gate.EventHeld)
}

func TestAReviewThatAPushOvertookStillHolds(t *testing.T) {
	p := story(t).mass()
	review := p.requestByReview(maintainer, "no")
	p.rows = massRows()[:1]
	p.look(review).is(gate.ChangesRequested)
}

func TestARequestFromAStalePageLeavesTheNewPushNew(t *testing.T) {
	p := story(t).mass()
	shown := p.digest()
	p.push(append(massRows(), add("unseen"))...)
	p.look(p.input(gate.Input{By: maintainer.Person, Via: gate.ViaPage, Command: &gate.Command{Verb: gate.Changes, Reason: "no", Digest: shown}}))
	p.is(gate.ChangesRequested).push(append(massRows(), add("unseen"), add("fix"))...)
	same(t, len(p.Record.Since()), 2)
}

func TestALateCallForAGateUndoesNoLaterRequest(t *testing.T) {
	p := story(t).mass()
	regate := p.comment(admin, "/gate")
	p.wait(time.Minute).say(maintainer, "/changes no").wait(time.Minute)
	regate.Written, regate.At = regate.At, p.now
	p.look(regate).refused("reached the bot late").is(gate.ChangesRequested)
}

func TestWhatTheSweepFindsKeepsItsOrder(t *testing.T) {
	p := story(t).open(author, add("a"))
	review, regate := p.requestByReview(maintainer, "before any gate"), p.comment(admin, "/gate")
	review.Via, regate.Via = gate.ViaSweep, gate.ViaSweep
	p.wait(time.Minute).push(pages("kb", 11)...).look(review).is(gate.Waiting)
	p.say(maintainer, "/changes now").look(regate).refused("reached the bot late").is(gate.ChangesRequested)
}

func TestRequestsStayTextAndLeaveTheCardInItsLimit(t *testing.T) {
	p := story(t).open(author, pages("kb", 1500)...)
	for range 12 {
		p.look(p.requestByReview(maintainer, strings.Repeat("```\n@everyone <img> #1 \u202e\x00 א\n", 400)))
		card := p.Record.Card(p.view())
		if staysText(t, card); len(card) > gate.MaxCardBytes {
			t.Fatalf("the card has %d bytes", len(card))
		}
	}
}
