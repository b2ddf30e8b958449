package stories

import (
	"fmt"
	"testing"
	"time"

	"humangate/cmd/humangate/internal/rig"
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

// shortenTimeout sets the timeout so that the timer which started a week before
// card.ExpiresAt runs out in a few seconds, and then cuts off the webhooks.
// However slow the machine, the story has thus seen the state before it.
func shortenTimeout(t *testing.T, s *rig.Story, pull *rig.Pull, card rig.Card) time.Time {
	t.Helper()
	const week = 7 * 24 * time.Hour
	running := time.Since(card.ExpiresAt.Add(-week))
	s.SetPolicy(fmt.Sprintf("timeout: %ds", int(running.Seconds())+6))
	soon := pull.WaitCard("that expires sooner", func(c rig.Card) bool { return c.ExpiresAt.Before(card.ExpiresAt) })
	s.Repo.Hook(t, "", false)
	return soon.ExpiresAt
}

func TestATimeoutThatFellDueWhileTheBotWasDownFiresAndSetsNoHold(t *testing.T) {
	t.Parallel()
	s := rig.NewStory(t, rig.GitHub(t), nil, rig.StartRedis(t).Env())
	pull := s.Open(rig.Files("src", 10))
	due := shortenTimeout(t, s, pull, pull.WaitState("waiting"))
	s.Bot.Stop()
	waitUntil(t, due.Add(time.Second))
	s.Bot.Start()
	pull.WaitWords("expired", "nobody answered in time")
	says(t, pull.WaitSignal(gate.Failure).Description, "nobody answered in time")

	s.Repo.Hook(t, s.Bot.HookURL(s.Host), false)
	pull.Push(map[string]string{"src/file-10.txt": ""})
	pull.WaitWords("clear", "No approval is needed any more")
}
