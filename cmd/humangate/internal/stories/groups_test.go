package stories

import (
	"fmt"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestAGroupIsGreenThoughItsTargetChangedTheSameFile(t *testing.T) {
	t.Parallel()
	notes := func(first, last string) map[string]string {
		return map[string]string{"notes.txt": first + strings.Repeat("\nbetween", 8) + "\n" + last + "\n"}
	}
	for name, heard := range map[string]bool{"with merge_group": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := rig.AsStandIn(rig.NewStory(t, rig.StartGitHub(t, forgetest.GitHubOptions{Token: true}), notes("first", "last"), "HUMANGATE_SWEEP=1h"))
			s.Hub.DropDeliveries(func(d forgetest.GitHubDelivery) bool { return !heard && d.Event == "merge_group" })
			pull := s.Add(notes("theirs", "last"))
			base := s.Hub.Import(t, s.Admin, forgetest.GitHubCommit{Branch: "main", Files: notes("first", "main's")})[0]
			pull.WaitSignal(gate.Success)
			s.WaitSwept()

			group := s.Hub.Enqueue(t, s.Agent, pull.Number)
			pull.WaitSignalOn(group.Head, gate.Success)
			if statuses := s.Hub.Statuses(t, group.Head); len(statuses) != 1 {
				t.Errorf("the group has had %+v", statuses)
			}
			if heard {
				return
			}
			t.Log("a branch that only looks like that merge is red")
			fake := s.Hub.Import(t, s.Agent, forgetest.GitHubCommit{
				Branch: fmt.Sprintf("gh-readonly-queue/main/pr-%d-%s", pull.Number, base), From: "main", Files: notes("theirs", "smuggled")})[0]
			pull.WaitSignalOn(fake, gate.Failure)
			pull.NeverGreenOn(fake)
		})
	}
}
