package api

import (
	"cmp"
	"context"
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/gate"
)

// listedFiles is how many of a gate's files, and of its findings, a list shows.
const listedFiles = 100

type gatePage struct {
	Gates []listed `json:"gates"`
	Next  string   `json:"next_cursor,omitempty"`
}

// listed is a gate in a list, the only place where the API has a pull request's title.
type listed struct {
	card
	Title string `json:"title,omitempty"`
}

func (a API) gate(c echo.Context) error {
	g, err := a.findGate(c.Request().Context(), strings.ToLower(c.Param("id")))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, a.card(g))
}

func (a API) findGate(ctx context.Context, id string) (records.Gate, error) {
	if records.IsGateID(id) {
		if g, err := records.GateByID(id).Load(ctx, a.Store); err != nil || g.Found() {
			return g.Value, err
		}
	}
	return records.Gate{}, refuse(http.StatusNotFound, "there is no such gate; its id is the 32 hex digits of gate_id, not the digest")
}

func (a API) gates(c echo.Context) error {
	q, err := a.readQuery(c, "forge repo number state outcome since until order limit cursor")
	outcomes := []gate.State{gate.Waiting, gate.Narrowed, gate.ChangesRequested, gate.Approved, gate.Denied, gate.Expired}
	if err := cmp.Or(err, checkWords(q.State, "state", append(outcomes, ended)...), checkWords(q.Outcome, "outcome", outcomes...)); err != nil {
		return err
	}
	ctx, list := c.Request().Context(), records.Gates
	if q.Number != 0 {
		if list, err = records.GatesOf(ctx, a.Store, q.repo.Pull(q.Number)); err != nil {
			return err
		}
	} else if q.Repo != "" {
		list = q.repo.Gates()
	}
	listings := list.Walk(ctx, a.Store, q.span())
	if !q.State.allow(ended) && (q.Number == 0 || list == q.repo.Gates()) {
		listings = a.live(ctx, q.span())
	}
	wanted := func(l records.Listing) bool {
		return q.covers(l.PullID) && q.State.allow(stateOf(l)) && q.Outcome.allow(string(l.State))
	}
	found, next, err := page(listings, q.Limit, wanted)
	if err != nil {
		return err
	}
	answer := gatePage{Gates: []listed{}, Next: next}
	for _, item := range found {
		g, err := records.LoadListed(ctx, a.Store, item)
		if err != nil {
			return err
		} else if g.Record.Gate != nil && wanted(records.ListingOf(g.PullID, g.Record)) { // it may have changed since its listing was read
			answer.Gates = append(answer.Gates, listed{a.card(g).shortened(listedFiles), g.Title})
		}
	}
	return c.JSON(http.StatusOK, answer)
}

// live returns the gates in span that have not ended, under the keys that they have
// in the list of all gates. It reads only live gates, so history doesn't slow it.
func (a API) live(ctx context.Context, span store.Span) iter.Seq2[records.Item[records.Listing], error] {
	return func(yield func(records.Item[records.Listing], error) bool) {
		var items []records.Item[records.Listing]
		for item, err := range records.LiveGates.Walk(ctx, a.Store, store.Span{}) {
			if err != nil {
				yield(records.Item[records.Listing]{}, err)
				return
			}
			if item := item.Value.Listing(); item.Key > span.After && (span.Before == "" || item.Key < span.Before) {
				items = append(items, item)
			}
		}
		slices.SortFunc(items, func(a, b records.Item[records.Listing]) int { return strings.Compare(a.Key, b.Key) })
		if span.Reverse {
			slices.Reverse(items)
		}
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}
