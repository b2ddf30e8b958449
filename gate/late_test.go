package gate_test

import (
	"strings"
	"testing"

	"humangate/gate"
)

// screen is a gate's page, as it was when someone opened it.
type screen struct {
	p            *pr
	digest, seen string
}

func (p *pr) screen() screen {
	return screen{p, p.digest(), gate.DenialKey(p.Record.Pull.Target, p.Record.Change)}
}

func (s screen) press(by gate.Member, c gate.Command) *pr {
	c.Digest, c.Seen = s.digest, s.seen
	return s.p.look(s.p.input(gate.Input{By: by.Person, Command: &c, Via: gate.ViaPage}))
}

var (
	pressDeny    = gate.Command{Verb: gate.Deny, Reason: "not this"}
	pressGate    = gate.Command{Verb: gate.Regate}
	pressApprove = gate.Command{Verb: gate.Approve}
)

func TestADenialFromAnOldPageHolds(t *testing.T) {
	for name, c := range map[string]struct {
		before, after func(*pr)
		want          gate.State
	}{
		"shrunk until clear": {func(p *pr) { p.push(pages("kb", 1)...).is(gate.Clear) }, func(*pr) {}, gate.Denied},
		"a new gate":         {func(p *pr) { p.push(pages("kb", 11)...) }, func(*pr) {}, gate.Denied},
		"approved since":     {func(p *pr) { p.push(pages("kb", 11)...).approve(admin) }, func(*pr) {}, gate.Denied},
		"expired":            {func(p *pr) { p.wait(52 * week).is(gate.Expired) }, func(*pr) {}, gate.Denied},
		"closed":             {func(p *pr) { p.close() }, func(p *pr) { p.reopen().push(pages("kb", 1)...) }, gate.Waiting},
		"into another branch": {func(p *pr) { p.retarget("side") },
			func(p *pr) { p.push(pages("kb", 1)...).retarget("main") }, gate.Waiting},
	} {
		t.Run(name, func(t *testing.T) {
			p := story(t).mass()
			old := p.screen()
			c.before(p)
			c.after(old.press(maintainer, pressDeny).accepted())
			p.is(c.want)
			contains(t, p.mass().Record.Why(), "denied the same change")
		})
	}
}

func TestWhoeverWasAskedCanStillDeny(t *testing.T) {
	rule := edit("net/rules", "new")
	for name, deny := range map[string]func(screen, gate.Member) *pr{
		"on the page":  func(s screen, by gate.Member) *pr { return s.press(by, pressDeny) },
		"in a comment": func(s screen, by gate.Member) *pr { return s.p.say(by, "/deny") },
	} {
		t.Run(name, func(t *testing.T) {
			r := story(t).withRule()
			p := r.open(author, rule)
			old := p.screen()
			p.push(pages("kb", 11)...).push(pages("kb", 1)...).is(gate.Clear)
			deny(old, writer).refused("not an approver")
			deny(old, security).accepted().is(gate.Denied)
			p.say(security, "/gate").refused("not an approver")

			p = r.mass().say(maintainer, "/delegate @writer")
			old = p.screen()
			p.push(pages("docs", 1)...).is(gate.Clear)
			r.setRole(writer, gate.RoleRead)
			deny(old, writer).refused("write access")
			r.setRole(writer, gate.RoleWrite)
			deny(old, writer).accepted().is(gate.Denied)
			p.say(admin, "/gate").approve(writer).refused("not an approver")
		})
	}
}

