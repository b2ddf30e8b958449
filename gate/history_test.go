package gate_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"reflect"
	"slices"
	"testing"
	"time"

	"humangate/gate"
	"pgregory.net/rapid"
)

var lean = flag.Bool("lean", false, "judge histories by the promises alone, without the slow checks of JSON, repeats and mutation")

// For a long run: go test ./gate -run RandomHistories -timeout 0 -lean -rapid.checks 1000000
func TestRandomHistoriesKeepThePromises(t *testing.T) {
	t.Parallel()
	seen := map[gate.EventType]int{}
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		p := w.pulls[0]
		for range 8 + w.pick(24) {
			if w.oneIn(4) {
				p = w.pulls[w.pick(len(w.pulls))]
			}
			if p.record.Pull.Number != 0 {
				w.happen(p)
			}
			if !w.oneIn(4) { // else the inbox grows, and its commands are late
				for _, e := range w.look(p) {
					seen[e.Type]++
				}
			}
		}
	})
	t.Log(seen)
	for _, want := range []gate.EventType{
		gate.EventCleared, gate.EventApproved, gate.EventVoted, gate.EventNarrowed, gate.EventDenied, gate.EventDelegated,
		gate.EventExpired, gate.EventEnded, gate.EventLeft, gate.EventHeld, gate.EventTampered, gate.EventRefused, gate.EventChangesRequested,
	} {
		if seen[want] == 0 {
			t.Errorf("no history had a %s event, so the test says nothing of it", want)
		}
	}
}

// look reconciles p as the bot would, and holds the outcome to the model.
func (w *world) look(p *pull) []gate.Event {
	f, old := w.facts(p), p.record
	var args []byte
	if !*lean {
		w.t.Logf("%s %s\n\t%+v invalid=%t opinion=%+v", w.now.Format(time.DateTime), p, w.settings, w.invalid, f.Opinion)
		args = toJSON(arguments{old, f, p.inbox})
	}
	out := gate.Decide(old, f, p.inbox, w.now)
	if !*lean {
		w.t.Logf("\t=> %s %s", out.Record.State, toJSON(out.Events))
		w.require(bytes.Equal(args, toJSON(arguments{old, f, p.inbox})), "Decide changed its arguments")
	}
	w.checkEvents(old, out)
	w.checkMachines(p, f, out)
	w.checkPromises(p, out)

	p.record, p.inbox = out.Record, nil
	if p.Author.ID == agent.ID {
		w.ledger = out.Ledger
	}
	for _, d := range out.Denials {
		w.denials[d.Key] = d.Denial
	}
	if !*lean {
		w.checkAtRest(p, out)
	}
	return out.Events
}

type arguments struct {
	Record gate.Record
	Facts  gate.Facts
	Inputs []gate.Input
}

func (w *world) require(ok bool, why string) {
	if !ok {
		w.t.Helper()
		w.t.Fatal(why)
	}
}

func (w *world) must(err error) {
	if err != nil {
		w.t.Helper()
		w.t.Fatal(err)
	}
}

// checkAtRest stores the record, and decides again with nothing new: now, and
// just before the time at which the outcome asked to be woken.
func (w *world) checkAtRest(p *pull, out gate.Outcome) {
	stored := toJSON(p.record)
	p.record = gate.Record{}
	w.must(json.Unmarshal(stored, &p.record))
	f := w.facts(p)
	again := gate.Decide(p.record, f, nil, w.now)
	w.require(bytes.Equal(stored, toJSON(again.Record)), "nothing was new, but the record changed")
	w.require(len(again.Events)+len(again.Answers)+len(again.Ended)+len(again.Denials) == 0, "nothing was new, but something happened")
	w.require(len(f.Ledger)+len(again.Ledger) == 0 || reflect.DeepEqual(f.Ledger, again.Ledger), "nothing was new, but the ledger changed")

	later := w.now.Add(100 * week)
	if !out.Wake.IsZero() {
		w.require(out.Wake.After(w.now), "asked to be woken in the past")
		later = out.Wake.Add(-time.Nanosecond)
	}
	w.require(gate.Decide(p.record, f, nil, later).Record.State == p.record.State, "time changed the verdict before Wake")
}

// checkEvents replays the audit trail, which must lead from the old state to the new.
func (w *world) checkEvents(old gate.Record, out gate.Outcome) {
	state, opened := old.State, old.Gate != nil && out.Record.Gate != nil && old.Gate.ID == out.Record.Gate.ID
	for _, e := range out.Events {
		if e.From != e.To && (state != "" || e.Type != gate.EventLeft && e.Type != gate.EventMerged) { // these two follow the gate's end
			w.require(e.From == state, "an event starts from a state that no event led to")
			state = e.To
		}
		opened = opened || e.Type == gate.EventOpened && out.Record.Gate != nil && e.GateID == out.Record.Gate.ID
	}
	w.require(state == out.Record.State, "the state changed without an event")
	w.require(opened || out.Record.Gate == nil, "a gate opened without an event")
}

