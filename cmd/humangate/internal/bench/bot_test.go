package bench

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"humangate/forge/forgetest"
)

func BenchmarkOneEventAtATime(b *testing.B) {
	const samples = 21
	s := newScene(b)
	smalls, masses := s.push(samples, small), s.push(samples, mass)
	measure := func(what string, pulls []*pull, act func(*pull) (event, action string), mostTrips, mostCalls float64) {
		var trips, calls []float64
		for _, p := range pulls {
			s.repo.ResetRequests()
			event, action := act(p)
			s.settle([]*pull{p})
			all, _ := s.calls()
			trips, calls = append(trips, float64(s.status(p).At.Sub(s.sent(event, action)))/float64(delay)), append(calls, all)
		}
		if mostTrips > 0 {
			atMost("round trips, "+what, median(trips), mostTrips)
		}
		atMost("REST calls, "+what, slices.Max(calls), mostCalls)
	}
	open := func(p *pull) (string, string) { s.open([]*pull{p}); return "pull_request", "opened" }
	measure("a small pull request", smalls, open, 5.5, 2)
	measure("a gated one", masses, open, 6, 3)
	measure("a comment that is no command", masses[:5], func(p *pull) (string, string) {
		s.repo.Comment(b, s.Writer, p.number, "Thanks, I will look tomorrow.")
		return "issue_comment", "created"
	}, 0, 0)
	measure("an approval", masses, func(p *pull) (string, string) { s.approve(p); return "issue_comment", "created" }, 4, 6)
	idle := s.bot.Memory()
	atMost("memory, idle after the start (MiB)", s.started.Now, 30)
	atMost("  idle after these events (MiB)", idle.Now, 30)
	also("  of which mapped program files (MiB)", idle.Files)
}

func BenchmarkBurst(b *testing.B) {
	s := newScene(b)
	pulls := s.push(1000, mass)
	deliveries := s.openAtOnce(pulls)
	carded := s.settle(pulls)

	began, accepted, ended := deliveries[0].SentAt, 0.0, time.Time{}
	var waits []float64
	for _, d := range deliveries {
		if waits = append(waits, d.Latency.Seconds()*1000); d.Status == http.StatusAccepted {
			accepted++
		}
		if d.SentAt.Before(began) {
			began = d.SentAt
		}
	}
	for _, p := range pulls {
		if at := s.status(p).At; at.After(ended) {
			ended = at
		}
	}
	peak := s.bot.Memory().Peak
	atLeast("1,000 gated at once: acknowledged", accepted, 1000)
	atMost("  99% of them within (ms)", percentile(waits, 99), 250)
	atLeast("  statuses a second", 1000/ended.Sub(began).Seconds(), 50)
	also("  one card on each after (s)", carded.Sub(began).Seconds())
	atMost("  peak memory (MiB)", peak, 100)
}

func BenchmarkKill(b *testing.B) {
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
	atMost("kill -9 after 100 acknowledged: all right after (s)", s.settle(pulls).Sub(restarted).Seconds(), 30)
	also("  unfinished at the kill", float64(unfinished))
}

func BenchmarkFailingForge(b *testing.B) {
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
	atMost("a fifth of requests 502: 200 opened, all right after (s)", opening.Seconds(), 120)
	atMost("  then 50 approved, all right after (s)", approving.Seconds(), 120)
	also("  requests that got a 502 (%)", 100*float64(len(failed))/float64(len(s.repo.Requests())))
}

func BenchmarkSweep(b *testing.B) {
	s := newScene(b)
	pulls := slices.Concat(s.push(100, mass), s.push(100, small))
	s.openAtOnce(pulls)
	s.settle(pulls)
	s.bot.Stop()
	s.repo.ResetRequests()
	s.bot.Start() // a start sweeps
	if !forgetest.Poll(func() bool { all, _ := s.calls(); return all >= 3*200 }) {
		b.Fatal("the sweep didn't read each pull request with its status and comments")
	}
	s.settle(pulls)
	all, writes := s.calls()
	atMost("a sweep over 200 unchanged: writes", writes, 0)
	also("  reads", all-writes)
}

func BenchmarkLargeChange(b *testing.B) {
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
		also(fmt.Sprintf("a change of %d files: status and card after (s)", files), median(times))
		also("  peak memory (MiB)", peak)
	}
	atMost("ten times the files: times the time", seconds[1]/seconds[0], 12)
	atMost("  times the memory", memory[1]/memory[0], 12)
}
