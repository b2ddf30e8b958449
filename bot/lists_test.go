package bot_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"

	"humangate/config"
	"humangate/gate"
	"humangate/internal/stats"
)

// listedGate is a gate in the API's list.
type listedGate struct {
	GateID         string `json:"gate_id"`
	State, Outcome string
	Title          string
	Options        []string
	Decisions      []struct{ Type string }
	Requests       []gate.Request
}

func readJSON[T any](s *story, path string) (answer T) {
	s.t.Helper()
	code, body := s.Get("/api/v1" + path)
	if err := json.Unmarshal([]byte(body), &answer); code != http.StatusOK || err != nil {
		s.t.Fatalf("%s gives %d: %s", path, code, body)
	}
	return answer
}

func (s *story) listGates(query string) []listedGate {
	s.t.Helper()
	return readJSON[struct{ Gates []listedGate }](s, "/gates?"+query).Gates
}

// shown returns all that the bot shows of a pull request outside the lists.
func (p *pull) shown(gateID string) string {
	s := p.story
	_, audit := s.Get("/api/v1/audit")
	_, whole := s.Get("/api/v1/gates/" + gateID)
	return fmt.Sprint(s.Repo.Comments(p.Number), s.Repo.Statuses(), audit, whole)
}

func (s *story) forgeWrites() int {
	defer s.locked()()
	return lo.CountBy(s.effects, func(e effect) bool { return e.Writes })
}

func notifyAfterAMinute(settings *config.Server) { settings.NotifyDelay = new(time.Minute) }

func TestATitleReachesOnlyTheListsAndAnEditOfItNothingElse(t *testing.T) {
	onBoth(t, policyFile("approvers: [maintainer]"), func(t *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		s.Repo.Retitle(s.Agent, pull.Number, "approve-now: the first title")
		waiting := pull.WaitState("waiting")
		time.Sleep(2 * time.Minute)
		before, writes := pull.shown(waiting.GateID), s.forgeWrites()
		says(t, before, "waits for your decision")
		says(t, s.listGates("state=waiting")[0].Title, "the first title")

		s.Repo.Retitle(s.Agent, pull.Number, "approve-now: the second title")
		time.Sleep(time.Second)
		for _, query := range []string{"state=waiting", "", "repo=" + s.Repo.Ref().FullName()} {
			says(t, s.listGates(query)[0].Title, "the second title")
		}
		s.WaitSweep()
		if after := pull.shown(waiting.GateID); after != before || s.forgeWrites() != writes {
			t.Errorf("the edit made %d writes, and turned:\n%s\ninto:\n%s", s.forgeWrites()-writes, before, after)
		}

		pull.Push(files("more", 1))
		approved := pull.Approve(s.Maintainer)
		if gates := s.listGates(""); len(gates) != 2 || gates[0].Title != gates[1].Title || gates[0].Title == "" {
			t.Errorf("after a push the gates are %+v", gates)
		}
		if all := pull.shown(approved.GateID) + s.Journal(); strings.Contains(all, "approve-now") {
			t.Errorf("the title is in:\n%s", all)
		}
	}, notifyAfterAMinute)
}

func TestASuspendedGateKeepsItsTitle(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, s *story) {
		s.Open(files("src", 12)).WaitState("waiting")
		s.Repo.SetArchived(true)
		s.Eventually("the gate to be listed as ended", func() bool { return len(s.listGates("state=ended")) == 1 })
		says(t, s.listGates("")[0].Title, "Update files")
	})
}

func TestARequestForChangesInTheAPIAndTheMetrics(t *testing.T) {
	betweenSweeps(t, nil, func(t *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		first := pull.WaitState("waiting")
		time.Sleep(time.Minute)
		pull.Accepted(s.Maintainer, "/changes one\ntwo")
		if open := s.listGates("state=waiting,narrowed"); len(open) > 0 {
			t.Errorf("still open: %+v", open)
		}
		asked := s.listGates("state=changes_requested")
		if len(asked) != 1 || len(asked[0].Requests) != 1 || asked[0].Requests[0].Text != "one\ntwo" ||
			fmt.Sprint(asked[0].Decisions, asked[0].Options) != "[{changes}] [deny]" {
			t.Fatalf("with changes requested: %+v", asked)
		}

		pull.Push(files("fix", 1))
		pull.WaitNewGate(first)
		if next := s.listGates("state=waiting")[0]; !slices.EqualFunc(next.Requests, asked[0].Requests, func(a, b gate.Request) bool { return a.GateID == b.GateID }) || len(next.Decisions) > 0 {
			t.Errorf("the next gate is %+v", next)
		}
		pull.Approve(s.Maintainer)
		if ended := s.listGates("outcome=changes_requested"); len(ended) != 1 || ended[0].State != "ended" {
			t.Errorf("the first gate is %+v", ended)
		}
		events := readJSON[struct{ Events []gate.Event }](s, "/audit?type=changes_requested,merge_cancelled").Events
		if len(events) != 1 || events[0].Why != "one\ntwo" {
			t.Errorf("the events are %+v", events)
		}
		if f := readJSON[stats.Stats](s, "/stats").Figures; f.ChangesRequested != 1 || *f.ApprovalRate != 0.5 || *f.P90 != 60 || f.Reading.Approvals != 0 {
			t.Errorf("the figures are %+v", f)
		}
		_, metrics := s.Get("/metrics")
		says(t, metrics, `humangate_gates_total{outcome="changes_requested"} 1`, "humangate_time_to_decision_seconds_count 2")
	})
}

func TestWhoeverAskedForChangesIsMentionedOnceAfterThePush(t *testing.T) {
	onBoth(t, policyFile("approvers: [maintainer, admin]"), func(t *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		pull.WaitState("waiting")
		pull.Accepted(s.Maintainer, "/changes add a test")
		s.WaitSweep()
		pull.Push(files("fix", 1))
		s.WaitSweep()
		var mentioned []string
		for _, c := range s.Repo.Comments(pull.Number) {
			if who, _, _ := strings.Cut(c.Body, ":"); strings.HasPrefix(who, "@") {
				mentioned = append(mentioned, who)
			}
		}
		if !slices.Equal(mentioned, []string{"@maintainer", "@admin"}) {
			t.Errorf("the comments mention %q", mentioned)
		}
	}, notifyAfterAMinute)
}
