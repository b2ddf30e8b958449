package stories

import (
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestADenialOnADiffLineHolds(t *testing.T) {
	t.Parallel()
	rig.OnBoth(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)
		pull, repo := s.Open(rig.Files("src", 1)), s.Repo.(forgetest.Reviews)
		pull.WaitSignal(gate.Success)
		s.WaitSwept()
		pull.Rejudge()
		line := repo.CommentOnLine(t, s.Maintainer, pull.Number, "src/file-01.txt", "/deny this line is wrong")
		pull.WaitWords("denied", "this line is wrong")
		rig.Until(t, "a 👍 on the line", func() bool { return len(repo.LineThumbsUp(t, line)) == 1 })
		pull.Blocked()
	})
}

func TestTheForgesOwnRequestForChangesHoldsUntilAPush(t *testing.T) {
	t.Parallel()
	rig.OnBoth(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)
		pull := s.Open(rig.Files("src", 12))
		pull.WaitState("waiting")
		s.Repo.(forgetest.Objections).RequestChanges(t, s.Maintainer, pull.Number, "Two things:\r\n- the name\r\n- a test")
		pull.WaitWords("changes_requested", "Two things:\n- the name\n- a test")
		pull.Blocked()
		pull.Push(map[string]string{"src/file-01.txt": "another name\n"})
		pull.Accepted(s.Maintainer, "/approve "+pull.WaitWords("waiting", "- the name", "1 file differs").Digest)
		pull.WaitSignal(gate.Success)
	})
}
