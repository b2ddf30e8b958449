package bench

import (
	"net/http"
	"testing"
	"time"
)

func BenchmarkBurst(b *testing.B)         { inTurn(b, burst) }
func BenchmarkBurstWithKeys(b *testing.B) { withKeys(b, burst) }

func burst(b *trial) {
	const size = 1000
	git := newGitCounter(b)
	s := newScene(b, git.env())
	pulls := s.push(size, mass)
	stop := s.repo.HoldDeliveries(nil)
	s.open(pulls)
	stop()
	s.repo.ResetRequests()
	before := s.cpu()
	deliveries := s.release()
	carded := s.settle(pulls)
	used, peak := s.cpuSince(before, size), s.bot.Memory().Peak
	calls, _ := s.calls()

	began, accepted, ended := deliveries[0].SentAt, 0.0, time.Time{}
	var waits []float64
	for _, d := range deliveries {
		if waits = append(waits, ms(d.Latency)); d.Status == http.StatusAccepted {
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
	b.atLeast("1,000 gated at once: acknowledged", accepted, size)
	b.atMost("  99% of them within (ms)", percentile(waits, 99), 250)
	b.note("  statuses a second", size/ended.Sub(began).Seconds(), target{least: new(2.5), ofRatio: true})
	b.also("  one card on each after (s)", carded.Sub(began).Seconds())
	b.atMost("  peak memory (MiB)", peak, 45)
	b.atMost("CPU for one of the burst (ms)", used.bot+used.git, 8)
	b.also("  of which the bot's own", used.bot)
	b.also("  and its git processes'", used.git)
	b.also("  besides, Redis's", used.redis)
	b.also("  and the stand-in's", used.standIn)
	b.also("  API calls", calls/size)
	b.also("  requests to git", (float64(len(s.repo.Requests()))-calls)/size)

	more := s.push(100, mass)
	b.also("  git processes, in a burst of 100 more", git.count(func() { s.openAtOnce(more); s.settle(more) })/100)
}
