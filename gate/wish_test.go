package gate_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"humangate/gate"
)

const whenGreen = "/merge when green"

func (p *pr) wish() *pr {
	p.t.Helper()
	return p.say(writer, whenGreen).accepted().stands()
}

func (p *pr) stands() *pr {
	p.t.Helper()
	if p.Record.Merge == nil {
		p.t.Fatalf("no merge waits; the answers are %+v", p.Answers)
	}
	return p
}

func (p *pr) cancellations() []gate.Answer {
	return slices.DeleteFunc(slices.Clone(p.Answers), func(a gate.Answer) bool { return !strings.Contains(a.Text, "is cancelled") })
}

// cancelled wants one reply and one event that say so, and then silence.
func (p *pr) cancelled(words string) {
	p.t.Helper()
	replies := p.cancellations()
	if p.Record.Merge != nil || len(replies) != 1 {
		p.t.Fatalf("the wish is %+v, and the answers are %+v", p.Record.Merge, p.Answers)
	}
	contains(p.t, replies[0].Text, "`writer`, your `/merge when green` is cancelled: ")
	contains(p.t, replies[0].Text, words)
	last := p.Events[len(p.Events)-1]
	same(p.t, last.Type, gate.EventMergeCancelled)
	same(p.t, last.Actor, nil)
	p.look().silent().audits()
}

func TestAWishOutlastsWhatLeavesItsChangeAlone(t *testing.T) {
	r := story(t)
	r.policy.Approvals = 2
	p := r.mass().wish().audits(gate.EventMerging)
	same(t, p.Answers[0].Merge, "")
	p.wait(day).silent().audits().stands()
	p.push(massRows()...).silent().stands() // a rebase
	p.say(maintainer, "/delegate @security").stands()
	p.say(reader, "/deny").refused("write access").stands()
	p.approve(maintainer).stands().approve(admin).is(gate.Approved).stands()
	if p.merge().silent().Record.Merge != nil {
		t.Error("the wish has outlived the merge")
	}
}

func TestAWishHoldsWhenItsChangeComesToNeedNoApproval(t *testing.T) {
	r := story(t)
	p := r.mass().wish()
	r.policy.Threshold = 50
	contains(t, p.look().is(gate.Clear).stands().Record.Card(gate.View{CanMerge: true}), "**A merge waits,** asked for by `writer`")
}

func TestWhatCancelsAWish(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		happen func(*pr)
		words  string
	}{
		"a push":                 {func(p *pr) { p.push(pages("kb", 11)...) }, "the content changed"},
		"a push that is clear":   {func(p *pr) { p.push(pages("kb", 1)...).is(gate.Clear) }, "the content changed"},
		"a retarget":             {func(p *pr) { p.retarget("release") }, "the target is now `release`"},
		"closing":                {func(p *pr) { p.close() }, "was closed"},
		"a denial":               {func(p *pr) { p.say(maintainer, "/deny") }, "was denied"},
		"a denial, taken back":   {func(p *pr) { p.look(p.comment(maintainer, "/deny"), p.comment(maintainer, "/gate")) }, "was denied"},
		"a denial elsewhere":     {func(p *pr) { p.open(agent, p.rows...).say(maintainer, "/deny"); p.look() }, "a hold was set"},
		"a request for changes":  {func(p *pr) { p.say(maintainer, "/changes Add a test") }, "asked for changes"},
		"tampering":              {func(p *pr) { p.tamper().is(gate.Waiting) }, "tampered"},
		"a fresh gate":           {func(p *pr) { p.say(maintainer, "/gate") }, "a fresh gate opened"},
		"a report":               {func(p *pr) { p.report(gate.Report{Source: "scan", Escalate: true}) }, "a hold was set"},
		"a draft":                {func(p *pr) { p.facts.Pull.Draft = true; p.look() }, "is a draft"},
		"the loss of the right":  {func(p *pr) { p.setRole(writer, gate.RoleRead); p.look() }, "no longer have write access"},
		"mode: observe":          {func(p *pr) { p.policy.Observe = true; p.look() }, "no longer gates"},
		"what the forge said":    {func(p *pr) { p.facts.Wish.Obstacle = "it conflicts"; p.look() }, "cancelled: it conflicts."},
		"closing, and reopening": {func(p *pr) { p.facts.Wish.ClosedAt = p.now.Add(time.Second); p.wait(time.Minute) }, "was closed"},
	} {
		for state, begin := range map[string]func(*repo) *pr{
			"waiting":  (*repo).mass,
			"approved": func(r *repo) *pr { return r.mass().approve(maintainer) },
			"clear":    func(r *repo) *pr { return r.open(author, pages("docs", 2)...) },
		} {
			t.Run(name+" while "+state, func(t *testing.T) {
				p := begin(story(t)).wish()
				c.happen(p)
				p.cancelled(c.words)
			})
		}
	}
}

