package api

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/labstack/echo/v4"

	"humangate/bot/internal/bottest"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/gate"
)

type noLinks struct{ Forges }

func (noLinks) Links(records.Place, string) (pull, page string) { return "", "" }

func TestAListHasNoGateThatHasLeftItsFilter(t *testing.T) {
	approve := func(s *bottest.Scene, tx *store.Tx) { s.Gate(gate.Approved).Save(tx) }
	for _, filter := range []string{"state=waiting", "outcome=waiting"} {
		listed := 0
		bottest.BetweenReads(t, approve, func(s *bottest.Scene) {
			s.Commit(s.Gate(gate.Waiting).Save)
			reply := httptest.NewRecorder()
			c := echo.New().NewContext(httptest.NewRequest(http.MethodGet, "/?"+filter, nil), reply)
			bottest.Must(t, API{Store: s.Store, Forges: noLinks{}}.gates(c))
			var page gatePage
			bottest.Must(t, json.Unmarshal(reply.Body.Bytes(), &page))
			for _, g := range page.Gates {
				if listed++; g.State != "waiting" {
					t.Errorf("%s lists a gate that is %s", filter, g.State)
				}
			}
		})
		if listed == 0 {
			t.Errorf("%s never listed the gate while it waited", filter)
		}
	}
}

func TestAListHasAGatesFirstFindings(t *testing.T) {
	file := gate.File{Class: gate.Ordinary, Light: true, Rows: []gate.Row{{}}, Findings: make([]gate.Finding, 3)}
	record := gate.Record{Gate: &gate.Gate{}, Change: gate.Change{Files: slices.Repeat([]gate.File{file}, 40)}}
	whole := API{Forges: noLinks{}}.card(records.Gate{Record: record})
	listed := whole.shortened(listedFiles)
	got := []int{whole.Counts.Counted, whole.Counts.Weight, len(whole.Findings), len(listed.Findings), listed.FindingsOmitted, listed.FilesOmitted}
	if want := []int{40, 8, 120, 100, 20, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
