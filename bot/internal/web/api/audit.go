package api

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/samber/lo"

	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/records"
	"humangate/gate"
)

// eventTypes is what the filter takes. A misspelt one must not pass for "it never happened".
var eventTypes = []gate.EventType{
	gate.EventCleared, gate.EventObserved, gate.EventOpened, gate.EventVoted, gate.EventDelegated, gate.EventApproved,
	gate.EventNarrowed, gate.EventChangesRequested, gate.EventDenied, gate.EventExpired, gate.EventEnded, gate.EventHeld, gate.EventReported,
	gate.EventTampered, gate.EventRefused, gate.EventMerging, gate.EventMergeCancelled, gate.EventMerged, gate.EventLeft,
	gate.EventVoided, gate.EventSuspended, gate.EventResumed, gate.EventOverridden, gate.EventWithdrawn, gate.EventBypassed, gate.EventRestored,
	passkeys.EventInvited, passkeys.EventEnrolled, passkeys.EventRevoked,
}

type auditPage struct {
	Events []event `json:"events"`
	Next   string  `json:"next_cursor,omitempty"`
}

type event struct {
	ID string `json:"id"` // also a cursor
	records.Event
}

func (a API) audit(c echo.Context) error {
	q, err := a.readQuery(c, "forge repo number gate_id type actor since until order limit cursor")
	if err := cmp.Or(err, checkWords(q.Type, "type", eventTypes...)); err != nil {
		return err
	}
	ctx, list := c.Request().Context(), records.Audit
	q.GateID = strings.ToLower(q.GateID)
	switch {
	case q.GateID != "":
		g, err := a.findGate(ctx, q.GateID)
		if err != nil {
			return err
		}
		list = g.History()
	case q.Number != 0:
		list = q.repo.Pull(q.Number).History()
	case q.Repo != "":
		list = q.repo.Audit()
	}
	found, next, err := page(list.Walk(ctx, a.Store, q.span()), q.Limit, func(e records.Event) bool {
		return q.covers(e.PullID) && q.Type.allow(string(e.Type)) && (q.GateID == "" || q.GateID == e.GateID) &&
			(q.Actor == "" || e.Actor != nil && strings.EqualFold(q.Actor, e.Actor.Login))
	})
	if err != nil {
		return err
	}
	events := lo.Map(found, func(item records.Item[records.Event], _ int) event { return event{item.Key, item.Value} })
	return c.JSON(http.StatusOK, auditPage{Events: events, Next: next})
}
