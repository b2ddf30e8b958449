package gate_test

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"humangate/gate"
	"pgregory.net/rapid"
)

// world is a repository with a few pull requests, as the model sees it, and
// what a store would keep for them.
type world struct {
	t        *rapid.T
	now      time.Time
	settings settings
	policy   gate.Policy
	invalid  bool
	members  []gate.Member
	pulls    []*pull
	serial   int
	draws    uint64

	opinions map[content]gate.Opinion
	refused  map[proposal]refusal // the changes that someone denied
	digests  map[string]bool      // every digest ever shown

	ledger  []gate.Reservation
	denials map[string]gate.Denial
}

type proposal struct {
	content content
	target  string
}

type refusal struct {
	on int // the pull request
	at time.Time
}

type pull struct {
	gate.Pull
	content content
	inbox   []gate.Input
	record  gate.Record

	ask           *ask
	held, wasHeld bool // now, and when the gate opened
	last          sight
	spent         gate.Reservation // the most that it can be using of the budget
	using         bool             // it is clear, or was merged so
	mayBeOver     bool
	mayHold       bool // the promises leave open whether a hold arises while no gate could
	lastJudged    proposal
	oldDigest     string
}

// sight is what a verdict may depend on, besides inputs and time.
type sight struct {
	proposal
	settings       settings
	invalid, trips bool
	opinion        gate.Opinion
	refusal        refusal
}

func newWorld(t *rapid.T) *world {
	w := &world{
		t: t, now: start,
		members:  []gate.Member{author, agent, maintainer, admin, security, writer, reader, app},
		settings: settings{threshold: 3, approvals: 1, ruleApprovals: 1, timeout: week, ttl: week, release: true},
		opinions: map[content]gate.Opinion{}, refused: map[proposal]refusal{}, digests: map[string]bool{},
		denials: map[string]gate.Denial{},
	}
	w.settings.rule, w.settings.leased = w.oneIn(2), w.oneIn(2)
	w.settings.budget = 3 * w.pick(2)
	for range w.pick(3) {
		w.editPolicy()
	}
	w.policy = w.settings.policy()
	for n := range 2 + w.pick(2) {
		p := &pull{Pull: gate.Pull{Number: n + 1, Author: w.members[min(1, w.pick(3))].Person, From: "topic", Target: "main", Draft: w.oneIn(8)}}
		p.content = shapes[w.pick(len(shapes))]
		w.pulls = append(w.pulls, p)
	}
	return w
}

var shapes = []content{
	{srcA: edited, srcB: edited, docsA: edited},
	{docsA: edited, docsB: edited},
	{srcA: edited, docsA: edited, netRules: edited, index: edited},
	{docsA: edited, netRules: edited},
	{docsA: edited},
	{policyFile: edited},
}

var anyNumber = rapid.Uint64()

// pick spreads rapid's numbers, which lean to the small, evenly over n choices.
func (w *world) pick(n int) int {
	w.draws++
	x := anyNumber.Draw(w.t, "") * (0x9e3779b97f4a7c15 + 2*w.draws*0xbf58476d1ce4e5b9)
	return int((x >> 33) % uint64(n))
}

func (w *world) oneIn(n int) bool { return w.pick(n) == n-1 }

func (w *world) member(id int64) gate.Member { return w.members[id-1] }

func (w *world) judged(p *pull) bool {
	return !p.Closed && (p.Target == "main" || p.Target == "release" && w.settings.release)
}

func (w *world) editPolicy() {
	s := &w.settings
	span := func() time.Duration { return []time.Duration{week, time.Hour, 0}[w.pick(3)] }
	edits := []func(){
		func() { s.threshold = 1 + w.pick(5) },
		func() { s.deletions = w.pick(3) },
		func() { s.approvers = w.pick(len(approverLists)) },
		func() { s.approvals = 3 - s.approvals },
		func() { s.ruleApprovals = 3 - s.ruleApprovals },
		func() { s.rule = !s.rule },
		func() { s.hashAll = !s.hashAll },
		func() { s.passkey = w.oneIn(2) },
		func() { s.observe = w.oneIn(3) },
		func() { s.release = !s.release },
		func() { s.self = []gate.SelfApproval{"", gate.SelfAllowed, gate.SelfWithPasskey}[w.pick(3)] },
		func() { s.minReview = time.Duration(w.pick(2)) * 5 * time.Minute },
		func() { s.timeout = span() },
		func() { s.ttl = span() },
		func() { s.leased = !s.leased },
		func() { s.leasePaths = !s.leasePaths },
		func() { s.leaseEnds = !s.leaseEnds },
		func() { s.budget = w.pick(5) },
	}
	edits[w.pick(len(edits))]()
}

