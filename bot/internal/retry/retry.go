// Package retry paces work that keeps failing.
package retry

import (
	"context"
	"time"
)

// GiveUpAfter is how long a repository, pull request or commit must be out of
// reach before the bot takes it for deleted.
const GiveUpAfter = 24 * time.Hour

// Backoff returns how long to wait before trying again something that has been
// failing for so long: a quarter of that time, within bounds. It needs no
// counter, so it carries over between jobs and replicas.
func Backoff(failingFor, least, most time.Duration) time.Duration {
	return min(max(failingFor/4, least), most)
}

// Sleep waits, and reports whether ctx is still alive.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
