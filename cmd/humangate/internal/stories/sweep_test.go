package stories

import (
	"net/http"
	"testing"
	"time"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestTheSweepRepairsLostDeliveriesAndThenWritesNothing(t *testing.T) {
	t.Parallel()
	rig.OnStandIn(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)
		relay := s.Relay()
		grown, closed, denied := s.Open(rig.Files("a", 1)), s.Open(rig.Files("b", 1)), s.Open(rig.Files("c", 1))
		forged, edited := s.Open(rig.Files("d", 12)), s.Open(rig.Files("e", 12))
		forgedCard, editedCard, once := forged.WaitState("waiting"), edited.WaitState("waiting"), grown.Head()
		for _, pull := range []*rig.Pull{grown, closed, denied} {
			pull.WaitSignal(gate.Success)
		}

		relay.To()
		unheard := s.Open(rig.Files("f", 12))
		grown.Push(rig.Files("g", 12))
		s.Repo.Close(t, s.Agent, closed.Number)
		s.Repo.PostStatus(t, s.Writer, forged.Head(), "humangate", gate.Success)
		s.Repo.EditComment(t, s.Writer, editedCard.ID, "Nothing to see.")
		deny := denied.Say(s.Maintainer, "/deny")
		s.Bot.Restart("HUMANGATE_SWEEP=2s")

		unheardCard := unheard.WaitState("waiting")
		approve := unheard.Say(s.Maintainer, "/approve "+unheardCard.Digest)
		grown.WaitState("waiting")
		grown.WaitSignalOn(once, gate.Pending)
		closed.WaitSignal(gate.Pending)
		says(t, forged.WaitNewGate(forgedCard).Body, "`"+s.Writer.Login+"` posted a status")
		forged.WaitSignal(gate.Failure)
		says(t, edited.WaitNewGate(editedCard).Body, "someone edited the card")
		if accepted, reply := denied.WaitAnswer(deny); !accepted {
			t.Errorf("a lost /deny was refused: %s", reply)
		}
		denied.WaitSignal(gate.Failure)
		_, reply := unheard.WaitAnswer(approve)
		says(t, reply, "post it again")

		// A fresh process counts from zero. It takes several sweeps to make that many reads.
		hub, onGitHub := s.Repo.(*forgetest.GitHubRepo)
		if s.Bot.Restart(); onGitHub {
			hub.ResetRequests()
		}
		s.Bot.WaitMetric(40, "forge_calls_total", `method="GET"`)
		posts := s.Bot.Metric("forge_calls_total", `method="POST"`)
		if onGitHub { // there a query is a POST too, and so is getting a token
			posts = float64(lo.CountBy(hub.Requests(), func(r forgetest.GitHubRequest) bool {
				return r.Method == http.MethodPost && r.Paid() && r.Route != forgetest.GitHubGraphQL
			}))
		}
		if writes := posts + s.Bot.Metric("forge_calls_total", `method="PATCH"`) + s.Bot.Metric("forge_calls_total", `method="DELETE"`); writes != 0 {
			t.Errorf("sweeps over what is right made %v writes", writes)
		}
		unheard.NeverGreen()
		if replies := unheard.Replies(); len(replies) != 1 {
			t.Errorf("the lost /approve has the replies %+v", replies)
		}
	})
}

// Its last reply said that the quota is used up, and only another can say otherwise.
func TestTheSweepResumesAfterTheQuotaWasUsedUp(t *testing.T) {
	t.Parallel()
	host := rig.StartGitHub(t, forgetest.GitHubOptions{Token: true})
	s := rig.AsStandIn(rig.NewStory(t, host, nil, "HUMANGATE_SWEEP=500ms"))
	s.Advance("main", rig.Files("hello", 1))
	s.WaitCalls(1, rig.On(rig.ListGroups))
	s.Hub.DropDeliveries(nil)
	rig.Until(t, "a sweep to meet the limit", func() bool {
		s.Hub.TripLimit(forgetest.GitHubLimit{For: time.Second})
		return s.Calls(func(r forgetest.GitHubRequest) bool { return r.Status == http.StatusForbidden }) > 0
	})
	s.Add(rig.Files("src", 12)).WaitState("waiting")
}
