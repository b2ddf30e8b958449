package stories

import (
	"fmt"
	"testing"
	"time"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

// waitUntil is for a story in which the clock itself is the condition.
func waitUntil(t *testing.T, when time.Time) {
	t.Helper()
	rig.Eventually(t, func() error {
		if time.Now().Before(when) {
			return fmt.Errorf("it is not yet %s", when)
		}
		return nil
	})
}

// shortenTimer sets a policy key so that the timer which started a week before
// card.ExpiresAt runs out in a few seconds, and then cuts off the webhooks.
// However slow the machine, the story has thus seen the state before it.
func shortenTimer(t *testing.T, s *rig.Story, pull *rig.Pull, card rig.Card, key string) time.Time {
	t.Helper()
	const week = 7 * 24 * time.Hour
	running := time.Since(card.ExpiresAt.Add(-week))
	s.SetPolicy(fmt.Sprintf("%s: %ds", key, int(running.Seconds())+6))
	soon := pull.WaitCard("that expires sooner", func(c rig.Card) bool { return c.ExpiresAt.Before(card.ExpiresAt) })
	s.Repo.Hook(t, "", false)
	return soon.ExpiresAt
}

func waitExpiry(t *testing.T, pull *rig.Pull, due time.Time, words string) rig.Card {
	t.Helper()
	card := pull.WaitWords("expired", words)
	if time.Now().Before(due) {
		t.Errorf("it expired before %s", due)
	}
	says(t, pull.WaitSignal(gate.Failure).Description, words)
	return card
}

func TestSilenceIsADenial(t *testing.T) {
	t.Parallel()
	rig.OnStandIn(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)

		// A draft is gated, but its time starts when it is ready.
		pull := s.OpenDraft(rig.Files("src", 10))
		pull.WaitSignal(gate.Failure)
		draft := pull.WaitWords("waiting", "a draft, so its time hasn't started")
		if !draft.ExpiresAt.IsZero() {
			t.Fatalf("a draft expires at %s", draft.ExpiresAt)
		}
		s.Repo.Ready(t, s.Agent, pull.Number)
		ready := pull.WaitCard("with an expiry", func(c rig.Card) bool { return c.Digest == draft.Digest && !c.ExpiresAt.IsZero() })

		expired := waitExpiry(t, pull, shortenTimer(t, s, pull, ready, "timeout"), "nobody answered in time")

		// A longer timeout revives nothing. The author can ask again.
		s.Repo.Hook(t, s.Bot.HookURL(host), false)
		s.SetPolicy("timeout: 0")
		says(t, pull.Refused(s.Maintainer, "/approve "+expired.Digest), "has expired", "`/gate`")
		pull.Accepted(s.Agent, "/gate")
		if fresh := pull.WaitNewGate(expired); !fresh.ExpiresAt.IsZero() {
			t.Errorf("with no timeout, the gate expires at %s", fresh.ExpiresAt)
		}
	})
}

func TestAnApprovalTakesTimeToReadAndEndsEvenAcrossARestart(t *testing.T) {
	t.Parallel()
	rig.OnStandIn(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, rig.PolicyFile("min_review: 1h"))
		pull := s.Open(rig.Files("src", 10))
		approve := "/approve " + pull.WaitState("waiting").Digest
		seen := time.Now()
		says(t, pull.Refused(s.Maintainer, approve), "too soon", "`min_review`", "1h")
		s.SetPolicy("min_review: 1s")
		waitUntil(t, seen.Add(time.Second))
		pull.Accepted(s.Maintainer, approve)
		pull.WaitSignal(gate.Success)

		due := shortenTimer(t, s, pull, pull.WaitState("approved"), "approval_ttl")
		s.Bot.Kill()
		s.Bot.Start()
		waitExpiry(t, pull, due, "the approval was not used in time")
		if pull.Merge(s.Agent) {
			t.Fatal("it was merged on an expired approval")
		}
	})
}

func TestATimeoutThatFellDueWhileTheBotWasDownFiresAndSetsNoHold(t *testing.T) {
	t.Parallel()
	s := rig.NewStory(t, rig.GitHub(t), nil, rig.StartRedis(t).Env())
	pull := s.Open(rig.Files("src", 10))
	due := shortenTimer(t, s, pull, pull.WaitState("waiting"), "timeout")
	s.Bot.Stop()
	waitUntil(t, due.Add(time.Second))
	s.Bot.Start()
	waitExpiry(t, pull, due, "nobody answered in time")

	s.Repo.Hook(t, s.Bot.HookURL(s.Host), false)
	pull.Push(map[string]string{"src/file-10.txt": ""})
	pull.WaitWords("clear", "No approval is needed any more")
}
