package pages

import (
	"net/http"
	"slices"

	"github.com/samber/lo"

	"humangate/gate"
)

// ShownRequests returns the gate's requests for changes as its page shows them.
func (g *shownGate) ShownRequests() []gate.Request { return visibleRequests(g.Requests) }

// visibleRequests keeps the lines of each text, and spells out what would not show.
func visibleRequests(requests []gate.Request) []gate.Request {
	return lo.Map(requests, func(r gate.Request, _ int) gate.Request {
		r.Text = gate.VisibleLines(r.Text)
		return r
	})
}

// offerToShorten hands back a request for changes that is too long, in a form that sends it to the same gates.
func offerToShorten(r *request, f form) error {
	others := slices.DeleteFunc(keptForms(r), func(old form) bool { return old.Gate == f.Gate })
	others.keep(r)
	return r.render(http.StatusRequestEntityTooLarge, "shorten", "Nothing was sent", struct {
		Form        form
		Bytes, Most int
	}{f, len(f.Text), gate.MaxRequestBytes})
}
