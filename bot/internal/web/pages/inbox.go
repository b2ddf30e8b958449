package pages

import (
	"net/http"

	"github.com/samber/lo"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
)

// othersShown bounds the entries that are listed though they wait for someone else.
const othersShown = 50

type inboxPage struct {
	Mine, Others []inboxEntry
	Waiting      int // the gates in Mine
	MoreOthers   int
	Notice       *notice // says why the lists may be incomplete
}

// inboxEntry is one change to read: its most urgent gate, and the others that have it too.
type inboxEntry struct {
	records.Summary
	Same []records.Summary // as many as one answer covers
	More int
}

// Path leads to the reading of the change.
func (e inboxEntry) Path() string {
	return "/gates/" + e.Record.Gate.ID + lo.Ternary(len(e.Same) > 0, groupQuery, "")
}

// entriesOf keeps the order of gates, but joins each to the first that has the same change.
func entriesOf(gates []records.Summary) (entries []inboxEntry) {
	byHash := map[string]int{}
	for _, g := range gates {
		i, seen := byHash[g.Record.Gate.Hash]
		switch {
		case !groupable(g.Record):
			entries = append(entries, inboxEntry{Summary: g})
		case !seen:
			byHash[g.Record.Gate.Hash], entries = len(entries), append(entries, inboxEntry{Summary: g})
		case len(entries[i].Same) < maxGroup-1:
			entries[i].Same = append(entries[i].Same, g)
		default:
			entries[i].More++
		}
	}
	return entries
}

// overviewHandler shows the pages that cover every repository that the visitor can read.
type overviewHandler struct {
	store  store.Store
	forges map[string]Forge
}

// inbox lists the open gates, first those that wait for the visitor.
func (h overviewHandler) inbox(r *request) error {
	stored, err := storedOpen(r.ctx, h.store)
	if err != nil {
		return err
	}
	open, err := h.openGates(r, stored)
	if err != nil {
		return err
	}
	page := inboxPage{Mine: entriesOf(open.mine), Others: entriesOf(open.others), Waiting: len(open.mine), Notice: open.notice}
	page.MoreOthers = max(0, len(page.Others)-othersShown)
	page.Others = page.Others[:len(page.Others)-page.MoreOthers]
	return r.render(http.StatusOK, "inbox", "Inbox", page)
}

func (p *Pages) inboxRoutes() []route {
	return []route{
		{http.MethodGet, "/", overviewHandler{p.Store, p.Forges}.inbox},
		{http.MethodGet, "/gates/:id/answers", decisionHandler{p.Store, p.Keys, p.Forges}.answers},
	}
}
