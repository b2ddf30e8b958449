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
