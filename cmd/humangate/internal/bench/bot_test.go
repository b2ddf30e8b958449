package bench

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"humangate/forge/forgetest"
)

func BenchmarkKill(b *testing.B) { inTurn(b, kill) }

func kill(b *trial) {
	s := newScene(b)
	pulls := s.push(100, mass)
	for _, d := range s.openAtOnce(pulls) {
		if d.Status != http.StatusAccepted {
			b.Fatalf("a delivery got %d, %v", d.Status, d.Err)
		}
	}
	s.bot.Kill()
	unfinished := len(slices.DeleteFunc(slices.Clone(pulls), s.right))
	restarted := time.Now()
	s.bot.Start()
	b.atMost("kill -9 after 100 acknowledged: all right after (s)", s.settle(pulls).Sub(restarted).Seconds(), 30)
	b.also("  unfinished at the kill", float64(unfinished))
}

func BenchmarkFailingForge(b *testing.B) { inTurn(b, failingForge) }

func failingForge(b *trial) {
	s := newScene(b)
	masses := s.push(100, mass)
	pulls := slices.Concat(masses, s.push(100, small))
	s.repo.ResetRequests()
	// One in ten fails before it takes effect, and a ninth of the rest after: a fifth in all.
	s.repo.Inject(forgetest.GitHubFault{Status: http.StatusBadGateway, Fraction: 1.0 / 10, Seed: 1})
	s.repo.Inject(forgetest.GitHubFault{Status: http.StatusBadGateway, Fraction: 1.0 / 9, Seed: 2, After: true})
	s.openAtOnce(pulls)
	opening := s.settle(pulls).Sub(s.sent("pull_request", "opened"))
	for _, p := range masses[:50] {
		s.approve(p)
	}
	approving := s.settle(pulls).Sub(s.sent("issue_comment", "created"))
	failed := slices.DeleteFunc(s.repo.Requests(), func(r forgetest.GitHubRequest) bool { return r.Status != http.StatusBadGateway })
	b.atMost("a fifth of requests 502: 200 opened, all right after (s)", opening.Seconds(), 120)
	b.atMost("  then 50 approved, all right after (s)", approving.Seconds(), 120)
	b.also("  requests that got a 502 (%)", 100*float64(len(failed))/float64(len(s.repo.Requests())))
}

func BenchmarkLargeChange(b *testing.B) { inTurn(b, largeChange) }

func largeChange(b *trial) {
	var seconds, memory []float64
	for _, files := range []int{500, 5000} {
		s := newScene(b)
		var times []float64
		for _, p := range s.push(5, files) {
			done := s.settle(s.open([]*pull{p}))
			times = append(times, done.Sub(s.sent("pull_request", "opened")).Seconds())
		}
		peak := s.bot.Memory().Peak
		s.bot.Stop()
		seconds, memory = append(seconds, median(times)), append(memory, peak)
		b.also(fmt.Sprintf("a change of %d files: status and card after (s)", files), median(times))
		b.also("  peak memory (MiB)", peak)
	}
	b.atMost("ten times the files: times the time", seconds[1]/seconds[0], 12)
	b.atMost("  times the memory", memory[1]/memory[0], 12)
}
