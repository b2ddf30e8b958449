package stories

import (
	"fmt"
	"slices"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestAQueuedGroupGetsTheWorstLiveVerdictOfItsPullRequests(t *testing.T) {
	t.Parallel()
	s := rig.NewStandIn(t, nil)
	mass, one, other := s.Add(rig.Files("src", 12)), s.Add(rig.Files("a", 6)), s.Add(rig.Files("b", 6))
	mass.Approve(s.Maintainer)
	one.WaitSignal(gate.Success)
	other.WaitSignal(gate.Success)
	says(t, one.Refused(s.Writer, "/merge"), "only on Gitea")

	// 24 files, which are not counted as a batch.
	s.Hub.Enqueue(t, s.Agent, mass.Number)
	s.Hub.Enqueue(t, s.Agent, one.Number)
	last := s.Hub.Enqueue(t, s.Agent, other.Number)
	other.WaitSignalOn(last.Head, gate.Success)

	// A denial reaches every group that holds the change.
	mass.Accepted(s.Maintainer, "/deny")
	says(t, other.WaitSignalOn(last.Head, gate.Failure).Description, fmt.Sprint("#", mass.Number), "Denied")
	if s.Hub.MergeGroup(t, "main") {
		t.Fatal("a denied pull request was merged from the queue")
	}

	s.Hub.Dequeue(t, s.Agent, mass.Number)
	for _, group := range s.Hub.Groups("main") {
		one.WaitSignalOn(group.Head, gate.Success)
		if !s.Hub.MergeGroup(t, "main") {
			t.Fatalf("the group of #%d was not merged", group.Number)
		}
	}
	if status := other.StatusOf(last.Head); status.Signal == gate.Success {
		t.Errorf("the denied group turned green as it was taken apart: %+v", status)
	}
}

func TestARoutineEditIsNotQueuedIntoAScript(t *testing.T) {
	t.Parallel()
	step := func(block, last string) map[string]string {
		const text = "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: acme/setup@v1\n        %s\n          cache: true\n          node-version: %s\n"
		return map[string]string{".github/workflows/ci.yml": fmt.Sprintf(text, block, last)}
	}
	s := rig.NewStandIn(t, rig.Join(rig.PolicyFile("routine: [workflows]"), step("with:", "20")))
	script, bump := s.Add(step("run: |", "20")), s.Add(step("with:", "22"))
	script.Approve(s.Maintainer)
	bump.WaitSignal(gate.Success)

	script.WaitSignalOn(s.Hub.Enqueue(t, s.Agent, script.Number).Head, gate.Success)
	group := s.Hub.Enqueue(t, s.Agent, bump.Number)
	says(t, bump.WaitSignalOn(group.Head, gate.Failure).Description, "on top of those ahead")
	if !s.Hub.MergeGroup(t, "main") {
		t.Fatal("the approved change was not merged")
	}
	bump.WaitWords("waiting", "once merged with the target")
	bump.NeverGreenOn(group.Head)
}

func TestAGroupIsIdentifiedThoughDeliveriesAreLateOrLost(t *testing.T) {
	t.Parallel()
	s := rig.NewStandIn(t, nil)
	one, other, third := s.Add(rig.Files("a", 1)), s.Add(rig.Files("b", 1)), s.Add(rig.Files("c", 1))
	for _, pull := range []*rig.Pull{one, other, third} {
		pull.WaitSignal(gate.Success)
	}

	// A red would throw the second out of the queue.
	stop := s.Hub.DropDeliveries(nil)
	s.Hub.Enqueue(t, s.Agent, one.Number)
	stop()
	second := s.Hub.Enqueue(t, s.Agent, other.Number)
	other.WaitSignalOn(second.Head, gate.Success)
	if statuses := s.Hub.Statuses(t, second.Head); slices.ContainsFunc(statuses, func(s forgetest.Status) bool { return s.Signal == gate.Failure }) {
		t.Errorf("the group has been red: %+v", statuses)
	}

	// The sweep finds a group by its branch, and doesn't take the name's word for it.
	s.Bot.Stop()
	lost := s.Hub.Enqueue(t, s.Agent, third.Number)
	base := s.Work.Git(t, "rev-parse", "origin/main")
	fake := s.Hub.Import(t, s.Agent, forgetest.GitHubCommit{
		Branch: fmt.Sprintf("gh-readonly-queue/main/pr-%d-%s", third.Number, base), From: "main", Files: rig.Files("src", 12)})[0]
	s.Bot.Start()
	third.WaitSignalOn(lost.Head, gate.Success)
	says(t, third.WaitSignalOn(fake, gate.Failure).Description, "Can't tell which pull requests")
	third.NeverGreenOn(fake)
}

func TestALayerOfANativeStackIsJudgedAgainstItsTrunk(t *testing.T) {
	t.Parallel()
	s := rig.NewStandIn(t, nil)
	lower := s.Open(rig.Files("a", 6))
	upper := s.OpenInto(lower.Branch, rig.Files("b", 6))
	s.Hub.Stack(t, s.Agent, lower.Number, upper.Number)

	upper.Context = "humangate"
	says(t, upper.WaitSignal(gate.Failure).Description, "12 files")
	upper.Blocked()
	lower.WaitSignal(gate.Success)
	if !lower.Merge(s.Agent) {
		t.Fatal("the clear layer was not merged")
	}
	says(t, upper.WaitSignal(gate.Success).Description, "6 counted")
}
