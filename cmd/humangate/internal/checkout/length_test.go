package checkout_test

import (
	"testing"

	"humangate/gate"
)

func TestTheLengthOfAHistoryIsThatOfItsReplay(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.commit("a.txt", "two\n")
	r.commit("a.txt", "three\n")
	c, tip := r.open(), r.id("HEAD")
	for last, want := range map[int]int{1: 1, 500: 2} {
		length, err := c.HistoryLength(t.Context(), tip, last)
		check(t, err)
		commits, err := c.History(t.Context(), tip, last, gate.DefaultPolicy(), func() {})
		check(t, err)
		same(t, []int{length, len(commits)}, []int{want, want})
	}
}
