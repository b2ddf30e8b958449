package retry

import (
	"testing"
	"time"
)

func TestBackoffIsAQuarterOfTheFailureWithinBounds(t *testing.T) {
	for failing, want := range map[time.Duration]time.Duration{0: time.Second, 40 * time.Second: 10 * time.Second, time.Hour: time.Minute} {
		if got := Backoff(failing, time.Second, time.Minute); got != want {
			t.Errorf("after %s: got %s, want %s", failing, got, want)
		}
	}
}