func TestANarrowingOrAnExpiryCancelsAWish(t *testing.T) {
	r := story(t)
	r.policy.ApprovalTTL = day
	r.mass().wish().say(maintainer, "/approve DIGEST only docs/").cancelled("only a part")
	r.mass().wish().wait(week).cancelled("expired")
	r.mass().wish().approve(maintainer).wait(day).cancelled("expired")
}

func TestAWishIsRefusedWhereWaitingIsOfNoUse(t *testing.T) {
	r := story(t)
	r.mass().say(reader, whenGreen).refused("write access")
	r.draft(author).push(massRows()...).say(writer, whenGreen).refused("is a draft")
	r.mass().say(maintainer, "/approve DIGEST only docs/").say(writer, whenGreen).refused("only a part")
	r.mass().say(maintainer, "/changes Add a test").say(writer, whenGreen).refused("not green")
	r.mass().wait(week).say(writer, whenGreen).refused("not green")
	r.mass().close().say(writer, whenGreen).refused("closed")
	github := r.mass()
	github.facts.CanMerge = false
	github.say(writer, whenGreen).refused("auto-merge")
	r.mass().say(maintainer, "/deny").say(writer, whenGreen).refused("not green")
}

func TestAWishIsNotForAChangeThatItsSenderMayNotHaveSeen(t *testing.T) {
	p := story(t).mass()
	p.rows = pages("kb", 1)
	p.say(writer, whenGreen).is(gate.Clear).refused("may not be the one that you saw")

	// It arrives during the look that finds a push.
	early := p.comment(writer, whenGreen)
	p.now = p.now.Add(time.Second)
	p.facts.Wish.KnownSince = p.now
	p.push(pages("kb", 2)...).look(early).refused("may not be the one that you saw")

	// A rebase is no new change.
	early = p.comment(writer, whenGreen)
	p.facts.Wish.KnownSince = p.now.Add(time.Second)
	p.push(p.rows...).look(early).accepted().stands()
}

func TestChangesWithNothingHashedAreToldApart(t *testing.T) {
	r := story(t)
	r.policy.Scratch = patterns("/tmp/")
	p := r.open(author, pages("tmp", 1)...).wish()
	hash := p.Record.Change.Hash
	same(t, p.push(pages("tmp", 2)...).Record.Change.Hash, hash)
	p.cancelled("the content changed")
}

func TestAWishAfterASetbackStandsAndTheOneBeforeIsTold(t *testing.T) {
	p := story(t).mass().wish()
	first := p.Record.Merge.Comment
	p.facts.Wish.Obstacle = "it is about the first alone"
	p.say(maintainer, "/gate\n"+whenGreen).stands()
	same(t, p.Record.Merge.By.Login, "maintainer")
	same(t, len(p.cancellations()), 1)
	same(t, p.cancellations()[0].Comment, first)
}

func TestAWishIsCancelledAloudThoughItsSenderHasHadAllReplies(t *testing.T) {
	p := story(t).mass().wish()
	for range 6 {
		p.say(writer, "/deny")
	}
	p.silent().say(maintainer, "/deny").cancelled("was denied")
}

func TestTheCardOffersAWishUntilOneStands(t *testing.T) {
	p := story(t).mass()
	offered := func(canMerge bool) bool {
		return strings.Contains(p.Record.Card(gate.View{CanMerge: canMerge}), whenGreen)
	}
	same(t, offered(true), true)
	same(t, offered(false), false)
	p.say(writer, "/merge").refused(whenGreen)
	contains(t, p.wish().Record.Card(gate.View{}), "asked for by `writer`: the bot merges exactly this change as soon as it is approved and")
	same(t, offered(true), false)
	contains(t, p.approve(maintainer).Record.Card(gate.View{}), "as soon as the other required checks pass")
	same(t, offered(true), false)
}
