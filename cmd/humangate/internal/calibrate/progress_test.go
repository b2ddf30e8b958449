package calibrate

import (
	"bytes"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyASlowReplayShowsABar(t *testing.T) {
	t.Parallel()
	for takes, want := range map[time.Duration]bool{900 * time.Millisecond: false, 1250 * time.Millisecond: true} {
		synctest.Test(t, func(t *testing.T) {
			var screen bytes.Buffer
			stop := showProgress(&screen, 500, func() int { return 120 })
			time.Sleep(takes)
			stop()
			if strings.Contains(screen.String(), "120/500") != want || !want && screen.Len() > 0 {
				t.Errorf("after %s the screen has %q", takes, screen.String())
			}
		})
	}
}
