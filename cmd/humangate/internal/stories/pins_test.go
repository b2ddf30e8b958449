package stories

import (
	"net/http"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func usingAction(action *rig.Action) map[string]string {
	return rig.Join(rig.PolicyFile("routine: [workflows]"), action.Workflow("v1"))
}

func TestOnlyTheCommitOfAnActionsOwnTagIsRoutine(t *testing.T) {
	t.Parallel()
	rig.OnBoth(t, func(t *testing.T, host forgetest.Host) {
		var env []string
		if _, isGitea := host.(*forgetest.Gitea); isGitea {
			env = append(env, "HUMANGATE_ACTIONS_URL="+host.URL())
		}
		action := rig.NewAction(t, host)
		s := rig.NewStory(t, host, usingAction(action), env...)
		pull := s.Open(action.Workflow(action.Release("v2.0.0") + " # v2.0.0"))
		pull.WaitSignal(gate.Success)

		pull.Push(action.Workflow(action.Branch(action.Repo.Fork(t, s.Writer), "theirs") + " # v2.0.0"))
		pull.WaitWords("waiting", "the tag points to another commit")
		pull.NeverGreen()

		pull.Push(action.Workflow(action.Branch("origin", "v2") + " # v2"))
		pull.WaitWords("waiting", "the bot finds no such tag")
		pull.Blocked()
	})
}

// The stand-in refuses a token that it doesn't know, even for a public repository.
func TestGiteasTokenDoesNotGoToTheSiteOfItsActions(t *testing.T) {
	t.Parallel()
	site := rig.GitHub(t)
	action := rig.NewAction(t, site)
	s := rig.NewStory(t, rig.Gitea(t), usingAction(action), "HUMANGATE_ACTIONS_URL="+site.URL())
	pinned := action.Workflow(action.Release("v2.0.0") + " # v2.0.0")

	outage := site.Inject(forgetest.GitHubFault{Everyone: true, Status: http.StatusBadGateway})
	pull := s.Open(pinned)
	pull.WaitWords("waiting", "the lookup failed")
	outage.Clear()
	pull.WaitSignal(gate.Success)
}

func TestAReusableWorkflowIsConfirmedByGiteaAndNotByTheSiteOfItsActions(t *testing.T) {
	t.Parallel()
	site, host := rig.GitHub(t), rig.Gitea(t)
	own, foreign := rig.NewAction(t, host), rig.NewAction(t, site)
	calling := func(a *rig.Action, version string) map[string]string {
		return map[string]string{".github/workflows/" + a.Repo.Ref().Name + ".yml": "on: workflow_dispatch\njobs:\n  test:\n    uses: " +
			a.Repo.Ref().FullName() + "/.github/workflows/test.yml@" + version + "\n"}
	}
	s := rig.NewStory(t, host, rig.Join(rig.PolicyFile("routine: [workflows]"), calling(own, "v1"), calling(foreign, "v1")),
		"HUMANGATE_ACTIONS_URL="+site.URL())

	s.Open(calling(foreign, foreign.Release("v2.0.0")+" # v2.0.0")).WaitWords("waiting", "the bot finds no such tag")
	s.Open(calling(own, own.Release("v2.0.0")+" # v2.0.0")).WaitSignal(gate.Success)
}
