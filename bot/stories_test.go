package bot_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

func TestAPushAsksAgainAndTakesTheOldGreenBack(t *testing.T) {
	onBoth(t, nil, func(_ *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		first, approved := pull.Head(), pull.Approve(s.Maintainer)
		pull.WaitSignal(gate.Success)

		second := pull.Push(map[string]string{"src/file-01.txt": "another line\n"})
		pull.WaitSignal(gate.Failure)
		pull.WaitSignalOn(first, gate.Pending)
		pull.Refused(s.Maintainer, "/approve "+approved.Digest)
		pull.NeverGreenOn(second)
	})
}

func TestAnApprovalOutlivesARebaseAndRepeatedDeliveries(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, s *story) {
		pull := s.Open(files("src", 1))
		pull.Accepted(s.Maintainer, "/gate")
		approved := pull.Approve(s.Maintainer)
		s.PushTo("main", files("docs", 1))
		pull.Rebase()
		s.RepeatDeliveries()
		s.WaitSweep()
		if now := pull.WaitState("approved"); now.GateID != approved.GateID {
			t.Errorf("the gate is %s, and was %s", now.GateID, approved.GateID)
		}
		pull.WaitSignal(gate.Success)
	})
}

func TestTheSweepFindsALostDenial(t *testing.T) {
	onBoth(t, nil, func(_ *testing.T, s *story) {
		pull := s.Open(files("src", 1))
		pull.WaitSignal(gate.Success)
		s.LoseDeliveries()
		pull.Accepted(s.Maintainer, "/deny")
		pull.WaitSignal(gate.Failure)
	})
}

func TestACrashJustAfterPostingTheCardLeavesOneCard(t *testing.T) {
	onBoth(t, nil, func(_ *testing.T, s *story) {
		s.InjectOnce("CreateComment", fault{Crash: true, After: true})
		pull := s.Open(files("src", 12))
		s.Eventually("the crash", s.Down)
		s.Start()
		pull.Approve(s.Maintainer)
	})
}

func TestAnOutageOfGitShowsAsAnErrorAndLosesNoReport(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, s *story) {
		pull := s.Open(files("src", 1))
		pull.WaitSignal(gate.Success)
		s.Inject(func(c call) fault { return fault{Fail: c.toGit()} })
		if code := pull.Report("it read a secret"); code != http.StatusAccepted {
			t.Fatalf("the report got %d", code)
		}
		pull.WaitSignal(gate.Error)
		s.Inject(nil)
		if code, body := s.Get("/api/v1/gates/" + pull.WaitState("waiting").GateID); code != http.StatusOK || !strings.Contains(body, "it read a secret") {
			t.Errorf("the gate is %d %s", code, body)
		}
	})
}

func TestAnApprovalExpiresOnTimeAcrossARestart(t *testing.T) {
	onBoth(t, map[string]string{".humangate.yml": "approval_ttl: 2m\n"}, func(t *testing.T, s *story) {
		s.Settings.Sweep = time.Hour
		s.Start()
		pull := s.Open(files("src", 12))
		pull.Approve(s.Maintainer)
		approved := time.Now()
		s.Start()
		pull.WaitSignal(gate.Failure)
		if lasted := time.Since(approved).Round(10 * time.Second); lasted != 2*time.Minute {
			t.Errorf("the approval lasted %s", lasted)
		}
		pull.WaitState("expired")
	})
}

func TestTheBotMergesOnlyWhatIsGreen(t *testing.T) {
	on(t, fakeforge.Gitea, nil, func(t *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		pull.Refused(s.Agent, "/merge")
		pull.Approve(s.Maintainer)
		if pull.Accepted(s.Agent, "/merge"); !pull.Live().Merged {
			t.Error("it is not merged")
		}
	})
}

func TestADenialReachesTheMergeQueue(t *testing.T) {
	on(t, fakeforge.GitHub, nil, func(_ *testing.T, s *story) {
		first, second := s.Open(files("one", 1)), s.Open(files("two", 1))
		s.Repo.Enqueue(s.Agent, first.Number)
		group := s.Repo.Enqueue(s.Agent, second.Number)
		second.WaitSignalOn(group.Head, gate.Success)
		first.Accepted(s.Maintainer, "/deny")
		second.WaitSignalOn(group.Head, gate.Failure)
	})
}
