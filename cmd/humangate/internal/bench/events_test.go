package bench

import (
	"fmt"
	"slices"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

const samples = 21

// event makes one thing happen to a pull request, and names the delivery that tells of it.
type event func(*pull) (name, action string)

func (s *scene) opening(p *pull) (string, string) {
	s.open([]*pull{p})
	return "pull_request", "opened"
}

func (s *scene) approving(p *pull) (string, string) {
	s.approve(p)
	return "issue_comment", "created"
}

// oneAtATime returns the median of the round trips until the status, and the most API calls.
func (s *scene) oneAtATime(pulls []*pull, happen event) (trips, calls float64) {
	var allTrips, allCalls []float64
	for _, p := range pulls {
		s.repo.ResetRequests()
		name, action := happen(p)
		s.settle([]*pull{p})
		made, _ := s.calls()
		allTrips, allCalls = append(allTrips, float64(s.status(p).At.Sub(s.sent(name, action)))/float64(delay)), append(allCalls, made)
	}
	return median(allTrips), slices.Max(allCalls)
}

func BenchmarkOneEventAtATime(b *testing.B) {
	inTurn(b, func(b *trial) {
		s := newScene(b)
		masses := s.usualEvents()
		_, calls := s.oneAtATime(masses[:5], func(p *pull) (string, string) {
			s.repo.Comment(b, s.Writer, p.number, "Thanks, I will look tomorrow.")
			return "issue_comment", "created"
		})
		b.atMost("REST calls, a comment that is no command", calls, 0)
		idle := s.bot.Memory()
		b.atMost("memory, idle after the start (MiB)", s.started.Now, 28)
		b.atMost("  idle after these events (MiB)", idle.Now, 28)
		b.also("  of which mapped program files (MiB)", idle.Files)
	})
}

// usualEvents measures small and gated pull requests and approvals, and returns the gated ones.
func (s *scene) usualEvents() []*pull {
	smalls, masses := s.push(samples, small), s.push(samples, mass)
	measure := func(what string, pulls []*pull, happen event, mostTrips, mostCalls float64) {
		trips, calls := s.oneAtATime(pulls, happen)
		s.atMost("round trips, "+what, trips, mostTrips)
		s.atMost("  REST calls", calls, mostCalls)
	}
	measure("a small pull request", smalls, s.opening, 2.5, 2)
	measure("a gated one", masses, s.opening, 2.5, 3)
	measure("an approval", masses, s.approving, 2.4, 4)
	return masses
}

func BenchmarkRoutine(b *testing.B) {
	withKeys(b, func(b *trial) {
		s := newScene(b)
		s.usualEvents()
		action := rig.NewAction(b, s.host)
		s.repo.Import(b, s.Admin, forgetest.GitHubCommit{Branch: "main", Files: action.Workflow("v1")})
		s.settle(s.open(s.push(1, small)))

		measure := func(what string, version func(tag string) string) {
			var pulls []*pull
			for n := range samples / 2 {
				s.changes++
				p := &pull{branch: fmt.Sprint("change-", s.changes), want: gate.Success}
				p.head = s.repo.Import(b, s.Agent, forgetest.GitHubCommit{Branch: p.branch, Files: action.Workflow(version(fmt.Sprintf("v2.%d.0", n)))})[0]
				pulls = append(pulls, p)
			}
			s.repo.SettleDeliveries()
			s.quiet()
			trips, _ := s.oneAtATime(pulls, s.opening)
			b.also("round trips, "+what, trips)
		}
		measure("an action's version", func(tag string) string { return tag })
		measure("a pinned commit", func(tag string) string { return action.Release(tag) + " # " + tag })
	})
}
