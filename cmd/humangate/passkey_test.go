package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
)

func TestAnInterruptedChangeToPasskeysSaysThatItMayHaveActed(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{
		"invite": "humangate: interrupted; the bot may have acted on it: run it again to be sure\n",
		"revoke": "humangate: interrupted; the bot may have acted on it: run it again to be sure\n",
		"list":   "humangate: interrupted\n",
	} {
		process := make(chan *os.Process, 1)
		bot := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice that the caller has gone
			if err := (<-process).Signal(os.Interrupt); err != nil {
				t.Error(err)
			}
			<-r.Context().Done()
		}))
		t.Cleanup(bot.Close)
		var said strings.Builder
		cmd := exec.Command(rig.Binary(t), "passkey", command, "maintainer")
		cmd.Stderr, cmd.Env = &said, []string{"HUMANGATE_PUBLIC_URL=" + bot.URL, "HUMANGATE_GITEA_URL=" + bot.URL,
			"HUMANGATE_GITEA_TOKEN=" + strings.Repeat("t", 40), "HUMANGATE_GITEA_WEBHOOK_SECRET=" + strings.Repeat("s", 40)}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		process <- cmd.Process
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || said.String() != want {
			t.Errorf("%s ended with %v, and said %q", command, err, &said)
		}
	}
}
