package api

import (
	"slices"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/records"
	"humangate/gate"
)

// ended is the state of a gate that no longer applies. It keeps a program that
// polls a gate from taking a voided approval for a live one.
const ended = "ended"

// card is a gate as JSON.
type card struct {
	GateID string `json:"gate_id"`
	records.Place
	URL     string `json:"url,omitempty"`
	PageURL string `json:"page_url,omitempty"`

	State   string     `json:"state"`
	Outcome gate.State `json:"outcome"`
	Digest  string     `json:"digest"`
	Head    string     `json:"head"`
	Author  person     `json:"author"`
	Draft   bool       `json:"draft"`

	Run     string        `json:"run"`
	Action  action        `json:"action"`
	Why     string        `json:"why"`
	Reasons []gate.Reason `json:"reasons"`
	Risk    risk          `json:"risk"`
	Options []string      `json:"options"`
	Default string        `json:"default"`

	OpenedAt  time.Time  `json:"opened_at"`
	ExpiresAt *time.Time `json:"expires_at"`
	EndedAt   time.Time  `json:"ended_at,omitzero"`
	EndedWhy  string     `json:"ended_why,omitempty"`

	Quorums       []records.Quorum `json:"quorums"`
	Passkey       bool             `json:"passkey"`
	Lease         *gate.Lease      `json:"lease,omitempty"`
	Reports       []gate.Report    `json:"reports"`
	Decisions     []decision       `json:"decisions"`
	Overrides     []override       `json:"overrides,omitempty"`
	BarredPushers []person         `json:"barred_pushers,omitempty"`
	Requests      []request        `json:"requests"`
	Counts        counts           `json:"counts"`
	Files         []file           `json:"files"`
	FilesOmitted  int              `json:"files_omitted,omitempty"`
	FilesDropped  time.Time        `json:"files_dropped_at,omitzero"`

	Findings        []gate.Finding `json:"findings"`
	FindingsOmitted int            `json:"findings_omitted,omitempty"`
}

type counts struct {
	gate.Counts
	Weight int `json:"weight"`
}

type person struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
}

type action struct {
	Op           string `json:"op"`
	From         string `json:"from"`
	Fork         string `json:"fork,omitempty"`
	Into         string `json:"into"`
	FilesChanged int    `json:"files_changed"`
	Hash         string `json:"diff_sha256"`
}

type risk struct {
	Taint       []string `json:"session_taint"`
	Sources     []string `json:"sources"`
	Destructive bool     `json:"destructive"`
	Egress      bool     `json:"egress"`
	Kinds       []string `json:"kinds"`
}

type decision struct {
	Type    gate.Verb `json:"type"`
	By      person    `json:"by"`
	At      time.Time `json:"at"`
	Passkey bool      `json:"passkey,omitempty"`
	To      *person   `json:"to,omitempty"`
	Reason  string    `json:"reason,omitempty"`
}

// override is no [decision], since the released description allows those only four types.
type override struct {
	By      person    `json:"by"`
	At      time.Time `json:"at"`
	Reason  string    `json:"reason"`
	Passkey bool      `json:"passkey,omitempty"`
}

type request struct {
	By     person    `json:"by"`
	At     time.Time `json:"at"`
	Text   string    `json:"text"`
	GateID string    `json:"gate_id"`
	Head   string    `json:"head"`
}

type file struct {
	Path    gate.Path  `json:"path"`
	From    gate.Path  `json:"from,omitempty"`
	Op      gate.Op    `json:"op"`
	Class   gate.Class `json:"class"`
	Counted bool       `json:"counted"`
	MustGo  bool       `json:"must_go,omitempty"`
	Marks   []string   `json:"marks,omitempty"`

	Routine    gate.Routine   `json:"routine,omitempty"`
	NotRoutine string         `json:"not_routine,omitempty"`
	Light      bool           `json:"light,omitempty"`
	Findings   []gate.Finding `json:"findings,omitempty"`
}

func stateOf(l records.Listing) string {
	if l.Ended {
		return ended
	}
	return string(l.State)
}

func personOf(p gate.Person) person { return person{p.ID, p.Login} }

