package stories

import (
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestASecondSignalWaitsForNoJobAndLosesNone(t *testing.T) {
	t.Parallel()
	s := rig.NewStandIn(t, nil)
	hang := s.Hub.Inject(forgetest.GitHubFault{Match: rig.On(rig.ReadPull), Hold: true})
	pull := s.Add(rig.Files("src", 12))
	s.WaitStruck(hang)
	if err := s.Bot.StopTwice(); err == nil || strings.Contains(s.Bot.Log(), "msg=stopped") {
		t.Errorf("the bot waited for its job, and ended with %v", err)
	}
	hang.Clear()
	s.Bot.Start()
	pull.WaitSignal(gate.Failure)
}
