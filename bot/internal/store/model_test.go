package store

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// The model is two maps, written from the comments on Store.
func TestRandomWorkOnAQueueMatchesAModel(t *testing.T) {
	onBoth(t, func(t *testing.T, s *subject) {
		random := rand.New(rand.NewPCG(1, 2))
		ids := strings.Fields("a/1 a/2 a/3 ab/1 b/1 b/2 c")
		due, held := map[string]int{}, map[string]*Job{}
		schedule := func(id string, second int) {
			if old, ok := due[id]; !ok || second < old {
				due[id] = second
			}
		}
		for range 600 {
			id, second := ids[random.IntN(len(ids))], random.IntN(6)
			switch job, verb := held[id], random.IntN(6); {
			case verb == 0, verb == 1:
				s.do(func(tx *Tx) { tx.Schedule("q", id, at(second)) })
				schedule(id, second)
			case job == nil:
				want, skip := "", id[:min(2, len(id))]
				for _, other := range slices.Sorted(maps.Keys(due)) {
					if due[other] <= second && held[other] == nil && !strings.HasPrefix(other, skip) && (want == "" || due[other] < due[want]) {
						want = other
					}
				}
				if job := s.claims(at(second), want, skip); job != nil {
					if !job.Due.Equal(at(due[want])) {
						t.Fatalf("%s was due at %s, want second %d", want, job.Due, due[want])
					}
					held[want] = job
					delete(due, want)
				}
			case verb == 2:
				job.Unlock()
				schedule(id, int(job.Due.Sub(t0).Seconds()))
				delete(held, id)
			default:
				s.do(func(tx *Tx) { tx.Finish(job) })
				delete(held, id)
			}
		}
	})
}
