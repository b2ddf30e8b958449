package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func BenchmarkSweep(b *testing.B) {
	inTurn(b, func(b *trial) {
		s := newScene(b)
		masses := s.push(99, mass)
		pulls := s.fill(slices.Concat(masses, s.push(100, small)))

		s.bot.Stop()
		s.host.ResetRequests()
		began := time.Now()
		s.start() // a start sweeps
		s.sweepBegins()
		lasted := s.idle().Sub(began)
		first := s.paid()

		s.sweepOften(lasted)
		used := s.sweepOnNewToken()
		all, writes := s.calls()
		b.atMost("an idle sweep of 200 on a new token: paid calls", s.paid(), 30)
		b.also("  calls, paid or not", all)
		b.also("  GraphQL's points", float64(lo.SumBy(s.host.Requests(), func(r forgetest.GitHubRequest) int { return r.Points })))
		b.atMost("  writes", writes, 0)
		b.also("  CPU, with git's (ms)", used.bot+used.git)
		b.also("  paid calls of the sweep at a start", first)

		s.sweepFindsTampering(masses[10], masses[90])
		s.settle(pulls)
	})
}

// sweepOften restarts the bot with a timer that leaves a clear rest between sweeps which last so long.
func (s *scene) sweepOften(lasts time.Duration) {
	s.bot.Restart(fmt.Sprint("HUMANGATE_SWEEP=", (lasts + 3*time.Second).Round(time.Millisecond)))
	s.idle()
}

// sweepBegins waits for an API call. Requests to git alone also come from other timers.
func (s *scene) sweepBegins() {
	rig.Until(s, "a sweep", func() bool {
		return slices.ContainsFunc(s.host.Requests(), func(r forgetest.GitHubRequest) bool { return !r.Git })
	})
}

// sweepOnNewToken measures one sweep of a bot that is at rest, and leaves only its requests on record.
// It lets one pass first, in which the bot may still learn something.
func (s *scene) sweepOnNewToken() cpu {
	s.host.ResetRequests()
	s.sweepBegins()
	s.idle()

	s.repo.ExpireTokens()
	s.host.ResetRequests()
	s.repo.ResetRequests()
	before := s.cpu()
	s.sweepBegins()
	s.idle()
	if !slices.ContainsFunc(s.host.Requests(), func(r forgetest.GitHubRequest) bool { return strings.HasSuffix(r.Route, "/access_tokens") }) {
		s.Error("the sweep didn't run on a new token")
	}
	return s.cpuSince(before, 1)
}

// paid counts the requests that GitHub would charge to a quota.
func (s *scene) paid() float64 {
	return float64(lo.CountBy(s.host.Requests(), forgetest.GitHubRequest.Paid))
}

// sweepFindsTampering forges one status and edits one card, with no delivery, and waits until both are put right.
func (s *scene) sweepFindsTampering(forged, edited *pull) {
	const lie = "Nothing to see here."
	defer s.repo.DropDeliveries(nil)()
	s.repo.PostStatus(s, s.Agent, forged.head, "humangate", gate.Success)
	s.mu.Lock()
	delete(s.statuses, forged.head) // that green was not the bot's
	s.mu.Unlock()
	card := s.repo.Comments(s, edited.number)[0]
	s.repo.EditComment(s, s.Admin, card.ID, lie+"\n"+card.Body)
	rig.Until(s, "the sweep to find a forged status and an edited card", func() bool {
		return s.status(forged).Signal == gate.Failure && !strings.HasPrefix(s.repo.Comments(s, edited.number)[0].Body, lie)
	})
}

// BenchmarkRepositories measures what a repository costs while nothing happens in it.
func BenchmarkRepositories(b *testing.B) {
	inTurn(b, func(b *trial) {
		const repositories = 200
		s := newScene(b)
		s.bot.Restart()
		s.idle()
		memory, stored := s.bot.Memory(), s.stored()
		s.bot.Stop()
		for range repositories {
			s.repo.NewSibling(b, map[string]string{"README.md": "A repository.\n"})
		}
		began := time.Now()
		s.start()
		rig.Until(b, "all first sweeps", func() bool { return strings.Count(s.bot.Log(), "first sweep") > repositories })
		lasted := s.idle().Sub(began)

		s.sweepOften(lasted)
		used := s.sweepOnNewToken()
		b.also("each of 200 idle repositories: CPU of a sweep, with git's (ms)", (used.bot+used.git)/repositories)
		b.also("  paid calls on a new token", s.paid()/repositories)
		b.also("  stored (KB)", (s.stored()-stored)/repositories)
		b.also("  memory (KiB)", (s.bot.Memory().Now-memory.Now)*1024/repositories)
	})
}
