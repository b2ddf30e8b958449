package stories

import (
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

// uncounted is 3 scratch files and 5 generated ones.
var uncounted = rig.Join(rig.Files("work", 3), map[string]string{
	"kb/index.md": "index\n", "kb/log.md": "log\n", "kb/provenance.md": "provenance\n",
	"kb/concepts/INDEX.md": "concepts\n", "kb/sources/INDEX.md": "sources\n",
})

func TestAMassUpdateIsRedUntilAMaintainerApprovesThatExactChange(t *testing.T) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		rig.OnBoth(t, func(t *testing.T, host forgetest.Host) { mainStory(t, rig.NewStory(t, host, nil)) })
	})
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		rig.OnStandIn(t, func(t *testing.T, host forgetest.Host) {
			mainStory(t, rig.NewStory(t, host, nil, rig.StartRedis(t).Env()))
		})
	})
}

func mainStory(t *testing.T, s *rig.Story) {
	// 17 files change and 9 count: green.
	small := s.Open(rig.Join(rig.Files("notes", 9), uncounted))
	says(t, small.WaitSignal(gate.Success).Description, "17 changed, 9 counted")

	// 20 change and 12 count: red, with a card, and no merge.
	pull := s.Open(rig.Join(rig.Files("kb/pages", 12), uncounted))
	pull.WaitSignal(gate.Failure)
	first := pull.WaitState("waiting")
	says(t, first.Body, "12 files need a maintainer's approval (threshold 10)",
		"20 changed: 12 counted; 3 under `work/` and 5 generated are in the change but not counted")
	if pull.Merge(s.Agent) {
		t.Fatal("a waiting pull request was merged")
	}

	// Nobody but an approver, and no digest but the gate's.
	approve := "/approve " + first.Digest
	says(t, pull.Refused(s.Agent, approve), "you are the author")
	says(t, pull.Refused(s.Writer, approve), "not an approver")
	says(t, pull.Refused(s.Reader, approve), "write access")
	says(t, pull.Refused(s.Maintainer, "/approve 0123456789ab"), "not the open gate's")
	pull.WaitSignal(gate.Failure)

	// The approval outlives a rebuilt index, a crash and a rebase.
	pull.Accepted(s.Maintainer, approve)
	stillApproved := func() {
		t.Helper()
		pull.WaitSignal(gate.Success)
		if card := pull.WaitState("approved"); card.GateID != first.GateID {
			t.Fatalf("the gate is %s, and was %s", card.GateID, first.GateID)
		}
	}
	stillApproved()
	pull.Push(map[string]string{"kb/concepts/INDEX.md": "concepts, rebuilt\n"})
	stillApproved()
	s.Bot.Kill()
	s.Bot.Start()
	s.Advance("main", map[string]string{"elsewhere.txt": "main moves on\n"})
	pull.Rebase()
	stillApproved()

	// One line changes: the same card asks again, and the old digest is spent.
	pull.Push(map[string]string{"kb/pages/file-01.txt": "one other line\n"})
	pull.WaitSignal(gate.Failure)
	second := pull.WaitState("waiting")
	if second.ID != first.ID || second.Digest == first.Digest {
		t.Fatalf("card %d has digest %s; want card %d with another than %s", second.ID, second.Digest, first.ID, first.Digest)
	}
	says(t, second.Body, "1 file differs from the version last approved", "+one other line")
	says(t, pull.Refused(s.Maintainer, approve), "not the open gate's")

	pull.Accepted(s.Maintainer, "/approve "+second.Digest)
	pull.WaitSignal(gate.Success)
	if !pull.Merge(s.Agent) {
		t.Fatal("an approved pull request was not merged")
	}
	pull.WaitState("merged")
	pull.WaitSignal(gate.Success)
	if comments := s.Repo.Comments(t, small.Number); len(comments) != 0 {
		t.Errorf("the small pull request got comments: %+v", comments)
	}
}
