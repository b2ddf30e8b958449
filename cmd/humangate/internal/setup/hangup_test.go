package setup_test

import (
	"os/exec"
	"syscall"
	"testing"

	"humangate/cmd/humangate/internal/rig"
)

func TestAHangupTakesSetupBackUnlessItRunsUnderNohup(t *testing.T) {
	t.Parallel()
	s, _ := onGitHub(t, withToken, "")
	front := newFront(t, s)
	hangUp := func(script string, code int) string {
		setup := front.command("setup", "--yes")
		cmd := exec.Command("sh", append([]string{"-c", script, "-"}, setup.Args...)...)
		cmd.Env = setup.Env
		release := front.hold("/pings")
		rig.Begin(t, cmd)
		release(func() error { return cmd.Process.Signal(syscall.SIGHUP) })
		return rig.Finish(t, cmd, code)
	}
	says(t, hangUp(`exec "$@"`, 1), "interrupted; the settings are as they were")
	says(t, hangUp(`trap '' HUP; exec "$@"`, 0), "done  add the ruleset")
}
