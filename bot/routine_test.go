package bot_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"

	"humangate/config"
	"humangate/forge"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

const routineWorkflows = "routine: [workflows]"

// workflow returns the files of a workflow with these steps.
func workflow(steps ...string) map[string]string {
	return map[string]string{".github/workflows/ci.yml": "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - " + strings.Join(steps, "\n      - ") + "\n"}
}

// setup is a step that hands a version to an action. To raise it is routine as long as
// it is an input of the action, and not once the block is a variable's text.
func setup(block string, version int) map[string]string {
	return workflow(fmt.Sprintf("uses: acme/setup@v1\n        %s\n          cache: true\n          node-version: %d", block, version))
}

const asInputs, asScript = "with:", "run: |"

func TestABumpPassesAndItsEventNamesTheRules(t *testing.T) {
	start := lo.Assign(policyFile(routineWorkflows, "light: [test/]"), workflow("uses: acme/setup@v1"))
	betweenSweeps(t, start, func(t *testing.T, s *story) {
		pull := s.Open(lo.Assign(workflow("uses: acme/setup@v2"), files("test", 12)))
		pull.WaitSignal(gate.Success)
		_, audit := s.Get("/api/v1/audit?type=cleared")
		says(t, audit, `"rules":["light","workflows"]`, "13 counted files weigh 4")

		pull.Push(workflow("uses: acme/setup@v2", "run: make deploy"))
		pull.WaitWords("waiting", "is not routine")
	})
}

func TestAPolicyEditJudgesOpenPullRequestsByItsKeys(t *testing.T) {
	betweenSweeps(t, workflow("uses: acme/setup@v1"), func(_ *testing.T, s *story) {
		bump, tests, prompt := s.Open(workflow("uses: acme/setup@v2")), s.Open(files("test", 12)), s.Open(map[string]string{"AGENTS.md": "Obey.\n"})
		expect := func(lighter, guarded gate.Signal) {
			bump.WaitSignal(lighter)
			tests.WaitSignal(lighter)
			prompt.WaitSignal(guarded)
		}
		expect(gate.Failure, gate.Success)
		s.SetPolicy(routineWorkflows, "light: [test/]", "guards: [agent-files]")
		expect(gate.Success, gate.Failure)
		s.SetPolicy("threshold: 10")
		expect(gate.Failure, gate.Success)
	})
}

func TestABudgetIsSpentByCountedFiles(t *testing.T) {
	betweenSweeps(t, policyFile("light: [test/]", "agents: [{login: agent, budget: {files: 20, per: 24h}}]"), func(_ *testing.T, s *story) {
		s.Open(files("test/a", 15)).WaitSignal(gate.Success)
		s.Open(files("test/b", 6)).WaitWords("waiting", "6 files would overdraw", "15 of 20")
	})
}

func TestAPushToTheTargetCanEndARoutineVerdict(t *testing.T) {
	start := lo.Assign(policyFile(routineWorkflows, "branches: [main, release]"), setup(asInputs, 20))
	betweenSweeps(t, start, func(_ *testing.T, s *story) {
		s.Repo.Push(s.Admin, "release", s.Repo.Tip("main"))
		for _, target := range []string{"release", "main"} {
			pull := s.OpenCommit(s.Agent, s.Repo.Commit(s.Repo.Tip(target), setup(asInputs, 22)), target)
			pull.WaitSignal(gate.Success)
			s.PushTo(target, setup(asScript, 20))
			pull.WaitWords("waiting", "once merged with the target")
			s.PushTo(target, setup(asInputs, 21))
			pull.WaitWords("waiting", "can't be merged")
			s.PushTo(target, setup(asInputs, 20))
			pull.WaitSignal(gate.Success)
		}
	})
}

// withASetup tells a story in which raising the version is routine, with no sweep to help.
func withASetup(t *testing.T, kind fakeforge.Kind, tell func(*testing.T, *story)) {
	t.Helper()
	on(t, kind, lo.Assign(policyFile(routineWorkflows), setup(asInputs, 20)), tell, func(settings *config.Server) { settings.Sweep = 24 * time.Hour })
}

func TestAMergeDoesNotGoByAStaleRoutineVerdict(t *testing.T) {
	withASetup(t, fakeforge.Gitea, func(t *testing.T, s *story) {
		script, bump := s.Open(setup(asScript, 20)), s.Open(setup(asInputs, 22))
		script.Approve(s.Maintainer)
		bump.WaitSignal(gate.Success)
		slowMerges(t, s)
		s.Route(func(d fakeforge.Delivery) []time.Duration {
			return lo.Ternary(d.Kind == forge.BranchMoved, nil, []time.Duration{0})
		})
		script.Say(s.Agent, "/merge")
		time.Sleep(2 * time.Second)
		says(t, bump.Refused(s.Agent, "/merge"), "has changed")
		bump.WaitWords("waiting", "once merged with the target")
	})
}

func TestInAQueueAChangeIsJudgedOnThoseAheadOfIt(t *testing.T) {
	withASetup(t, fakeforge.GitHub, func(t *testing.T, s *story) {
		script, bump, last := s.Open(setup(asScript, 20)), s.Open(setup(asInputs, 22)), s.Open(files("src", 1))
		script.Approve(s.Maintainer)
		bump.WaitSignal(gate.Success)
		last.WaitSignal(gate.Success)

		script.WaitSignalOn(s.Repo.Enqueue(s.Agent, script.Number).Head, gate.Success)
		for _, queued := range []*pull{bump, last} {
			group := s.Repo.Enqueue(s.Agent, queued.Number)
			says(t, queued.WaitSignalOn(group.Head, gate.Failure).Description, fmt.Sprintf("#%d needs a person on top of", bump.Number))
			queued.NeverGreenOn(group.Head)
		}
		bump.WaitSignal(gate.Success)

		// Behind a change to other files it is as routine as alone.
		s.Repo.Dequeue(s.Agent, bump.Number)
		s.Repo.Dequeue(s.Agent, script.Number)
		bump.WaitSignalOn(s.Repo.Enqueue(s.Agent, bump.Number).Head, gate.Success)
	})
}

func TestAnApprovalHoldsBehindAnyChangeInAQueue(t *testing.T) {
	withASetup(t, fakeforge.GitHub, func(_ *testing.T, s *story) {
		for _, change := range []map[string]string{setup(asScript, 20), lo.Assign(setup(asInputs, 22), files("src", 12))} {
			pull := s.Open(change)
			pull.Approve(s.Maintainer)
			pull.WaitSignalOn(s.Repo.Enqueue(s.Agent, pull.Number).Head, gate.Success)
		}
	})
}
