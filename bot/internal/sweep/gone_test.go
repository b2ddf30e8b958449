package sweep

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"humangate/bot/internal/bottest"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/internal/forgetest/fakeforge"
)

func TestWhenAFailingSweepHasItsPullRequestsSuspended(t *testing.T) {
	for _, c := range []struct {
		failure error
		lasts   time.Duration
		queued  bool
	}{
		{forge.ErrNotFound, 59 * time.Second, false}, {forge.ErrNotFound, time.Minute, true},
		{forge.ErrNotFound, 25 * time.Hour, true}, // by the last sweep of a repository that is forgotten
		{forge.ErrForbidden, 23 * time.Hour, false}, {forge.ErrForbidden, 25 * time.Hour, true},
		{errors.New("an outage"), 25 * time.Hour, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := bottest.New(t, fakeforge.Gitea)
			id := s.Known.ID()
			s.Commit(func(tx *store.Tx) { id.Open().Add(tx, "1", records.Open{Number: 1}) })
			s.Repo.Refuse("Repo", c.failure)
			for _, wait := range []time.Duration{0, c.lasts, 0} {
				time.Sleep(wait)
				bottest.Must(t, replica(s).Run(t.Context(), s.Job(), id))
			}
			if queued := slices.Contains(s.Due(0), id.Pull(1).Job()); queued != c.queued {
				t.Errorf("after %s of %q, queued is %t", c.lasts, c.failure, queued)
			}
		})
	}
}