var defaults, netPaths, docsPaths = gate.DefaultPolicy(), patterns("/net/"), patterns("/docs/")

func (s settings) policy() gate.Policy {
	p := defaults
	p.Observe, p.HashAll, p.Passkey, p.SelfApproval = s.observe, s.hashAll, s.passkey, s.self
	p.Threshold, p.Deletions, p.Approvers, p.Approvals = s.threshold, s.deletions, s.top().who, s.approvals
	p.MinReview, p.Timeout, p.ApprovalTTL = s.minReview, s.timeout, s.ttl
	if s.release {
		p.Branches = []string{"main", "release"}
	}
	if s.rule {
		p.Rules = []gate.Rule{{Name: "egress", Paths: netPaths, Approvers: s.egress().who, Approvals: s.ruleApprovals}}
	}
	if s.leased {
		l := gate.Lease{Login: agent.Login}
		if s.leasePaths {
			l.Paths = docsPaths
		}
		if s.leaseEnds {
			l.Until = leaseLastDay
		}
		if s.budget > 0 {
			l.Files, l.Per = s.budget, gate.Seconds(budgetWindow/time.Second)
		}
		p.Agents = []gate.Lease{l}
	}
	return p
}

// happen lets one random thing happen, to p or to the whole repository.
func (w *world) happen(p *pull) {
	w.now = w.now.Add(time.Second)
	switch n := w.pick(40); {
	case n < 16:
		w.command(p)
	case n < 24:
		w.push(p)
	case n < 28:
		w.now = w.now.Add([]time.Duration{6 * time.Minute, time.Hour, 25 * time.Hour, week}[w.pick(4)])
	case n < 31 && w.invalid:
		w.invalid = false
	case n < 31:
		w.editPolicy()
		w.policy = w.settings.policy()
	case n == 31:
		w.invalid = !w.invalid && w.oneIn(2)
	case n == 32:
		p.Target = []string{"main", "release", "main", "topic"}[w.pick(4)]
	case n == 33:
		w.members[w.pick(len(w.members))].Role = gate.Role(1 + w.pick(4))
	case n == 34:
		w.send(p, gate.Input{Report: &gate.Report{Source: "harness", Taint: []string{"external"}, Escalate: w.oneIn(2)}})
	case n == 35:
		w.opinions[p.content.reviewed(w.settings)] = []gate.Opinion{{}, {Failure: "timeout"}, {Unasked: true}, {Escalate: true}}[w.pick(4)]
	case n == 36:
		w.send(p, gate.Input{By: writer.Person, Tamper: "edited the card"})
	case n == 37:
		p.Draft = !p.Draft
	case !p.Merged:
		if p.Closed = !p.Closed; p.Closed {
			p.Merged = len(p.inbox) == 0 && p.record.State.Green() && p.last == w.sight(p) && w.oneIn(2)
			w.send(p, gate.Input{Closed: true})
			p.Closed = p.Merged || w.oneIn(2) // else reopened before anyone looked
		}
	}
}

func (w *world) push(p *pull) {
	if p.Closed {
		return
	}
	p.Head = strconv.Itoa(w.serial)
	switch n := w.pick(8); {
	case n < 4 && p.ask != nil && p.ask.part != nil && *p.ask.part != p.ask.content:
		p.content = *p.ask.part
	case n < 1: // a rebase
	case n < 2:
		p.content[index] = uint8(w.pick(3))
	case n < 3:
		p.content = w.pulls[w.pick(len(w.pulls))].content
	case n < 4:
		p.content = shapes[w.pick(len(shapes))]
	case n < 6:
		p.content[w.pick(fileCount)] = untouched
	default:
		p.content[w.pick(fileCount)] = uint8(1 + w.pick(4))
	}
}

