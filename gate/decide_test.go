package gate_test

import (
	"fmt"
	"testing"
	"time"

	"humangate/gate"
)

func TestWhatEndsAnApprovalAndWhatDoesNot(t *testing.T) {
	t.Parallel()
	editPolicy := func(edit func(*gate.Policy)) func(*pr) {
		return func(p *pr) {
			edit(&p.policy)
			p.look()
		}
	}
	for name, c := range map[string]struct {
		happen func(*pr)
		want   gate.State
	}{
		"a rebase":           {func(p *pr) { p.push(massRows()...) }, gate.Approved},
		"a rebuilt index":    {func(p *pr) { p.push(append(massRows(), edit("INDEX.md", "new"))...) }, gate.Approved},
		"another threshold":  {editPolicy(func(p *gate.Policy) { p.Threshold = 5 }), gate.Approved},
		"an untouched rule":  {func(p *pr) { p.withRule(); p.look() }, gate.Approved},
		"another's lease":    {func(p *pr) { p.withBudget(1); p.look() }, gate.Approved},
		"a calm report":      {func(p *pr) { p.report(gate.Report{Source: "harness", Taint: []string{"external"}}) }, gate.Approved},
		"there and back":     {func(p *pr) { p.push(pages("kb", 11)...).push(massRows()...) }, gate.Waiting},
		"closing":            {func(p *pr) { p.close().reopen() }, gate.Waiting},
		"retargeting":        {func(p *pr) { p.retarget("topic").retarget("main") }, gate.Waiting},
		"other approvers":    {editPolicy(func(p *gate.Policy) { p.Approvers = []string{"maintainer"} }), gate.Waiting},
		"passkeys":           {editPolicy(func(p *gate.Policy) { p.Passkey = true }), gate.Waiting},
		"the author's lease": {editPolicy(func(p *gate.Policy) { p.Agents = []gate.Lease{{Login: "author"}} }), gate.Waiting},
		"an escalation":      {func(p *pr) { p.report(gate.Report{Source: "harness", Escalate: true}) }, gate.Waiting},
		"tampering":          {func(p *pr) { p.tamper() }, gate.Waiting},
		"its twin's denial":  {func(p *pr) { p.mass().say(admin, "/deny"); p.look() }, gate.Waiting},
		"a denial":           {func(p *pr) { p.say(admin, "/deny") }, gate.Denied},
		"a week":             {func(p *pr) { p.wait(week - time.Second).is(gate.Approved).wait(time.Second) }, gate.Expired},
	} {
		t.Run(name, func(t *testing.T) {
			p := newRepo(t).mass().approve(maintainer).accepted().is(gate.Approved)
			spent := p.digest()
			c.happen(p)
			if p.is(c.want); c.want == gate.Waiting {
				p.sign(maintainer, "/approve "+spent).refused("not the open gate's")
			}
		})
	}
}

func TestACommandIsJudgedByWhenItArrived(t *testing.T) {
	r := story(t)
	r.policy.MinReview = time.Minute
	early, timely := r.mass(), r.mass()
	tooSoon := early.comment(maintainer, "/approve DIGEST")
	r.now = start.Add(week - time.Second)
	inTime := timely.comment(maintainer, "/approve DIGEST")
	early.look(tooSoon).refused("too soon")
	r.now = start.Add(week + time.Hour)
	timely.look(inTime).audits(gate.EventApproved)
	same(t, timely.Wake, inTime.At.Add(week))
	early.approve(maintainer).audits(gate.EventExpired, gate.EventRefused)
}

func TestADraftsTimeStartsWhenItIsFirstReady(t *testing.T) {
	p := story(t).draft(author).push(massRows()...).wait(2 * week).is(gate.Waiting)
	p.facts.Pull.Draft = false
	same(t, p.look().Wake, start.Add(3*week))
	p.facts.Pull.Draft = true
	p.wait(week).is(gate.Expired)
}

func TestOnlyADecisionSupersedesALostComment(t *testing.T) {
	r := story(t)
	r.policy.Approvals = 2
	p := r.open(author, add("a")).say(author, "/gate").say(admin, "/delegate @writer").approve(maintainer).audits(gate.EventVoted)
	same(t, p.Record.DecidedAt, time.Time{})
	for _, decision := range []string{"/approve DIGEST", "/deny", "/gate"} {
		p.wait(time.Minute).say(admin, decision).accepted()
		same(t, p.Record.DecidedAt, r.now)
	}
}

func TestACommentWithNoDeliveryCanOnlyTighten(t *testing.T) {
	p := story(t).mass()
	found := func(body string, edited bool) *pr {
		in := p.comment(maintainer, body)
		in.Via, in.Edited = gate.ViaSweep, edited
		return p.look(in)
	}
	found("/approve DIGEST", false).refused("post it again")
	found("/delegate @writer", false).refused("post it again")
	found("/deny", true).refused("post it again")
	found("/deny", false).accepted().is(gate.Denied)
}

