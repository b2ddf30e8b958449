package stories

import (
	"fmt"
	"net/http"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestTamperingIsUndoneAndOpensANewGate(t *testing.T) {
	t.Parallel()
	rig.OnBoth(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)
		pull := s.Open(rig.Files("src", 12))
		card, by := pull.WaitState("waiting"), "`"+s.Writer.Login+"` "
		s.WaitSwept()

		// A look-alike is just someone's comment: the bot neither adopts nor edits it.
		lookAlike := pull.Say(s.Writer, card.Body)
		original := card.Body

		s.Repo.PostStatus(t, s.Writer, pull.Head(), "humangate", gate.Success)
		card = pull.WaitNewGate(card)
		says(t, card.Body, by+"posted a status")
		pull.WaitSignal(gate.Failure)
		s.Bot.WaitLog("by=" + s.Writer.Login)

		// An edit voids an approval too, which may rest on what the edit showed.
		card = pull.Approve(s.Maintainer)
		s.Repo.EditComment(t, s.Writer, card.ID, card.Body+"\nOnly a typo, really.")
		card = pull.WaitNewGate(card)
		says(t, card.Body, by+"edited the card")
		pull.WaitSignal(gate.Failure)

		s.Repo.DeleteComment(t, s.Writer, card.ID)
		card = pull.WaitNewGate(card)
		says(t, card.Body, by+"deleted the card")

		// A reply of the bot's, dressed up as a card, is removed.
		pull.Refused(s.Reader, "/deny")
		comments := s.Repo.Comments(t, pull.Number)
		s.Repo.EditComment(t, s.Writer, comments[len(comments)-1].ID, original)
		card = pull.WaitNewGate(card)
		says(t, card.Body, by+"made a comment of the bot's look like the card")

		// A denial stays a denial.
		pull.Accepted(s.Maintainer, "/deny")
		s.Repo.PostStatus(t, s.Writer, pull.Head(), "humangate", gate.Success)
		says(t, pull.WaitSignal(gate.Failure).Description, "Denied")

		// A green that is planted on a commit before it is a head doesn't wait there.
		planted := s.Work.Commit(t, rig.Files("more", 1))
		s.Work.PushTo(t, "origin", planted+":refs/heads/planted")
		s.Repo.PostStatus(t, s.Writer, planted, "humangate", gate.Success)
		pull.WaitSignalOn(planted, gate.Pending)

		for _, c := range s.Repo.Comments(t, pull.Number) {
			if c.ID == lookAlike && c.Edited {
				t.Errorf("the look-alike was edited: %s", c.Body)
			}
		}
	})
}

func TestOnlyTheFirstDeliveryOfANewCommentActs(t *testing.T) {
	t.Parallel()
	rig.OnStandIn(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)
		relay := s.Relay()
		pull := s.Open(rig.Files("src", 12))
		card := pull.WaitState("waiting")

		// A writer puts the command into a maintainer's mouth.
		s.Repo.EditComment(t, s.Writer, pull.Say(s.Maintainer, "I'll look tomorrow."), "/approve "+card.Digest)
		relay.Wait(`"/approve ` + card.Digest)
		pull.Refused(s.Reader, "/deny")
		pull.NeverGreen()

		// A past with much to replay: /gate, a forged status, and a close.
		pull.Accepted(s.Maintainer, "/gate")
		card = pull.WaitNewGate(card)
		s.Repo.PostStatus(t, s.Writer, pull.Head(), "humangate", gate.Success)
		card = pull.WaitNewGate(card)
		s.Repo.Close(t, s.Agent, pull.Number)
		pull.WaitState("closed")
		s.Repo.Reopen(t, s.Agent, pull.Number)
		pull.WaitNewGate(card)
		card = pull.Approve(s.Maintainer)

		// The signature doesn't cover a delivery's id, so each comes under a new one too.
		for i, d := range relay.Deliveries() {
			for range 2 {
				if code := s.Bot.Deliver("/hooks/"+host.Name(), d); code != http.StatusAccepted {
					t.Fatalf("a repeat got %d", code)
				}
				d.Header = d.Header.Clone()
				d.Header.Set("X-GitHub-Delivery", fmt.Sprint("replay-", i))
				d.Header.Set("X-Gitea-Delivery", fmt.Sprint("replay-", i))
			}
		}
		says(t, pull.Refused(s.Second, "/approve "+card.Digest), "already approved")
		replies := pull.Replies()
		if len(replies) != 3 {
			t.Fatalf("the edit and the two refusals don't have one reply each: %+v", replies)
		}
		says(t, replies[0].Text, "nothing was approved")
		pull.WaitSignal(gate.Success)
	})
}

func TestAPinnedCheckIgnoresAForgedStatusInAnyCase(t *testing.T) {
	t.Parallel()
	s := rig.NewStandIn(t, nil)
	s.Hub.ProtectPinned("main", "humangate")
	pull := s.Add(rig.Files("src", 12))
	card := pull.WaitState("waiting")

	stop := s.Hub.HoldDeliveries(nil)
	s.Hub.PostStatus(t, s.Agent, pull.Head(), "HumanGate", gate.Success)
	pull.Blocked()
	stop()
	s.Hub.ReleaseDeliveries()
	says(t, pull.WaitNewGate(card).Body, "posted a status")

	pull.Approve(s.Maintainer)
	if !pull.Merge(s.Agent) {
		t.Fatal("the App's own green doesn't pass the pinned check")
	}
}

func TestUnderAnotherAccountTheBotTrustsNothingThatItWroteBefore(t *testing.T) {
	t.Parallel()
	s := rig.NewStory(t, rig.Gitea(t), nil)
	pull := s.Open(rig.Files("src", 12))
	before := pull.Approve(s.Maintainer)
	s.Bot.Restart("HUMANGATE_GITEA_TOKEN=" + s.Second.Token)
	s.Cast.Bot = s.Second.Person
	pull.WaitSignal(gate.Failure)
	if card := pull.WaitNewGate(before); card.ID == before.ID {
		t.Errorf("the card is still comment %d", card.ID)
	}
}
