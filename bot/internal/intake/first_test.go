package intake

import (
	"testing"
	"time"

	"humangate/bot/internal/bottest"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/internal/forgetest/fakeforge"
)

func TestACommandThatTightensDoesNotWaitForASweep(t *testing.T) {
	for body, place := range map[string]int{"/deny": 0, "/gate": 0, "/approve": 2} {
		s := bottest.New(t, fakeforge.GitHub)
		s.Commit(func(tx *store.Tx) {
			for _, number := range []int{2, 3} {
				s.Known.ID().Pull(number).InspectNow(tx, time.Now().Add(-time.Minute))
			}
		})
		receive(t, s, forge.Event{Kind: forge.CommentCreated, Comment: forge.Comment{ID: 9, Author: s.Maintainer, Body: body}}, "1")
		if jobs := s.Due(0); len(jobs) != 3 || jobs[place].Number != 1 {
			t.Errorf("after %s on #1 the order is %v", body, jobs)
		}
	}
}