func TestASharedVoteCountsOnce(t *testing.T) {
	r := story(t)
	r.policy.Approvals = 2
	p := r.mass().say(maintainer, "/delegate @agent").accepted().say(maintainer, "/delegate @writer").accepted()
	p.approve(agent).refused("not an approver")
	p.approve(writer).audits(gate.EventVoted)
	p.approve(maintainer).refused("counts once")
	p.say(writer, "/gate").refused("not an approver")
	r.setRole(maintainer, gate.RoleWrite)
	p.approve(admin).accepted().is(gate.Waiting)
	p.say(writer, "/deny").is(gate.Denied)
}

func TestNarrowing(t *testing.T) {
	r := story(t).withRule()
	rule, docs := edit("net/rules", "new"), pages("docs", 2)
	narrowed := func() *pr {
		p := r.open(author, append(massRows(), rule)...)
		p.say(maintainer, "/approve DIGEST only docs/ net/").refused("1 more from `acme/security`")
		p.say(maintainer, "/approve DIGEST only [").refused("is no pattern")
		return p.say(maintainer, "/approve DIGEST only docs/").is(gate.Narrowed)
	}
	narrowed().push(append(docs, rule)...).is(gate.Narrowed).push(append(docs, add("work/n"))...).is(gate.Approved)
	narrowed().push(docs[0]).is(gate.Waiting).because(gate.CauseHold)
	narrowed().push(append(docs, add("docs/more"))...).is(gate.Waiting)
	narrowed().push(docs[0], edit("docs/p01.md", "newer")).is(gate.Waiting)
	narrowed().wait(week).is(gate.Expired).push(docs...).is(gate.Waiting)
}

func TestNarrowingTakesARenameOnlyByBothOfItsPaths(t *testing.T) {
	r := story(t)
	for from, to := range map[string]string{"docs/old": ".github/workflows/new", "src/old": "docs/new"} {
		moved := func() *pr {
			p := r.open(author, append(massRows(), remove(from), add(to))...)
			p.amend = func(c *gate.Change) { *c = c.Pair(map[gate.Path]gate.Path{gate.Path(to): gate.Path(from)}) }
			return p.look()
		}
		rename := []gate.Row{remove(from), add(to)}
		docs := pages("docs", 2)
		moved().say(maintainer, "/approve DIGEST only docs/").push(append(rename, docs...)...).is(gate.Narrowed).push(docs...).is(gate.Approved)
		moved().say(maintainer, "/approve DIGEST only "+to).refused("both of its paths").
			say(maintainer, "/approve DIGEST only "+from+" "+to).push(rename...).is(gate.Approved)
	}
}

func TestACommandThatIsAlmostRightIsAnswered(t *testing.T) {
	r := story(t)
	small := r.open(author, add("a"))
	small.say(maintainer, "This is risky.\n/deny").replies("Start a new comment with `/deny`")
	small.say(maintainer, "`/gate`").replies("Start a new comment with `/gate`")
	small.say(maintainer, "/approve").silent().is(gate.Clear) // it may be meant for another bot
	same(t, small.say(maintainer, "/deny:too risky").is(gate.Denied).Record.Gate.Denial.Reason, "too risky")
	r.mass().wait(week).say(maintainer, "/approve").replies("Comment `/gate`")
}

func TestTheCardSaysThatAnEarlierApprovalWasForAnotherBranch(t *testing.T) {
	r := story(t)
	r.policy.Branches = []string{"main", "release"}
	p := r.mass().retarget("release").approve(maintainer).retarget("main").is(gate.Waiting)
	contains(t, p.Record.Card(gate.View{}), "for another branch: `release`")
}

func TestAnUnrelatedEditDoesNotEndTheDenialOfANarrowedGate(t *testing.T) {
	p := story(t).withRule().open(author, append(massRows(), edit("net/rules", "new"))...)
	p.say(security, "/approve DIGEST only net/").is(gate.Narrowed).say(admin, "/deny")
	p.policy.Threshold = 1
	p.look().is(gate.Denied)
}

func TestPasskeys(t *testing.T) {
	r := story(t)
	r.policy.SelfApproval = gate.SelfWithPasskey
	r.mass().approve(author).refused("passkey").sign(author, "/approve DIGEST").is(gate.Approved)
	r.mass().approve(maintainer).is(gate.Approved)
	r.policy.Passkey = true
	r.mass().approve(maintainer).refused("passkey").say(maintainer, "/delegate @writer").refused("passkey").say(maintainer, "/deny").accepted()
}

