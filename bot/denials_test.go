package bot_test

import (
	"testing"
	"time"

	"humangate/gate"
)

func TestADenialCannotBeEscaped(t *testing.T) {
	betweenSweeps(t, nil, func(t *testing.T, s *story) {
		change := files("src", 2)
		pull := s.Open(change)
		pull.WaitSignal(gate.Success)

		// Even a small change can be denied, by an approver alone.
		says(t, pull.Refused(s.Writer, "/deny"), "not an approver")
		pull.Accepted(s.Maintainer, "/deny ask @admin first")
		says(t, pull.WaitSignal(gate.Failure).Description, "Denied by "+s.Maintainer.Login)
		denied := pull.WaitWords("denied", "`ask @admin first`")
		says(t, pull.Refused(s.Second, "/approve "+denied.Digest), "was denied")
		says(t, pull.Refused(s.Agent, "/gate"), "only when the pull request is clear or expired")

		// Not by shrinking, nor by closing and reopening.
		pull.Push(map[string]string{"src/file-02.txt": ""})
		shrunk := pull.WaitWords("waiting", "denied this pull request")
		s.Repo.Close(s.Agent, pull.Number)
		pull.WaitState("closed")
		says(t, pull.Refused(s.Maintainer, "/approve "+shrunk.Digest), "is closed")
		s.Repo.Reopen(s.Agent, pull.Number)
		pull.WaitNewGate(shrunk)
		pull.NeverGreen()

		// Nor by opening the first change again. An approver can still say yes, and take it back.
		again := s.Open(change)
		again.WaitWords("waiting", "denied the same change in another pull request")
		approved := again.Approve(s.Second)
		again.WaitSignal(gate.Success)
		again.Accepted(s.Maintainer, "/deny")
		again.WaitSignal(gate.Failure)
		if again.Merges() {
			t.Fatal("a denied pull request was merged")
		}

		// An approver's /gate asks afresh, and the spent digest stays spent.
		again.Accepted(s.Maintainer, "/gate")
		again.WaitNewGate(approved)
		says(t, again.Refused(s.Second, "/approve "+approved.Digest), "not the open gate's")
	})
}

func TestClosingFirstDoesNotDodgeADenial(t *testing.T) {
	betweenSweeps(t, nil, func(_ *testing.T, s *story) {
		pull := s.Open(files("src", 2))
		pull.WaitSignal(gate.Success)
		s.Repo.Close(s.Agent, pull.Number)
		pull.WaitSignal(gate.Pending)
		pull.Accepted(s.Maintainer, "/deny")
		s.Open(files("src", 2)).WaitWords("waiting", "denied the same change")
		s.Repo.Reopen(s.Agent, pull.Number)
		pull.WaitWords("waiting", "denied this pull request")
	})
}

func TestAVoteDoesNotBuryADenialWhoseDeliveryWasLost(t *testing.T) {
	betweenSweeps(t, policyFile("approvals: 2"), func(_ *testing.T, s *story) {
		pull := s.Open(files("src", 10))
		shown := pull.WaitState("waiting")
		deliver := s.LoseDeliveries()
		pull.Say(s.Second, "/deny not like this")
		deliver()
		time.Sleep(time.Second) // the forge keeps whole seconds
		pull.Accepted(s.Maintainer, "/approve "+shown.Digest)
		s.Kill()
		s.Settings.Sweep = time.Second
		s.Start()
		pull.WaitWords("denied", "not like this")
	})
}
