package stories

import (
	"errors"
	"slices"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestPullRequestsRacingForABudgetCannotOverdrawIt(t *testing.T) {
	t.Parallel()
	policy := func(host forgetest.Host) map[string]string {
		return rig.PolicyFile("agents:", "  - {login: "+host.Cast().Agent.Login+", budget: {files: 5, per: 24h}}")
	}
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		rig.OnStandIn(t, func(t *testing.T, host forgetest.Host) { raceForBudget(t, rig.NewStory(t, host, policy(host))) })
	})
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		raceForBudget(t, rig.NewStory(t, rig.GitHub(t), policy(rig.GitHub(t)), rig.StartRedis(t).Env()))
	})
}

func raceForBudget(t *testing.T, s *rig.Story) {
	// What is merged stays spent.
	merged := s.Open(rig.Files("merged", 2))
	merged.WaitSignal(gate.Success)
	if !merged.Merge(s.Agent) {
		t.Fatal("a clear pull request was not merged")
	}

	// The bot finds three at once, each of which would fit alone.
	s.Bot.Stop()
	pulls := []*rig.Pull{s.Open(rig.Files("a", 3)), s.Open(rig.Files("b", 3)), s.Open(rig.Files("c", 3))}
	s.Bot.Start()
	var winner *rig.Pull
	pulls = slices.DeleteFunc(pulls, func(p *rig.Pull) bool {
		rig.Eventually(t, func() error {
			if p.Status().Signal == "" {
				return errors.New("a pull request has no status")
			}
			return nil
		})
		if p.Status().Signal == gate.Success {
			winner = p
		}
		return winner == p
	})
	if len(pulls) != 2 {
		t.Fatalf("%d of three are clear, want 1", 3-len(pulls))
	}
	for _, loser := range pulls {
		loser.WaitWords("waiting", "3 files would overdraw the lease", "5 of 5 files in 24h used")
		loser.NeverGreen()
	}

	// What a person approves costs nothing, and closing gives the files back.
	pulls[0].Approve(s.Maintainer)
	s.Repo.Close(t, s.Agent, winner.Number)
	pulls[1].WaitState("clear")
}