func TestMergeNeedsAWriterAndGreen(t *testing.T) {
	p := story(t).mass().say(writer, "/merge").refused("not green").approve(maintainer).say(reader, "/merge").refused("write access")
	same(t, p.say(writer, "/merge").Answers[0].Merge, p.facts.Pull.Head)
	p.policy.Observe = true
	p.say(writer, "/merge").silent().say(maintainer, "/deny").silent().is(gate.Clear)
}

func TestARepeatedEscalationDoesNotUndoTheApprovalInBetween(t *testing.T) {
	report := gate.Report{Source: "harness", Escalate: true, Reasons: []string{"read a web page"}}
	p := story(t).open(author, add("a")).report(report).is(gate.Waiting).approve(maintainer).report(report).is(gate.Approved)
	p.report(gate.Report{Source: "harness"}).push(add("b")).because(gate.CauseHold)
}

func TestAnEscalationWithNewsEndsAnApproval(t *testing.T) {
	p := story(t).open(author, add("a")).report(gate.Report{Source: "harness", Escalate: true})
	for _, news := range []gate.Report{{Runs: []string{"x"}}, {Taint: []string{"x"}}, {Sources: []string{"x"}}, {Reasons: []string{"x"}}} {
		news.Source, news.Escalate = "harness", true
		p.approve(maintainer).is(gate.Approved).report(news).is(gate.Waiting)
	}
}

func TestAnApprovalDoesNotCoverAnEscalationThatNoCardHasShown(t *testing.T) {
	p := story(t).mass()
	report := p.input(gate.Input{Report: &gate.Report{Source: "harness", Escalate: true}})
	p.look(report, p.comment(maintainer, "/approve DIGEST")).refused("Read the new reason").approve(maintainer).is(gate.Approved)
}

func TestASilentClassifierGatesWithoutAHold(t *testing.T) {
	p := story(t).open(author, add("a")).hear(gate.Opinion{Failure: "timeout"}).because(gate.CauseClassifier)
	same(t, p.NeedsOpinion, true)
	p.hear(gate.Opinion{}).is(gate.Clear).hear(gate.Opinion{Escalate: true}).hear(gate.Opinion{}).because(gate.CauseHold)
}

func TestTheBudget(t *testing.T) {
	r := story(t).withBudget(5)
	first := r.open(agent, pages("a", 4)...).is(gate.Clear).push(pages("a", 3)...).is(gate.Clear)
	second := r.open(agent, pages("b", 3)...).because(gate.CauseLeaseBudget)
	r.open(agent, pages("c", 2)...).is(gate.Clear).merge()
	r.open(agent, add("work/n")).is(gate.Clear)
	r.open(author, pages("d", 9)...).is(gate.Clear)

	// Time changes no verdict, but a pull request that gives its files back does.
	second.wait(2 * day).is(gate.Waiting)
	same(t, len(first.look().Revisit), 0)
	same(t, fmt.Sprint(first.close().Revisit), "[2]")
	second.look().is(gate.Clear)
	r.open(agent, pages("e", 3)...).because(gate.CauseLeaseBudget)
}

func TestAMergeSpendsWhatALookReleasedJustBeforeIt(t *testing.T) {
	land := func(p *pr) { p.rows = nil; p.look().look() } // the target has the head, so nothing is left
	approve := func(p *pr) { p.report(gate.Report{Source: "harness", Escalate: true}).approve(maintainer) }
	for name, c := range map[string]struct {
		before func(*pr)
		next   gate.State
	}{
		"git showed the merge first": {land, gate.Waiting},
		"a denial came too late":     {func(p *pr) { p.say(maintainer, "/deny") }, gate.Waiting},
		"a push took the files out":  {func(p *pr) { p.push() }, gate.Clear},
		"a person approved it":       {approve, gate.Clear},
		"approved, and git first":    {func(p *pr) { approve(p); land(p) }, gate.Clear},
	} {
		t.Run(name, func(t *testing.T) {
			r := story(t).withBudget(5)
			p := r.open(agent, pages("a", 4)...).is(gate.Clear)
			c.before(p)
			same(t, len(r.ledger), 0)
			p.merge().look()
			r.open(agent, pages("b", 4)...).is(c.next)
		})
	}
}

func TestALeaseEndsAfterItsLastDayAndFollowsARename(t *testing.T) {
	r := story(t)
	r.policy.Agents = []gate.Lease{{Login: "agent", Until: start.Truncate(day)}}
	renamed := agent
	renamed.Login, renamed.Formerly = "helpful[bot]", []string{"Agent"}
	p := r.open(renamed, add("a")).is(gate.Clear)
	same(t, p.Wake, start.Truncate(day).Add(day))
	p.wait(p.Wake.Sub(start)).because(gate.CauseLeaseEnded)
}
