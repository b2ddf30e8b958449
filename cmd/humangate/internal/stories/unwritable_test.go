package stories

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/gate"
)

func waitReadiness(t *testing.T, bot *rig.Bot, want int) {
	t.Helper()
	rig.Eventually(t, func() error {
		if code, _ := bot.Get("/readyz"); code != want {
			return fmt.Errorf("/readyz is %d, not %d", code, want)
		}
		return nil
	})
}

func TestARedisThatTakesNoWritesIsNotReadyAndLosesNoDenial(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { silent.Close() })
	host, port, _ := net.SplitHostPort(silent.Addr().String())
	for name, c := range map[string]struct{ harm, cure []string }{
		"full":      {[]string{"config", "set", "maxmemory", "1"}, []string{"config", "set", "maxmemory", "0"}},
		"a replica": {[]string{"replicaof", host, port}, []string{"replicaof", "no", "one"}},
		"unsaved":   {[]string{"config", "set", "save", "1 1"}, []string{"config", "set", "save", ""}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// No snapshot can take a folder's place.
			dir := t.TempDir()
			if err := os.Mkdir(filepath.Join(dir, "dump.rdb"), 0o700); err != nil {
				t.Fatal(err)
			}
			redis := rig.StartRedis(t, "--dir", dir)
			s := rig.NewStandIn(t, nil, redis.Env(), "HUMANGATE_SWEEP=24h")
			pull := s.Add(rig.Files("notes", 1))
			pull.WaitSignal(gate.Success)

			redis.Do(c.harm...)
			waitReadiness(t, s.Bot, http.StatusServiceUnavailable)
			pull.Say(s.Maintainer, "/deny")
			s.Bot.WaitMetric(1, "deliveries_rejected_total", `code="503"`)
			redis.Do(c.cure...)
			pull.WaitState("denied")
			waitReadiness(t, s.Bot, http.StatusOK)
		})
	}
}