func (a API) card(stored records.Gate) card {
	r, g := stored.Record, stored.Record.Gate
	c := card{
		GateID: g.ID, Place: stored.Place, State: stateOf(records.ListingOf(stored.PullID, r)), Outcome: r.State, Digest: g.Digest,
		Head: r.Pull.Head, Author: personOf(r.Pull.Author), Draft: r.Pull.Draft,
		Action: action{"merge", r.Pull.From, r.Pull.Fork, r.Pull.Target, len(r.Change.Files), g.Hash},
		Why:    r.Why(), Reasons: append([]gate.Reason{}, r.Reasons...), Risk: riskOf(r), Options: optionsOf(r), Default: "deny",
		OpenedAt: g.OpenedAt, EndedAt: g.EndedAt, EndedWhy: g.EndedWhy,
		Quorums: records.Quorums(r), Passkey: g.Terms.Passkey, Lease: g.Terms.Lease, Reports: append([]gate.Report{}, r.Reports...),
		Decisions: decisionsOf(r), Requests: requestsOf(r),
		Counts: counts{r.Change.Counts(), r.Change.Weight()}, Findings: r.Change.Findings(),
	}
	if c.FilesDropped = stored.DroppedAt; c.FilesDropped.IsZero() {
		c.Files = filesOf(r)
	} else {
		c.Files, c.FilesOmitted = []file{}, len(r.Change.Files)
	}
	for _, o := range g.Overrides {
		c.Overrides = append(c.Overrides, override{personOf(o.By), o.At, o.Reason, o.Passkey})
	}
	for _, who := range r.BarredPushers() {
		c.BarredPushers = append(c.BarredPushers, personOf(who))
	}
	c.URL, c.PageURL = a.Forges.Links(stored.Place, g.ID)
	if !g.ExpiresAt.IsZero() {
		c.ExpiresAt = &g.ExpiresAt
	}
	if i := slices.IndexFunc(r.Reports, func(r gate.Report) bool { return len(r.Runs) > 0 }); i >= 0 {
		c.Run = r.Reports[i].Runs[len(r.Reports[i].Runs)-1]
	}
	return c
}

// shortened returns c with no more than most files, and as many findings.
func (c card) shortened(most int) card {
	if c.FilesDropped.IsZero() {
		c.Files, c.FilesOmitted = firstOf(c.Files, most)
	}
	c.Findings, c.FindingsOmitted = firstOf(c.Findings, most)
	return c
}

// firstOf copies what it keeps of a long list, so that the rest can be freed.
func firstOf[T any](items []T, most int) (first []T, omitted int) {
	if len(items) <= most {
		return items, 0
	}
	return slices.Clone(items[:most]), len(items) - most
}

func riskOf(r gate.Record) risk {
	k := risk{Taint: []string{}, Sources: []string{}, Kinds: append([]string{}, r.Kinds...), Egress: slices.Contains(r.Kinds, "egress")}
	k.Destructive = slices.ContainsFunc(r.Change.Files, func(f gate.File) bool { return f.Counted() && f.Op == gate.Deleted })
	for _, report := range r.Reports {
		k.Taint, k.Sources = lo.Union(k.Taint, report.Taint), lo.Union(k.Sources, report.Sources)
	}
	return k
}

// optionsOf returns the decisions that a person can still make on the gate. The released description
// allows these three alone, so a client that was generated from it would refuse a gate with a fourth.
func optionsOf(r gate.Record) []string {
	switch {
	case !r.Gate.EndedAt.IsZero() || r.State == gate.Denied:
		return []string{}
	case r.State == gate.Waiting && r.Gate.Terms.Blocked == "":
		return []string{"approve", "approve_narrowed", "deny"}
	}
	return []string{"deny"}
}

func decisionsOf(r gate.Record) []decision {
	g, decisions := r.Gate, []decision{}
	for _, d := range g.Delegations {
		decisions = append(decisions, decision{Type: gate.Delegate, By: personOf(d.From), At: d.At, To: new(personOf(d.To))})
	}
	for _, v := range g.Votes {
		decisions = append(decisions, decision{Type: gate.Approve, By: personOf(v.By), At: v.At, Passkey: v.Passkey})
	}
	for _, asked := range r.Requests {
		if asked.GateID == g.ID {
			decisions = append(decisions, decision{Type: gate.Changes, By: personOf(asked.By), At: asked.At})
		}
	}
	if d := g.Denial; d != nil {
		decisions = append(decisions, decision{Type: gate.Deny, By: personOf(d.By), At: d.At, Reason: d.Reason})
	}
	slices.SortStableFunc(decisions, func(a, b decision) int { return a.At.Compare(b.At) })
	return decisions
}

// requestsOf returns the requests for changes that were made on the gate, or that it follows.
func requestsOf(r gate.Record) []request {
	return lo.Map(r.Requests, func(asked gate.Request, _ int) request {
		return request{personOf(asked.By), asked.At, asked.Text, asked.GateID, asked.Head}
	})
}

// filesOf lists the counted files, and then the rest.
func filesOf(r gate.Record) []file {
	mustGo := lo.SliceToMap(r.MustGo(), func(f gate.File) (gate.Path, bool) { return f.Path, true })
	files := make([]file, 0, len(r.Change.Files))
	for _, counted := range []bool{true, false} {
		for _, f := range r.Change.Files {
			if f.Counted() == counted {
				files = append(files, file{f.Path, f.From, f.Op, f.Class, counted, mustGo[f.Path], f.Marks(),
					f.Routine, f.NotRoutine, f.Light, f.Findings})
			}
		}
	}
	return files
}