// checkMachines is promise 4: had the machines kept silent, it would be no less green.
func (w *world) checkMachines(p *pull, f gate.Facts, out gate.Outcome) {
	human := slices.DeleteFunc(slices.Clone(p.inbox), func(in gate.Input) bool { return in.Report != nil })
	if out.Record.State.Green() && (len(human) < len(p.inbox) || f.Opinion != gate.Opinion{}) {
		f.Opinion = gate.Opinion{}
		silent := gate.Decide(p.record, f, human, w.now)
		// The author may ask for a gate on a change that is clear, but not on one that is approved.
		asked := slices.ContainsFunc(silent.Events, func(e gate.Event) bool {
			return e.Type == gate.EventOpened && e.Command == gate.Regate && e.Actor.ID == p.Author.ID
		})
		w.require(silent.Record.State.Green() || asked, "a machine made it green")
	}
}

func (w *world) checkPromises(p *pull, out gate.Outcome) {
	r, s, see := out.Record, w.settings, w.sight(p)
	if p.ask != nil && !p.ask.survives(w, p) {
		p.ask = nil
	}
	w.checkNeedless(p, out, see)
	w.follow(p, out, see)
	over := w.checkBudget(p, r, see)

	needed := see.trips || s.touchesRule(see.content) || w.invalid || p.held || see.opinion != gate.Opinion{}
	switch {
	case !w.judged(p):
		w.require(r.State == "" || p.Merged, "a verdict on a pull request that is closed or not gated")
	case s.observe && !w.invalid:
		w.require(r.State == gate.Clear && r.Gate == nil, "mode: observe gated")
	case r.State == gate.Clear:
		w.require(!needed, "clear, though a rule trips or there is a hold")
	case r.State == gate.Approved:
		w.must(p.ask.justifies(w, p, w.now))
		fallthrough
	default:
		w.require(r.Gate != nil, "no verdict, or one without a gate")
		w.require(needed || over || len(r.Holds) > 0 && p.mayHold, "asked needlessly")
	}
	w.require(r.State == "" || (r.Status("").Signal == gate.Success) == r.State.Green(), "the status disagrees with the state")
	p.last = w.sight(p)
	if w.judged(p) {
		p.lastJudged = w.proposal(p)
	}
}

// checkNeedless is promise 5 for a gate that stands: what doesn't bear on it
// leaves it alone, and the approval that it waits for is taken.
func (w *world) checkNeedless(p *pull, out gate.Outcome, see sight) {
	old, r, was := p.record, out.Record, p.last
	unrelated := was.settings
	unrelated.minReview, unrelated.threshold, unrelated.deletions = see.settings.minReview, see.settings.threshold, see.settings.deletions
	if p.ask == nil {
		return
	}
	about := cmp.Or(p.ask.part, &see.content) // a narrowed gate has the terms of its part
	if was.settings.trips(*about, p.Author, w.now) && see.settings.trips(*about, p.Author, w.now) {
		was.settings = unrelated
	}
	if was != see || w.invalid || !old.Gate.ExpiresAt.IsZero() && !w.now.Before(old.Gate.ExpiresAt) {
		return
	}
	if p.ask.sentBack && old.Pull.Head != r.Pull.Head {
		return // a push to any file answers a request
	}
	replaced := r.Gate == nil || r.Gate.ID != old.Gate.ID
	if p.mayBeOver && old.State == gate.Waiting && (replaced || see.opinion.Escalate) && r.Budget != nil && !r.Budget.Over {
		return // another pull request gave budget back, which checkBudget judges; only then is the classifier heard
	}
	if len(p.inbox) == 0 {
		w.require(r.Gate != nil && r.Gate.ID == old.Gate.ID && r.State == old.State, "nothing that matters changed, but the gate did")
		return
	}
	in, s := p.inbox[0], w.settings
	if c := in.Command; len(p.inbox) == 1 && c != nil && c.Verb == gate.Approve && c.Digest == p.ask.digest && c.Only == nil && !c.Unclear &&
		in.Via != gate.ViaSweep && old.State == gate.Waiting && p.content[policyFile] != editedAgain && s.minReview == 0 {
		alone := ask{votes: []ballot{{in.By.ID, in.Assertion != nil}}}
		if len(p.ask.votes) == 0 && alone.reaches(w, p, alone.quorums(s, see.content, true)) && (s.ttl == 0 || w.now.Before(in.At.Add(s.ttl))) {
			w.require(r.State == gate.Approved, "an approval that completes every quorum did not approve")
		}
	}
}