func (w *world) command(p *pull) {
	in := gate.Input{By: w.members[2+w.pick(3)].Person, Via: gate.ViaComment, Command: &gate.Command{Verb: gate.Approve}}
	if w.oneIn(3) {
		in.By = w.members[w.pick(len(w.members))].Person
	}
	switch w.pick(8) {
	case 6:
		in.Via, in.Assertion = gate.ViaPage, []byte(`{}`)
	case 7:
		in.Via = gate.ViaSweep
	}
	switch c, n := in.Command, w.pick(18); {
	case n < 10:
		c.Digest, c.Unclear = w.someDigest(p), w.oneIn(20)
		if n >= 7 {
			c.Only = [][]string{{"docs/"}, {"src/"}, {"net/"}, {"docs/", "go.lock"}}[w.pick(4)]
		}
	case n < 12:
		c.Verb, c.To = gate.Delegate, w.members[[]int{5, 5, 4, 0, 1}[w.pick(5)]].Login
	default:
		c.Verb = []gate.Verb{gate.Deny, gate.Regate, gate.Merge, gate.Button, gate.Changes, gate.Changes}[n-12]
	}
	w.send(p, in)
}

func (w *world) someDigest(p *pull) string {
	if w.oneIn(8) {
		p = w.pulls[w.pick(len(w.pulls))]
	}
	if p.record.Gate != nil && !w.oneIn(8) {
		return p.record.Gate.Digest
	}
	if p.oldDigest != "" {
		return p.oldDigest
	}
	return "000000000000"
}

func (w *world) send(p *pull, in gate.Input) {
	w.serial++
	in.ID, in.At = strconv.Itoa(w.serial), w.now
	p.inbox = append(p.inbox, in)
}

func (w *world) sight(p *pull) sight {
	c := p.content.reviewed(w.settings)
	at := proposal{c, p.Target}
	return sight{at, w.settings, w.invalid, w.settings.trips(c, p.Author, w.now), w.opinions[c], w.refused[w.proposal(p)]}
}

// proposal is what a denial is about: the reviewed files, or all if there are none.
func (w *world) proposal(p *pull) proposal {
	if c := p.content.reviewed(w.settings); c != (content{}) {
		return proposal{c, p.Target}
	}
	return proposal{p.content, p.Target}
}

var blobIDs = [...]string{zeroID, blob("1"), blob("2"), blob("3"), blob("4")}

func (w *world) facts(p *pull) gate.Facts {
	var rows []gate.Row
	for i, v := range p.content {
		row := gate.Row{OldMode: "100644", NewMode: "100644", OldID: blobIDs[3], NewID: blobIDs[v], Path: modelPaths[i]}
		switch v {
		case untouched:
			continue
		case editedOnNewBase:
			row.OldID, row.NewID = blobIDs[4], blobIDs[edited]
		case dropped:
			row.NewMode, row.NewID = "000000", zeroID
		}
		rows = append(rows, row)
	}
	w.serial++
	f := gate.Facts{
		Forge: "gitea", RepoID: 1, DefaultBranch: "main", CanMerge: true, Pull: p.Pull, Policy: w.policy, Members: w.members,
		Change:  gate.Classify(w.policy, rows, map[gate.Path]bool{modelPaths[lockFile]: true}, nil),
		Opinion: w.opinions[p.content.reviewed(w.settings)], Seed: strconv.Itoa(w.serial),
	}
	if p.content[policyFile] == editedAgain {
		f.Change.BreaksPolicy = "line 1: unknown key"
	}
	if w.invalid {
		f.PolicyProblem = "line 2: unknown key"
	}
	if p.Author.ID == agent.ID {
		f.Ledger = w.ledger
	}
	if d, ok := w.denials[gate.DenialKey(p.Target, f.Change)]; ok {
		f.Denial = &d
	}
	return f
}

// String tells one step of a failing history.
func (p *pull) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "#%d by %s %v into %s closed=%t", p.Number, p.Author.Login, p.content, p.Target, p.Closed)
	for _, in := range p.inbox {
		fmt.Fprintf(&b, "\n\t%s", toJSON(in))
	}
	return b.String()
}
