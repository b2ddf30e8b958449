package bot

import (
	"context"
	"log/slog"
	"time"
)

// stopLimit gives jobs and requests their 8 s, and then a moment to end. It comes
// before the SIGKILL that Docker sends after 10 s.
const stopLimit = 9500 * time.Millisecond

// untilStopped runs work, but waits for it no longer than stopLimit after ctx has
// ended, since a computation or a call that hangs may never look at its context.
// What is left unfinished is no worse off than after a crash.
func untilStopped(ctx context.Context, log *slog.Logger, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	// On the side, since what hangs may be the log.
	warning := time.AfterFunc(stopLimit-200*time.Millisecond, func() { log.Warn("some work has not stopped; it is done again after the next start") })
	defer warning.Stop()
	select {
	case err := <-done:
		return err
	case <-time.After(stopLimit):
		return nil
	}
}
