package pages

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/labstack/echo/v4"

	"humangate/bot/internal/bottest"
	"humangate/bot/internal/records"
	"humangate/bot/internal/signin"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

// openForge lets anyone read and nobody approve. It has no diffs.
type openForge struct{ Forge }

func (openForge) CanRead(context.Context, *signin.Visitor, forge.Repo) (bool, error) {
	return true, nil
}

func (openForge) Member(_ context.Context, _ forge.Repo, who gate.Person, _ []string) (gate.Member, error) {
	return gate.Member{Person: who}, nil
}

func (openForge) Policy(context.Context, forge.Repo) (gate.Policy, error) { return gate.Policy{}, nil }

func (openForge) PullURL(forge.Repo, int) string { return "/pull" }

// visit returns a gate's page as someone who is signed in gets it.
func visit(t *testing.T, s *bottest.Scene, id string) string {
	t.Helper()
	templates, err := parseTemplates("")
	bottest.Must(t, err)
	page := httptest.NewRecorder()
	c := echo.New().NewContext(httptest.NewRequest(http.MethodGet, "/", nil), page)
	c.SetParamNames("id")
	c.SetParamValues(id)
	visitor := &signin.Visitor{Account: records.Account{Forge: s.Known.Forge}, Provider: &signin.Provider{}}
	show := withGate(s.Store, map[string]Forge{s.Known.Forge: openForge{}}, gateHandler{store: s.Store}.show)
	bottest.Must(t, show(&request{Context: c, ctx: t.Context(), visitor: visitor, templates: templates, log: bottest.Log}))
	return page.Body.String()
}

func TestAGateIsNeverOlderThanItsHistory(t *testing.T) {
	report := func(s *bottest.Scene, tx *store.Tx) {
		g := s.Gate(gate.Waiting)
		g.Record.Reports = []gate.Report{{Source: "harness", Taint: []string{"external"}}}
		g.Save(tx)
		g.Place.Record(tx, time.Now(), gate.Event{Type: gate.EventReported})
	}
	inHistory := 0
	bottest.BetweenReads(t, report, func(s *bottest.Scene) {
		g := s.Gate(gate.Waiting)
		s.Commit(g.Save)
		if page := visit(t, s, g.Record.Gate.ID); strings.Contains(page, `<li class="reported">`) {
			if inHistory++; !strings.Contains(page, "read untrusted input") {
				t.Errorf("the history has a report whose risk the gate doesn't show:\n%s", page)
			}
		}
	})
	if inHistory == 0 {
		t.Error("no page had the report in its history")
	}
}
