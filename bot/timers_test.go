package bot_test

import (
	"fmt"
	"testing"
	"time"

	"humangate/gate"
)

// shortenTimer sets a policy key so that the timer which started a week before
// the card's expiry runs out in a few seconds. Deliveries are lost from then on,
// until deliver is called.
func shortenTimer(s *story, pull *pull, shown card, key string) (due time.Time, deliver func()) {
	s.t.Helper()
	const week = 7 * 24 * time.Hour
	running := time.Since(shown.ExpiresAt().Add(-week))
	s.SetPolicy(fmt.Sprintf("%s: %ds", key, int(running.Seconds())+6))
	soon := pull.WaitCard("that expires sooner", func(c card) bool { return c.ExpiresAt().Before(shown.ExpiresAt()) })
	return soon.ExpiresAt(), s.LoseDeliveries()
}

// waitExpiry fails the test if the gate expires early, or more than a minute late.
func waitExpiry(t *testing.T, pull *pull, due time.Time, words string) card {
	t.Helper()
	expired := pull.WaitWords("expired", words)
	if late := time.Since(due); late < 0 || late > time.Minute {
		t.Errorf("it expired %s after it was due", late)
	}
	says(t, pull.WaitSignal(gate.Failure).Description, words)
	return expired
}

func TestSilenceIsADenial(t *testing.T) {
	betweenSweeps(t, nil, func(t *testing.T, s *story) {
		// A draft is gated, but its time starts when it is ready.
		s.Repo.Push(s.Agent, "topic", s.Repo.Commit(s.Repo.Tip("main"), files("src", 10)))
		pull := &pull{Number: s.Repo.Open(s.Agent, "topic", "main", true), Branch: "topic", Author: s.Agent, story: s}
		pull.WaitSignal(gate.Failure)
		draft := pull.WaitWords("waiting", "a draft, so its time hasn't started")
		if !draft.ExpiresAt().IsZero() {
			t.Fatalf("a draft expires at %s", draft.ExpiresAt())
		}
		s.Repo.Ready(s.Agent, pull.Number)
		ready := pull.WaitCard("with an expiry", func(c card) bool { return c.Digest == draft.Digest && !c.ExpiresAt().IsZero() })

		due, deliver := shortenTimer(s, pull, ready, "timeout")
		expired := waitExpiry(t, pull, due, "nobody answered in time")

		// A longer timeout revives nothing. The author can ask again.
		deliver()
		s.SetPolicy("timeout: 0")
		says(t, pull.Refused(s.Maintainer, "/approve "+expired.Digest), "has expired", "`/gate`")
		pull.Accepted(s.Agent, "/gate")
		if fresh := pull.WaitNewGate(expired); !fresh.ExpiresAt().IsZero() {
			t.Errorf("with no timeout, the gate expires at %s", fresh.ExpiresAt())
		}
	})
}

func TestAnApprovalTakesTimeToReadAndEndsEvenAcrossARestart(t *testing.T) {
	betweenSweeps(t, policyFile("min_review: 1h"), func(t *testing.T, s *story) {
		pull := s.Open(files("src", 10))
		approve := "/approve " + pull.WaitState("waiting").Digest
		says(t, pull.Refused(s.Maintainer, approve), "too soon", "`min_review`", "1h")
		s.SetPolicy("min_review: 1s")
		time.Sleep(time.Second)
		pull.Accepted(s.Maintainer, approve)
		pull.WaitSignal(gate.Success)

		due, _ := shortenTimer(s, pull, pull.WaitState("approved"), "approval_ttl")
		s.Kill()
		s.Start()
		waitExpiry(t, pull, due, "the approval was not used in time")
		if pull.Merges() {
			t.Fatal("it was merged on an expired approval")
		}
	})
}
