package bot

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"
)

func TestStoppingWaitsForWorkButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unread, blocked := io.Pipe()
		defer unread.Close()
		log, errLate := slog.New(slog.NewTextHandler(blocked, nil)), errors.New("it ended late")
		stopAfterAnHour := func(work time.Duration) (time.Duration, error) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			began := time.Now()
			err := untilStopped(ctx, log, func() error { time.Sleep(time.Hour + work); return errLate })
			return time.Since(began) - time.Hour, err
		}
		if took, err := stopAfterAnHour(9 * time.Second); took != 9*time.Second || !errors.Is(err, errLate) {
			t.Errorf("work that ends in time gave %v after %s", err, took)
		}
		if took, err := stopAfterAnHour(time.Minute); took >= 10*time.Second || err != nil {
			t.Errorf("work that ignores its context gave %v after %s", err, took)
		}
		time.Sleep(time.Minute)
	})
}
