package stories

import (
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestLinesAndDeletionsAreObservedAndThenEnforced(t *testing.T) {
	t.Parallel()
	rig.OnStandIn(t, func(t *testing.T, host forgetest.Host) {
		limits := []string{"lines: 20", "deletions: 2"}
		s := rig.NewStory(t, host, rig.Join(rig.Files("old", 2), rig.PolicyFile(append(limits, "mode: observe")...)))
		lines := func(n int) string { return strings.Repeat("line\n", n) }

		pull := s.Open(map[string]string{"long.txt": lines(20), "work/notes.txt": lines(500)})
		says(t, pull.WaitSignal(gate.Success).Description, "would have been gated: 20 lines change")
		if comments := s.Repo.Comments(t, pull.Number); len(comments) != 0 {
			t.Errorf("mode: observe wrote comments: %+v", comments)
		}

		// Enforcing judges the open pull request again, with no event of its own.
		s.SetPolicy(limits...)
		pull.WaitWords("waiting", "20 lines change in counted files (limit 20)")
		pull.WaitSignal(gate.Failure)
		pull.Push(map[string]string{"long.txt": lines(18), "old/file-01.txt": ""})
		pull.WaitState("clear")
		pull.Push(map[string]string{"long.txt": "\x00binary"})
		pull.WaitWords("waiting", "1 file is binary")
		pull.Push(map[string]string{"long.txt": "", "old/file-02.txt": ""})
		pull.WaitWords("waiting", "2 files are deleted (limit 2)")

		s.SetPolicy(append(limits, "mode: observe")...)
		pull.WaitWords("clear", "Observing only")
		says(t, pull.WaitSignal(gate.Success).Description, "would have been gated: 2 files are deleted")
	})
}
