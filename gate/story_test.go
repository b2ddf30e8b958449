package gate_test

import (
	"crypto/sha1"
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"humangate/gate"
)

// TestMain seeds the property tests. The command line can still say otherwise.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.shrinktime": "3s", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

const (
	day  = 24 * time.Hour
	week = 7 * day
)

var (
	start  = time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC)
	zeroID = strings.Repeat("0", 40)

	author     = account(1, "author", gate.RoleMaintain)
	agent      = account(2, "agent", gate.RoleWrite)
	maintainer = account(3, "maintainer", gate.RoleMaintain)
	admin      = account(4, "admin", gate.RoleAdmin)
	security   = account(5, "security", gate.RoleWrite, "acme/security")
	writer     = account(6, "writer", gate.RoleWrite)
	reader     = account(7, "reader", gate.RoleRead)
	app        = gate.Member{Person: gate.Person{ID: 8, Login: "app[bot]", Bot: true}, Role: gate.RoleAdmin}
)

func account(id int64, login string, role gate.Role, teams ...string) gate.Member {
	return gate.Member{Person: gate.Person{ID: id, Login: login}, Role: role, Teams: teams}
}

func blob(text string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(text))) }

func edit(path, text string) gate.Row {
	return gate.Row{OldMode: "100644", NewMode: "100644", OldID: blob(path), NewID: blob(text), Path: gate.Path(path)}
}

func add(path string) gate.Row {
	return gate.Row{OldMode: "000000", NewMode: "100644", OldID: zeroID, NewID: blob(path), Path: gate.Path(path)}
}

func remove(path string) gate.Row {
	return gate.Row{OldMode: "100644", NewMode: "000000", OldID: blob(path), NewID: zeroID, Path: gate.Path(path)}
}

// pages edits n files in a folder.
func pages(folder string, n int) []gate.Row {
	rows := make([]gate.Row, n)
	for i := range rows {
		rows[i] = edit(fmt.Sprintf("%s/p%02d.md", folder, i), "new")
	}
	return rows
}

func patterns(texts ...string) gate.Patterns {
	ps := make(gate.Patterns, len(texts))
	for i, text := range texts {
		if err := ps[i].UnmarshalText([]byte(text)); err != nil {
			panic(err)
		}
	}
	return ps
}

func toJSON[T any](v T) []byte {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return text
}

// repo is what the pull requests of a story share.
type repo struct {
	t       testing.TB
	now     time.Time
	policy  gate.Policy
	problem string
	members []gate.Member
	ledger  []gate.Reservation
	denials map[string]gate.Denial
	serial  int
	opened  int
}

func newRepo(t testing.TB) *repo {
	return &repo{
		t: t, now: start, policy: gate.DefaultPolicy(), denials: map[string]gate.Denial{},
		members: []gate.Member{author, agent, maintainer, admin, security, writer, reader, app},
	}
}

// story begins a test that runs beside the others.
func story(t *testing.T) *repo {
	t.Parallel()
	return newRepo(t)
}

func (r *repo) withRule() *repo {
	r.policy.Rules = []gate.Rule{{Name: "egress", Kind: "egress", Paths: patterns("/net/"), Approvers: []string{"acme/security"}}}
	return r
}

func (r *repo) withBudget(files int) *repo {
	r.policy.Agents = []gate.Lease{{Login: "agent", Files: files, Per: gate.Seconds(day / time.Second)}}
	return r
}

func (r *repo) setRole(who gate.Member, role gate.Role) { r.members[who.ID-1].Role = role }

// pr is one pull request, and the outcome of the last look at it.
type pr struct {
	*repo
	gate.Outcome
	facts gate.Facts
	rows  []gate.Row
	amend func(*gate.Change)
}

func (r *repo) draft(by gate.Member) *pr {
	r.opened++
	return &pr{repo: r, facts: gate.Facts{
		Forge: "gitea", RepoID: 1, DefaultBranch: "main", CanMerge: true,
		Pull: gate.Pull{Number: r.opened, Author: by.Person, From: "update", Target: "main", Draft: true},
	}}
}

func (r *repo) open(by gate.Member, rows ...gate.Row) *pr {
	p := r.draft(by)
	p.facts.Pull.Draft = false
	return p.push(rows...)
}

// mass opens a pull request of twelve files, ten in kb/ and two in docs/.
func (r *repo) mass() *pr { return r.open(author, massRows()...) }

func massRows() []gate.Row { return slices.Concat(pages("kb", 10), pages("docs", 2)) }

// look decides, with the record going through JSON as it does in a store.
func (p *pr) look(inputs ...gate.Input) *pr {
	p.serial++
	f := p.facts
	f.Policy, f.PolicyProblem, f.Members, f.Ledger, f.Seed = p.policy, p.problem, p.members, p.ledger, strconv.Itoa(p.serial)
	f.Change = gate.Classify(p.policy, p.rows, nil, nil)
	if p.amend != nil {
		p.amend(&f.Change)
	}
	if d, ok := p.denials[gate.DenialKey(f.Pull.Target, f.Change)]; ok {
		f.Denial = &d
	}
	var stored gate.Record
	if err := json.Unmarshal(toJSON(p.Record), &stored); err != nil {
		p.t.Fatal(err)
	}
	p.Outcome = gate.Decide(stored, f, inputs, p.now)
	p.ledger = p.Ledger
	for _, d := range p.Denials {
		p.denials[d.Key] = d.Denial
	}
	return p
}

