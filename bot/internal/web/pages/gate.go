package pages

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

const historyShown = 100

// shownGate is a gate that the visitor may see.
type shownGate struct {
	gate.Record
	stored records.LoadedGate // as it was last read
	place  records.Place
	repo   forge.Repo
	forge  Forge
}

// take sets the gate. One whose file list has been dropped is shown as having no files, and only counts them.
func (g *shownGate) take(stored records.LoadedGate) {
	if g.stored, g.Record = stored, stored.Value.Record; !g.DroppedAt().IsZero() {
		g.Change.Files = nil
	}
}

// DroppedAt is when RETENTION took the gate's file list, or zero.
func (g *shownGate) DroppedAt() time.Time { return g.stored.Value.DroppedAt }

// Arithmetic counts the files, even those of a list that has been dropped.
func (g *shownGate) Arithmetic() string { return g.stored.Value.Record.Change.Arithmetic() }

// withGate hands handle the gate that the route names, if the visitor can read it.
// Someone who waits for the answer to a command is told of that even while the forge is down.
func withGate(s store.Store, forges map[string]Forge, handle func(*request, *shownGate) error) handler {
	return func(r *request) error {
		g, err := findGate(r, s, forges)
		switch {
		case err == nil:
			return handle(r, g)
		case g != nil && r.QueryParam("answer") != "":
			return showReceipt(r, s, g, err)
		}
		return err
	}
}

// Key is the same for all gates of a pull request.
func (g *shownGate) Key() string { return g.place.String() }

func (g *shownGate) Path() string { return "/gates/" + g.Gate.ID }

func (g *shownGate) Ended() bool { return !g.Gate.EndedAt.IsZero() }

func (g *shownGate) Repository() string { return g.place.Repository }

func (g *shownGate) PullURL() string { return g.forge.PullURL(g.repo, g.Pull.Number) }

func (g *shownGate) Points() []gate.Point { return gate.Points(g.Reasons, g.Change) }

func (g *shownGate) DiffURL() string {
	if len(g.Change.Bases) == 0 {
		return g.PullURL()
	}
	return g.forge.CompareURL(g.repo, g.Change.Bases[0], g.Pull.Head)
}

type gatePage struct {
	*shownGate
	Forge   string // its name, such as "GitHub"
	Notice  *notice
	Now     gate.Record // the pull request's, which has moved on if this gate has ended
	Typed   form        // the last form, until it is accepted
	Done    action      // what the last form has just done, so that scripts forget what was in it
	Ticks   ticksView
	Linked  bool // a link on another site led here
	Risks   []string
	Quorums []records.Quorum
	Buttons buttons
	Glass   glass
	Backs   bool // the visitor has an answer on the gate that they can take back
	Diff    *diffView
	History []records.Event // the newest first
	Older   bool            // the audit trail has more
}

// Successor returns the path of the gate that took this one's place, if any, showing what is new.
func (p *gatePage) Successor() string {
	if !p.Ended() || p.Now.Gate == nil || p.Now.Gate.ID == p.Gate.ID { // a suspended gate is still the current one
		return ""
	}
	return "/gates/" + p.Now.Gate.ID + "?since=" + p.Gate.ID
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
			return showSent(r, g)
		}
		page.Notice = answerNotice(*answer, r.QueryParam("since") != "")
	}
	if err := h.readLatest(r, page); err != nil {
		return err
	}
	if answer != nil && page.Successor() != "" {
		// An approval is answered on its own gate, and anything else on the current one.
		switch then := r.QueryParam("then"); {
		case answer.Accepted && then == thenFresh:
			return r.redirect("/gates/" + page.Now.Gate.ID + "?answer=" + url.QueryEscape(ticket))
		case !answer.Accepted || then == thenCurrent:
			return r.redirect(page.Successor() + "&answer=" + url.QueryEscape(ticket))
		}
	}
	if err := h.fill(r, page, answer); err != nil {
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
		if item.Value.Type == gate.EventRefused {
			item.Value.Why = withoutAdvice(item.Value.Why)
		}
		page.History = append(page.History, item.Value)
	}
	latest, err := page.stored.Reload(r.ctx, h.store)
	page.take(latest)
	page.Older = len(history) > historyShown
	if page.Now = page.Record; err == nil && page.Ended() {
		page.Now, err = page.place.Decision().Get(r.ctx, h.store)
	}
	return err
}

// withoutAdvice returns a refusal's first sentence, which says why. The rest told
// its sender what to do at the time, and often what to comment.
func withoutAdvice(refusal string) string {
	for i := range refusal {
		if strings.HasPrefix(refusal[i:], ". ") && strings.Count(refusal[:i], "`")%2 == 0 {
			return refusal[:i]
		}
	}
	return refusal
}

func (h gateHandler) fill(r *request, page *gatePage, answer *gate.Answer) error {
	g := page.shownGate
	kept, ticked, others, err := keptFor(r, h.store, g)
	switch {
	case err != nil:
		return err
	case answer != nil && answer.Accepted && kept.Ticket == r.QueryParam("answer"):
		others.keep(r)
		page.Done, kept, ticked = kept.Action, form{}, nil
	case answer == nil && kept.unsent():
		page.Notice = &notice{"bad", "Your last decision here was not recorded. Press its button again."}
	}
	page.Typed, page.Risks, page.Quorums = kept, risks(g.stored.Value.Record), records.Quorums(g.Record)
	page.Linked = slices.Contains([]string{"cross-site", "same-site"}, r.Request().Header.Get("Sec-Fetch-Site"))
	if page.Buttons, err = h.buttons(r, g, page.Now); err != nil {
		return err
	}
	if page.Glass, err = h.glass(r, g); err != nil {
		return err
	}
	page.Backs = !g.Ended() && g.MayWithdraw(r.visitor.Person)
	marks, err := loadMarks(r, h.store, g)
	if err != nil {
		return err
	}
	if page.Diff, err = h.diffs.view(r, g, marks, page.Buttons); err == nil && page.Buttons.Narrow {
		page.Ticks = newTicksView(g.Change, page.Diff, ticked)
	}
	return err
}

// risks names what could do harm, whichever rules have tripped.
func risks(r gate.Record) []string {
	found := slices.Clone(r.Kinds)
	if findings := len(r.Change.Findings()); findings > 0 {
		found = append(found, plural(findings, "finding"))
	}
	if protected := lo.CountBy(r.Change.Files, gate.File.StillProtected); protected > 0 {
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
