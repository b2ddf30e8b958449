package reconcile

import (
	"testing"
	"time"

	"humangate/bot/internal/bottest"
	"humangate/bot/internal/store"
	"humangate/gate"
)

func TestAReviewThatAnEarlierReleaseDealtWithIsNotTakenForLost(t *testing.T) {
	for _, body := range []string{"/gate", "/approve 000000000000"} {
		inScene(t, func(t *testing.T, s *scene) {
			s.reconciler.gatherer.inspector.forge = s.Forge // which reads reviews too
			events := func() int {
				s.look(t, gate.Failure)
				history, err := s.id.History().Range(t.Context(), s.Store, store.Span{})
				bottest.Must(t, err)
				return len(history)
			}
			events()
			s.Repo.Review(s.Maintainer, s.id.Number, body, false)
			command, _ := gate.ParseCommand(body)
			s.Commit(func(tx *store.Tx) { // with no word of it under Heard
				s.id.PostInput(tx, gate.Input{ID: "body/abc", At: time.Now(), By: s.Maintainer, Via: gate.ViaReview, Command: &command})
			})
			before := events()

			time.Sleep(5 * time.Minute)
			s.Commit(func(tx *store.Tx) { s.id.NoteMissed(tx, time.Now()) })
			if after := events(); after != before {
				t.Errorf("%s has caused %d more events", body, after-before)
			}
		})
	}
}
