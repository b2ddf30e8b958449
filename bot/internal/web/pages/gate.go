package pages

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

const historyShown = 100

var errNoGate = refuse(http.StatusNotFound, "No such gate", "There is no such gate, or you can't read its repository.")

// shownGate is a gate that the visitor may see.
type shownGate struct {
	gate.Record
	stored records.Loaded[records.Gate] // as it was when the request began
	place  records.Place
	repo   forge.Repo
	forge  Forge
}

// withGate hands handle the gate that the route names. One that the visitor
// can't read looks like one that doesn't exist.
func withGate(s store.Store, forges map[string]Forge, handle func(*request, *shownGate) error) handler {
	return func(r *request) error {
		if !records.IsGateID(r.Param("id")) {
			return errNoGate
		}
		stored, err := records.GateByID(r.Param("id")).Load(r.ctx, s)
		if err != nil {
			return err
		}
		id := stored.Value.PullID
		repo, ok, err := readable(r.ctx, s, forges, r.visitor, id.RepoID)
		if err != nil {
			return err
		} else if !ok {
			return errNoGate
		}
		return handle(r, &shownGate{stored.Value.Record, stored, records.Place{PullID: id, Repository: repo.FullName()}, repo, forges[id.Forge]})
	}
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
	Forge     string // its name, such as "GitHub"
	Notice    *notice
	Successor string // the path of the gate that took this one's place, showing what is new
	Risks     []string
	Quorums   []records.Quorum
	Buttons   buttons
	Diff      *diffView
	History   []records.Event // the newest first
	Older     bool            // the audit trail has more
}

// buttons is the decisions that the page offers the visitor. They grant nothing: the rules judge each press.
type buttons struct {
	Approve, Narrow, Delegate, Deny, Regate bool

	Passkey bool   // approving and delegating need a passkey
	Why     string // what keeps the visitor from approving
}

// gateHandler shows a gate's page.
type gateHandler struct {
	store store.Store
	keys  *passkeys.Keys
	diffs differ
}

// show first waits for the answer to a command, if ?answer= has its ticket.
func (h gateHandler) show(r *request, g *shownGate) (err error) {
	page := &gatePage{shownGate: g, Forge: r.visitor.Provider.Title}
	ticket := r.QueryParam("answer")
	var answer *gate.Answer
	if ticket != "" {
		switch answer, err = awaitAnswer(r, h.store, g, ticket); {
		case errors.Is(err, errNoCommand):
			return r.redirect(g.Path())
		case err != nil:
			return err
		case answer == nil:
			return r.render(http.StatusAccepted, "sent", "Sent", g)
		}
		page.Notice = answerNotice(*answer)
	}
	if err := h.readLatest(r, page); err != nil {
		return err
	}
	if g.Ended() {
		now, err := g.place.Decision().Get(r.ctx, h.store)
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
		return r.redirect(strings.Split(page.Successor, "?")[0] + "?answer=" + url.QueryEscape(ticket))
	case page.Successor != "" && !answer.Accepted:
		return r.redirect(page.Successor + "&answer=" + url.QueryEscape(ticket))
	case !answer.Accepted && r.QueryParam("since") != "":
		page.Notice.Text = "Refused: your page was out of date. The gate that it showed has ended, and this one took its place. What is new is below."
	}
	if err := h.fill(r, page); err != nil {
		return err
	}
	return r.render(http.StatusOK, "gate", g.Repository()+" #"+strconv.Itoa(g.Pull.Number), page)
}

// readLatest reads the history, and then the gate once more. An event or an answer is stored in
// the transaction that changes the gate, so in this order the gate shows all that they tell of.
func (h gateHandler) readLatest(r *request, page *gatePage) error {
	history, err := page.place.History().Range(r.ctx, h.store, store.Span{Reverse: true, Limit: historyShown + 1})
	if err != nil {
		return err
	}
	for _, item := range history[:min(historyShown, len(history))] {
		page.History = append(page.History, item.Value)
	}
	latest, err := page.stored.Reload(r.ctx, h.store)
	page.Record, page.Older = latest.Value.Record, len(history) > historyShown
	return err
}

func (h gateHandler) fill(r *request, page *gatePage) (err error) {
	g := page.shownGate
	page.Risks, page.Quorums = risks(g.Record), records.Quorums(g.Gate)
	if page.Buttons, err = h.buttons(r, g); err != nil {
		return err
	}
	page.Diff, err = h.diffs.view(r, g, page.Buttons.Narrow)
	return err
}

func (h gateHandler) buttons(r *request, g *shownGate) (b buttons, err error) {
	if g.Ended() {
		return b, nil
	}
	policy, err := g.forge.Policy(r.ctx, g.repo)
	if err != nil {
		return b, err
	}
	deniers := withDeniers(g.Record, policy)
	me, err := g.forge.Member(r.ctx, g.repo, r.visitor.Person, deniers.Gate.Terms.Teams())
	if err != nil {
		r.warn("a visitor's rights could not be read", err)
		return buttons{Why: "The forge didn't tell the bot what your rights are. Reload in a moment."}, nil
	}
	votes, tightens, author := g.MayApprove(me), deniers.MayApprove(me), me.ID == g.Pull.Author.ID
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
			if b.Why, err = h.lacksPasskey(r); err != nil || b.Why != "" {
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

// lacksPasskey says why the visitor can't sign, or returns "".
func (h gateHandler) lacksPasskey(r *request) (string, error) {
	if !h.keys.Usable() {
		return "This gate takes a passkey. " + string(passkeys.ErrNoHostName), nil
	}
	keys, err := h.keys.Of(r.ctx, r.visitor.Account)
	if err != nil || len(keys) > 0 {
		return "", err
	}
	return "This gate takes a passkey, and you have none. Ask the operator to run `humangate passkey invite " + r.visitor.Login + "`.", nil
}

// withDeniers returns r with its approvers replaced by those who may deny it or
// open a fresh gate without a delegation: the policy's top-level approvers, and
// those of each rule that the change trips. The gate's own terms can lack either.
func withDeniers(r gate.Record, policy gate.Policy) gate.Record {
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
	if protected := lo.CountBy(r.Change.Files, func(f gate.File) bool { return f.Class == gate.Protected }); protected > 0 {
		found = append(found, plural(protected, "protected file"))
	}
	if deleted := lo.CountBy(r.Change.Files, func(f gate.File) bool { return f.Counted() && f.Op == gate.Deleted }); deleted > 0 {
		found = append(found, plural(deleted, "deletion"))
	}
	if slices.ContainsFunc(r.Reports, func(r gate.Report) bool { return len(r.Taint) > 0 }) {
		found = append(found, "read untrusted input")
	}
	return found
}