func TestACallForAGateFromAnOldPageOnlyTightens(t *testing.T) {
	r := story(t)
	expired := func() (*pr, screen) {
		p := r.mass().wait(52 * week).is(gate.Expired)
		return p, p.screen()
	}
	p, old := expired()
	p.push(pages("kb", 1)...).is(gate.Clear)
	old.press(writer, pressGate).refused("not an approver").is(gate.Clear)
	fresh := old.press(maintainer, pressGate).accepted().is(gate.Waiting).digest()
	same(t, old.press(maintainer, pressGate).accepted().digest(), fresh)

	p, old = expired()
	fresh = p.push(pages("kb", 11)...).digest()
	same(t, old.press(maintainer, pressGate).accepted().digest(), fresh)
	p.push(pages("kb", 1)...).is(gate.Waiting)

	p, old = expired()
	p.push(pages("kb", 1)...).close()
	old.press(maintainer, pressGate).accepted().reopen().is(gate.Waiting)

	p, old = expired()
	p.push(pages("kb", 13)...).say(admin, "/deny")
	old.press(maintainer, pressGate).refused("denied since").is(gate.Denied)
}

func TestARefusalOnAPageSpeaksOfThePage(t *testing.T) {
	only := func(paths ...gate.Path) gate.Command { return gate.Command{Verb: gate.Approve, Paths: paths} }
	delegate := gate.Command{Verb: gate.Delegate, To: "writer"}
	now := func(p *pr, c gate.Command) *pr { return p.screen().press(maintainer, c) }
	late := func(c gate.Command) func(*pr) *pr {
		return func(p *pr) *pr {
			old := p.screen()
			p.push(pages("kb", 11)...)
			return old.press(maintainer, c)
		}
	}
	for name, refusal := range map[string]func(*pr) *pr{
		"a late approval":   late(pressApprove),
		"a late delegation": late(delegate),
		"denied":            func(p *pr) *pr { return now(p.say(admin, "/deny"), pressApprove) },
		"expired":           func(p *pr) *pr { return now(p.wait(52*week), pressApprove) },
		"narrowed":          func(p *pr) *pr { return now(p.say(admin, "/approve DIGEST only docs/"), pressApprove) },
		"no counted file":   func(p *pr) *pr { return now(p, only("elsewhere")) },
		"every file":        func(p *pr) *pr { return now(p.push(edit("a", "a")).say(admin, "/gate"), only("a")) },
		"a passkey": func(p *pr) *pr {
			p.policy.Passkey, p.facts.Pages = true, "http://bot/"
			return now(p.look(), pressApprove)
		},
		"an agent": func(p *pr) *pr { p.withBudget(1); return p.look().screen().press(agent, pressApprove) },
		"a hold": func(p *pr) *pr {
			in := p.comment(maintainer, "/approve DIGEST")
			in.Via = gate.ViaPage
			return p.look(p.input(gate.Input{Report: &gate.Report{Source: "harness", Escalate: true}}), in)
		},
	} {
		t.Run(name, func(t *testing.T) {
			text := strings.ToLower(refusal(story(t).mass()).refused("").Answers[0].Text)
			for _, word := range []string{"comment", "card", "`/", "`only`", "mistyped", "http"} {
				if strings.Contains(text, word) {
					t.Errorf("%q is in: %s", word, text)
				}
			}
		})
	}
}

func TestOnlyAVoteThatFillsASeatIsNeeded(t *testing.T) {
	r := story(t).withRule()
	needs := func(p *pr, want ...gate.Member) {
		t.Helper()
		var got []gate.Member
		for _, m := range r.members {
			if p.Record.NeedsVoteOf(m, r.members) {
				got = append(got, m)
			}
		}
		same(t, string(toJSON(got)), string(toJSON(want)))
	}
	p := r.open(author, append(massRows(), edit("net/rules", "new"))...)
	needs(p, maintainer, admin, security)
	needs(p.say(admin, "/delegate @writer"), maintainer, admin, security, writer)
	needs(p.approve(maintainer), security)
	r.setRole(maintainer, gate.RoleWrite)
	needs(p, admin, security, writer)

	r.setRole(maintainer, gate.RoleMaintain)
	r.policy.Approvals = 2
	needs(r.mass().say(admin, "/delegate @writer").approve(writer), maintainer)
	needs(r.mass().say(admin, "/delegate @writer").approve(admin), maintainer)
	needs(r.mass().say(admin, "/deny"))
}
