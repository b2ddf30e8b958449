package setup

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/samber/lo"

	"humangate/bot"
	"humangate/cmd/humangate/internal/cli"
)

func TestSetupWaitsForStatusesWhileALimitExplainsIt(t *testing.T) {
	const never = 1000 * time.Hour
	for name, c := range map[string]struct {
		limited, judged, interrupt time.Duration // until when a limit holds the bot, and when the rest are judged
		took                       time.Duration
		says, ends                 string
	}{
		"an hour's limit":      {time.Hour, time.Hour + 10*time.Second, never, time.Hour + 10*time.Second, "Judged 75 of 500 open pull requests. The forge's rate limit", "<nil>"},
		"slow, with no limit":  {0, 15 * time.Second, never, 15 * time.Second, "Judged 75 of 500 open pull requests.\n", "<nil>"},
		"stuck":                {0, never, never, 20 * time.Second, "", "#76 still has no status"},
		"stuck after a limit":  {time.Minute, never, never, 80 * time.Second, "", "#76 still has no status"},
		"Ctrl-C under a limit": {time.Hour, never, time.Minute, time.Minute, "", "context deadline exceeded"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), c.interrupt)
				defer cancel()
				var notes strings.Builder
				began := time.Now()
				err := awaitStatuses(ctx, cli.NewTerminal(nil, io.Discard, &notes), lo.RangeFrom(1, 500), func(pulls []int) (now bot.OperatorPulls, _ error) {
					now.Waiting = lo.Filter(pulls, func(number, _ int) bool { return number > 75 && time.Since(began) < c.judged })
					if c.limited > 0 {
						now.LimitedUntil = began.Add(c.limited)
					}
					return now, nil
				})
				if took := time.Since(began); took < c.took || took > c.took+time.Second || !strings.Contains(fmt.Sprint(err), c.ends) {
					t.Errorf("it ended after %s with %v", took, err)
				}
				if !strings.Contains(notes.String(), c.says) || strings.Count(notes.String(), "\n") > 2 {
					t.Errorf("it said:\n%s", &notes)
				}
			})
		})
	}
}
