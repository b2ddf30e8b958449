package pages

import (
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

const historyShown = 100

var gateID = regexp.MustCompile(`^[0-9a-f]{32}$`)

var errNoGate = refuse(http.StatusNotFound, "No such gate", "There is no such gate, or you can't read its repository.")

// shownGate is a gate that the visitor may see.
type shownGate struct {
	gate.Record
	place records.Place
	repo  forge.Repo
	forge Forge
}

func (p *Pages) findGate(r *request) (*shownGate, error) {
	if !gateID.MatchString(r.Param("id")) {
		return nil, errNoGate
	}
	stored, err := records.GateByID(r.Param("id")).Get(r.ctx, p.Store)
	if err != nil {
		return nil, err
	}
	repo, ok, err := p.readable(r.ctx, r.visitor, stored.RepoID)
	if err != nil {
		return nil, err
	} else if !ok {
		return nil, errNoGate
	}
	return &shownGate{stored.Record, records.Place{PullID: stored.PullID, Repository: repo.FullName()}, repo, p.Forges[stored.Forge]}, nil
}

func (g *shownGate) Path() string { return "/gates/" + g.Gate.ID }

func (g *shownGate) Ended() bool { return !g.Gate.EndedAt.IsZero() }

func (g *shownGate) Repository() string { return g.place.Repository }

func (g *shownGate) PullURL() string { return g.forge.PullURL(g.repo, g.Pull.Number) }

func (g *shownGate) DiffURL() string {
	if len(g.Change.Bases) == 0 {
		return g.PullURL()
	}
	return g.forge.CompareURL(g.repo, g.Change.Bases[0], g.Pull.Head)
}

type gatePage struct {
	*shownGate
	Forge     string // as people write it
	Notice    *notice
	Successor string // the path of the gate that took this one's place, showing what is new
	Risks     []string
	Quorums   []quorum
	Buttons   buttons
	Diff      *diffView
	History   []records.Event // the newest first
	Older     bool            // the audit trail has more
}

type quorum struct {
	gate.Quorum
	Has int
}

// buttons is what could work for the visitor. The rules judge each press afresh.
type buttons struct {
	Approve, Narrow, Delegate, Deny, Regate bool

	Passkey bool   // approving and delegating take one
	Why     string // what keeps the visitor from approving
}

func (p *Pages) gate(r *request) error {
	g, err := p.findGate(r)
	if err != nil {
		return err
	}
	page := &gatePage{Forge: p.Sessions.Provider(r.visitor.Forge).Title}
	ticket := r.QueryParam("answer")
	var answer *gate.Answer
	if ticket != "" {
		switch answer, err = p.awaitAnswer(r, g, ticket); {
		case errors.Is(err, errNoCommand):
			return p.redirect(r, g.Path())
		case err != nil:
			return err
		case answer == nil:
			return p.render(r, http.StatusAccepted, "sent", "Sent", g)
		}
		// It was stored with the gate as it left it.
		stored, err := records.GateByID(g.Gate.ID).Get(r.ctx, p.Store)
		if err != nil {
			return err
		}
		g.Record, page.Notice = stored.Record, answerNotice(*answer)
	}
	if page.shownGate = g; g.Ended() {
		now, err := g.place.Decision().Get(r.ctx, p.Store)
		if err != nil {
			return err
		}
		if now.Gate != nil {
			page.Successor = "/gates/" + now.Gate.ID + "?since=" + g.Gate.ID
		}
	}
	switch {
	case answer == nil:
	case page.Successor != "" && answer.Accepted && r.QueryParams().Has("fresh"):
		return p.redirect(r, strings.Split(page.Successor, "?")[0]+"?answer="+url.QueryEscape(ticket))
	case page.Successor != "" && !answer.Accepted:
		return p.redirect(r, page.Successor+"&answer="+url.QueryEscape(ticket))
	case !answer.Accepted && r.QueryParam("since") != "":
		page.Notice.Text = "Refused: your page was out of date. The gate that it showed has ended, and this one took its place. What is new is below."
	}
	if err := p.fillGate(r, page); err != nil {
		return err
	}
	return p.render(r, http.StatusOK, "gate", g.Repository()+" #"+strconv.Itoa(g.Pull.Number), page)
}

func (p *Pages) fillGate(r *request, page *gatePage) (err error) {
	g := page.shownGate
	page.Risks = risks(g.Record)
	for i, q := range g.Gate.Terms.Quorums {
		page.Quorums = append(page.Quorums, quorum{Quorum: q})
		if i < len(g.Gate.Progress) {
			page.Quorums[i].Has = g.Gate.Progress[i]
		}
	}
	if page.Buttons, err = p.buttons(r, g); err != nil {
		return err
	}
	history, err := g.place.History().Range(r.ctx, p.Store, store.Span{Reverse: true, Limit: historyShown + 1})
	if err != nil {
		return err
	}
	for _, item := range history[:min(historyShown, len(history))] {
		page.History = append(page.History, item.Value)
	}
	page.Older = len(history) > historyShown
	page.Diff, err = p.diff(r, g, page.Buttons.Narrow)
	return err
}

func (p *Pages) buttons(r *request, g *shownGate) (b buttons, err error) {
	if g.Ended() {
		return b, nil
	}
	policy, err := g.forge.Policy(r.ctx, g.repo)
	if err != nil {
		return b, err
	}
	wide := tightening(g.Record, policy)
	me, err := g.forge.Member(r.ctx, g.repo, r.visitor.Person, wide.Gate.Terms.Teams())
	if err != nil {
		p.warn(r, "a visitor's rights could not be read", err)
		return buttons{Why: "The forge didn't tell the bot what your rights are. Reload in a moment."}, nil
	}
	votes, tightens, author := g.MayApprove(me), wide.MayApprove(me), me.ID == g.Pull.Author.ID
	b.Deny = (votes || tightens) && g.State != gate.Denied
	b.Regate = tightens && g.State != gate.Waiting && g.State != gate.Approved || author && g.State == gate.Expired
	switch {
	case g.State != gate.Waiting:
	case g.Gate.Terms.Blocked != "":
		b.Why = "Nobody can approve this until `.humangate.yml` is repaired."
	case !votes && author && g.Gate.Terms.SelfApproval == "":
		b.Why = "You opened this pull request, so someone else has to approve it."
	case !votes && (me.RoleHidden || len(me.TeamsHidden) > 0):
		b.Why = "The bot can't read your role or teams, so it can't tell whether you are an approver. The card on the pull request says how to mend that."
	case !votes && tightens:
		b.Why = "Only the approvers above can approve this change. You can deny it."
	case !votes:
		b.Why = "You are not an approver of this change."
	default:
		if b.Passkey = g.NeedsPasskey(me.Person); b.Passkey {
			if b.Why, err = p.lacksPasskey(r); err != nil || b.Why != "" {
				return b, err
			}
		}
		b.Approve, b.Narrow = g.WaitsFor(me), g.Change.Counts().Counted > 1
		b.Delegate = b.Approve && !slices.ContainsFunc(g.Gate.Delegations, func(d gate.Delegation) bool { return d.To.ID == me.ID })
		if !b.Approve {
			b.Why = "You have approved. The gate needs others too."
		}
	}
	return b, nil
}

// tightening returns r with, as its approvers, those who may deny or open a
// fresh gate in their own right: the top level's, and those of each rule that
// the whole change touches. The gate's own terms can lack either.
func tightening(r gate.Record, policy gate.Policy) gate.Record {
	g := *r.Gate
	g.Delegations, g.Terms.Quorums = nil, []gate.Quorum{{Approvers: policy.Approvers}}
	for _, rule := range policy.Rules {
		if slices.ContainsFunc(r.Reasons, func(reason gate.Reason) bool { return reason.Rule == rule.Name }) {
			g.Terms.Quorums = append(g.Terms.Quorums, gate.Quorum{Approvers: rule.Approvers})
		}
	}
	r.Gate = &g
	return r
}

// risks names what could do harm, whichever rules have tripped.
func risks(r gate.Record) []string {
	found := slices.Clone(r.Kinds)
	deleted, protected := 0, 0
	for _, f := range r.Change.Files {
		if f.Counted() && f.Op == gate.Deleted {
			deleted++
		}
		if f.Class == gate.Protected {
			protected++
		}
	}
	if protected > 0 {
		found = append(found, plural(protected, "protected file"))
	}
	if deleted > 0 {
		found = append(found, plural(deleted, "deletion"))
	}
	if slices.ContainsFunc(r.Reports, func(r gate.Report) bool { return len(r.Taint) > 0 }) {
		found = append(found, "read untrusted input")
	}
	return found
}