func (p *pr) push(rows ...gate.Row) *pr {
	p.rows, p.facts.Pull.Head = rows, blob(strconv.Itoa(p.serial))
	return p.look()
}

func (p *pr) wait(d time.Duration) *pr {
	p.now = p.now.Add(d)
	return p.look()
}

func (p *pr) retarget(branch string) *pr {
	p.facts.Pull.Target = branch
	return p.look()
}

func (p *pr) close() *pr {
	p.facts.Pull.Closed = true
	return p.look(p.input(gate.Input{Closed: true}))
}

func (p *pr) reopen() *pr {
	p.facts.Pull.Closed = false
	return p.look()
}

func (p *pr) merge() *pr {
	p.facts.Pull.Merged = true
	return p.close()
}

func (p *pr) input(in gate.Input) gate.Input {
	p.serial++
	in.ID, in.At = strconv.Itoa(p.serial), p.now
	return in
}

// comment is a command that has arrived, with DIGEST standing for the gate's.
func (p *pr) comment(by gate.Member, body string) gate.Input {
	p.t.Helper()
	c, ok := gate.ParseCommand(strings.ReplaceAll(body, "DIGEST", p.digest()))
	if !ok {
		p.t.Fatalf("%q is no command", body)
	}
	return p.input(gate.Input{By: by.Person, Command: &c, Via: gate.ViaComment, Comment: int64(p.serial)})
}

func (p *pr) say(by gate.Member, body string) *pr { return p.look(p.comment(by, body)) }

// sign sends a command from the gate's page, with a passkey.
func (p *pr) sign(by gate.Member, body string) *pr {
	in := p.comment(by, body)
	in.Via, in.Assertion = gate.ViaPage, []byte(`{"signature":"x"}`)
	return p.look(in)
}

func (p *pr) approve(by gate.Member) *pr { return p.say(by, "/approve DIGEST") }

func (p *pr) report(r gate.Report) *pr { return p.look(p.input(gate.Input{Report: &r})) }

func (p *pr) tamper() *pr {
	return p.look(p.input(gate.Input{By: writer.Person, Tamper: "edited the card"}))
}

func (p *pr) hear(o gate.Opinion) *pr {
	p.facts.Opinion = o
	return p.look()
}

func (p *pr) digest() string {
	if p.Record.Gate == nil {
		return "000000000000"
	}
	return p.Record.Gate.Digest
}

func (p *pr) is(want gate.State) *pr {
	p.t.Helper()
	if p.Record.State != want {
		p.t.Fatalf("the state is %q, want %q\nreasons: %s\nanswers: %+v", p.Record.State, want, p.Record.Why(), p.Answers)
	}
	return p
}

func (p *pr) because(want ...gate.Cause) *pr {
	p.t.Helper()
	var got []gate.Cause
	for _, r := range p.Record.Reasons {
		got = append(got, r.Cause)
	}
	if !slices.Equal(got, want) {
		p.t.Fatalf("the causes are %v, want %v", got, want)
	}
	return p
}

func (p *pr) audits(want ...gate.EventType) *pr {
	p.t.Helper()
	var got []gate.EventType
	for _, e := range p.Events {
		got = append(got, e.Type)
	}
	if !slices.Equal(got, want) {
		p.t.Fatalf("the events are %v, want %v", got, want)
	}
	return p
}

func (p *pr) accepted() *pr {
	p.t.Helper()
	if len(p.Answers) != 1 || !p.Answers[0].Accepted {
		p.t.Fatalf("the answers are %+v, want one that accepts", p.Answers)
	}
	return p
}

func (p *pr) replies(words string) *pr {
	p.t.Helper()
	if len(p.Answers) != 1 || p.Answers[0].Accepted || !strings.Contains(p.Answers[0].Text, words) {
		p.t.Fatalf("the answers are %+v, want one reply with %q", p.Answers, words)
	}
	return p
}

func (p *pr) refused(words string) *pr {
	p.t.Helper()
	if n := len(p.Events); n == 0 || p.Events[n-1].Type != gate.EventRefused {
		p.t.Fatalf("the events are %+v, want a refusal last", p.Events)
	}
	return p.replies(words)
}

func (p *pr) silent() *pr {
	p.t.Helper()
	if len(p.Answers) > 0 {
		p.t.Fatalf("the answers are %+v, want none", p.Answers)
	}
	return p
}

func same[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func contains(t testing.TB, text, words string) {
	t.Helper()
	if !strings.Contains(text, words) {
		t.Fatalf("%q is not in:\n%s", words, text)
	}
}