// follow takes the model through the inputs, and checks what the gate accepted.
func (w *world) follow(p *pull, out gate.Outcome, see sight) {
	live := w.judged(p) && (!w.settings.observe || w.invalid)
	if live && see.refusal.on != 0 && see.refusal.on != p.Number {
		p.held = true
	}
	p.mayHold = p.mayHold || see.opinion.Escalate
	budgeted := w.settings.leases(p.Author) && w.settings.budget > 0
	if live && see.opinion.Escalate && !see.trips && !budgeted && !w.invalid && !w.settings.touchesRule(see.content) {
		p.held = true
	}
	for _, in := range p.inbox {
		switch {
		case in.Closed:
			p.ask = nil
		case in.Tamper != "" || in.Report != nil && in.Report.Escalate:
			p.held, p.mayHold = p.held || live, true
			if in.Tamper != "" && p.ask != nil {
				p.ask.void, p.ask.part = true, nil
			}
		case in.Command != nil && slices.ContainsFunc(out.Answers, func(a gate.Answer) bool { return a.Input == in.ID && a.Accepted }):
			w.obey(p, in)
		}
	}
	g := out.Record.Gate
	switch {
	case g == nil || p.Merged:
		p.ask = nil
	case p.ask != nil && p.ask.digest == g.Digest:
		w.require(!p.ask.denied || out.Record.State == gate.Denied, "a denial was undone")
		w.require(!p.ask.sentBack || p.ask.denied || out.Record.State == gate.ChangesRequested, "a request for changes was undone")
		w.require(!p.ask.void || p.ask.denied || p.ask.sentBack || out.Record.State == gate.Expired, "a gate outlived tampering")
		p.ask.content = see.content
	default:
		w.require(!w.digests[g.Digest], "a gate outlived its change, target or terms, or a digest came back")
		w.digests[g.Digest], p.wasHeld = true, p.held
		p.ask = &ask{
			digest: g.Digest, content: see.content, target: p.Target, under: w.settings, openedAt: g.OpenedAt,
			top: see.trips || p.held || w.invalid || !w.settings.touchesRule(see.content), denied: out.Record.State == gate.Denied,
			sentBack: out.Record.State == gate.ChangesRequested,
		}
	}
	if old := p.record.Gate; old != nil && (g == nil || g.ID != old.ID) {
		p.oldDigest = old.Digest
	}
}

func (w *world) obey(p *pull, in gate.Input) {
	by := w.member(in.By.ID)
	switch in.Command.Verb {
	case gate.Approve:
		w.must(p.ask.vote(w, p, in))
	case gate.Deny:
		w.require(w.settings.fit(by, p.Author), "someone denied without the right to")
		p.held = true
		if w.judged(p) {
			w.refused[w.proposal(p)] = refusal{p.Number, in.At}
		}
		if last := p.lastJudged; last.target != "" {
			w.refused[last] = refusal{p.Number, in.At} // the denial may have been meant for that
		}
		if p.ask != nil {
			p.ask.denied, p.ask.part = true, nil
		}
	case gate.Changes:
		w.require(w.settings.fit(by, p.Author), "someone asked for changes without the right to")
		if p.held = true; p.ask != nil {
			p.ask.sentBack, p.ask.part = true, nil
		}
	case gate.Regate:
		w.require(w.settings.fit(by, p.Author) || by.ID == p.Author.ID && (p.ask == nil || !p.ask.denied && !p.ask.sentBack), "someone opened a gate without the right to")
		p.held, p.ask = true, nil
	case gate.Delegate:
		to := w.members[slices.IndexFunc(w.members, func(m gate.Member) bool { return m.Login == in.Command.To })]
		w.require(in.Via != gate.ViaSweep && to.ID != p.Author.ID && w.settings.fit(to, p.Author), "delegated unsigned, or to someone unfit")
		w.require(p.ask != nil && !in.At.Before(p.ask.openedAt), "a vote was shared on a gate that opened later")
		p.ask.shares = append(p.ask.shares, [2]int64{by.ID, to.ID})
	case gate.Merge:
		w.require(by.Role >= gate.RoleWrite, "a reader merged")
	}
}

// checkBudget sees that clear pull requests never overdraw the budget, and
// reports whether it may be a reason to gate this one.
func (w *world) checkBudget(p *pull, r gate.Record, see sight) bool {
	s, count := w.settings, see.content.counted()
	surely, atMost := count, count
	for _, other := range w.pulls {
		if other != p && w.now.Before(other.spent.At.Add(budgetWindow)) {
			atMost += other.spent.Files
			if other.using {
				surely += other.spent.Files
			}
		}
	}
	if !s.leases(p.Author) || s.budget == 0 {
		p.using = false
		return false
	}
	fresh := see.content != p.last.content
	p.mayBeOver = p.mayBeOver && !fresh || atMost > s.budget
	switch {
	case r.State == gate.Clear && r.Observing: // it may spend, so that the status can say what would have happened
		p.spent, p.using = gate.Reservation{Files: count, At: w.now}, false
	case r.State == gate.Clear && !p.Merged && (fresh || p.spent.At.IsZero()):
		w.require(count == 0 || surely <= s.budget, "clear, though the budget is overdrawn")
		p.spent, p.using = gate.Reservation{Files: count, At: w.now}, true
	case r.State == gate.Clear && !p.Merged && (!p.using || see.settings != p.last.settings):
		p.spent, p.using = gate.Reservation{Files: count, At: w.now}, false
	case r.State == gate.Approved || p.Closed && !p.Merged:
		p.spent, p.using = gate.Reservation{}, false
	case r.State != gate.Clear && !p.Merged:
		p.using = false
	}
	return p.mayBeOver
}
