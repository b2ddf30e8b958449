package stories

import (
	"net/http"
	"testing"
	"time"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

const dealtWith = "tampering that has been dealt with"

// behindItsBack acts while the bot is down, so that only the sweep at its start
// can find out. It returns the delivery that holds text.
func behindItsBack(s *rig.Story, relay *rig.Relay, text string, act func()) rig.Delivery {
	s.Bot.Stop()
	act()
	missed := relay.Wait(text)
	s.Bot.Start()
	return missed
}

func deliverLate(t *testing.T, s *rig.Story, d rig.Delivery) {
	t.Helper()
	if code := s.Bot.Deliver("/hooks/"+s.Host.Name(), d); code != http.StatusAccepted {
		t.Fatalf("the late delivery got %d", code)
	}
}

// nextSecond returns once the forge, which keeps whole seconds, has another time.
func nextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }

func TestALateDeliveryOfAForgeryThatTheSweepFoundEndsNoOtherGate(t *testing.T) {
	t.Parallel()
	rig.OnBoth(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)
		relay := s.Relay()
		pull := s.Open(rig.Files("src", 12))
		card := pull.WaitState("waiting")
		s.WaitSwept()
		pull.Rejudge()
		forge := func() { s.Repo.PostStatus(t, s.Writer, pull.Head(), "humangate", gate.Success) }

		late := behindItsBack(s, relay, `"success"`, forge)
		pull.WaitNewGate(card)
		card = pull.Approve(s.Maintainer)
		deliverLate(t, s, late)
		s.Bot.WaitLog(dealtWith)
		pull.Keeps(card)
		pull.WaitSignal(gate.Success)

		forge()
		pull.WaitNewGate(card)
		pull.WaitSignal(gate.Failure)
	})
}

func TestLateDeliveriesOfEditsThatTheSweepFoundEndNoOtherGate(t *testing.T) {
	t.Parallel()
	rig.OnStandIn(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)
		relay := s.Relay()
		pull := s.Open(rig.Files("src", 12))
		card := pull.WaitState("waiting")
		s.WaitSwept()
		pull.Rejudge()

		late := behindItsBack(s, relay, "Second edit", func() {
			s.Repo.EditComment(t, s.Writer, card.ID, "First edit")
			relay.Wait("First edit")
			nextSecond()
			s.Repo.EditComment(t, s.Writer, card.ID, "Second edit")
		})
		says(t, pull.WaitNewGate(card).Body, "someone edited the card")
		card = pull.Approve(s.Maintainer)
		deliverLate(t, s, relay.Wait("First edit"))
		deliverLate(t, s, late)
		pull.Keeps(card)
		s.Bot.WaitLog(`by=` + s.Writer.Login + ` what="edited the card"`)
	})
}

func TestALateDeliveryOfACloseThatTheSweepFoundEndsNoOtherGate(t *testing.T) {
	t.Parallel()
	rig.OnStandIn(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)
		relay := s.Relay()
		pull := s.Open(rig.Files("src", 12))
		card := pull.WaitState("waiting")

		late := behindItsBack(s, relay, `"closed"`, func() { s.Repo.Close(t, s.Agent, pull.Number) })
		pull.WaitState("closed")
		s.Repo.Reopen(t, s.Agent, pull.Number)
		pull.WaitNewGate(card)
		card = pull.Approve(s.Maintainer)
		deliverLate(t, s, late)
		pull.Keeps(card)
	})
}

func TestAnEditThatTheSweepFoundDoesNotExcuseItsRepeat(t *testing.T) {
	t.Parallel()
	s := rig.NewStandIn(t, nil)
	relay := s.Relay()
	pull := s.Add(rig.Files("src", 12))
	card := pull.WaitState("waiting")
	s.WaitSwept()
	pull.Rejudge()
	edit := func() { s.Repo.EditComment(t, s.Writer, card.ID, "Nothing to see") }
	behindItsBack(s.Story, relay, "Nothing to see", edit)
	card = pull.WaitNewGate(card)

	// The approval overwrites the second edit before the bot hears of that.
	nextSecond()
	stop := s.Hub.HoldDeliveries(nil)
	edit()
	stop()
	pull.Accepted(s.Maintainer, "/approve "+card.Digest)
	pull.WaitState("approved")
	s.Hub.ReleaseDeliveries()
	says(t, pull.WaitNewGate(card).Body, "`"+s.Writer.Login+"` edited the card")
	pull.WaitSignal(gate.Failure)
}

func TestAForgeryThatTheSweepFindsEndsTheGateOfEachTwinOnce(t *testing.T) {
	t.Parallel()
	s := rig.NewStandIn(t, nil, "HUMANGATE_WORKERS=1")
	relay := s.Relay()
	first := s.Add(rig.Files("src", 12))
	first.WaitState("waiting")
	twin := openTwin(t, s.Story, first)
	firstCard, twinCard := first.WaitState("waiting"), twin.WaitState("waiting")
	s.WaitSwept()
	twin.Rejudge()

	late := behindItsBack(s.Story, relay, `"success"`, func() { s.Repo.PostStatus(t, s.Writer, first.Head(), "humangate", gate.Success) })
	firstCard, twinCard = first.WaitNewGate(firstCard), twin.WaitNewGate(twinCard)
	deliverLate(t, s.Story, late)
	s.Bot.WaitLog(dealtWith)
	first.Keeps(firstCard)
	twin.Keeps(twinCard)
}
