package setup_test

import (
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestSomeoneElsesCheckStaysThoughABranchHasItsName(t *testing.T) {
	t.Parallel()
	rig.OnBoth(t, func(t *testing.T, host forgetest.Host) {
		s := newScene(t, host, "")
		s.branches("docs")
		s.Repo.Hook(t, s.Bot.HookURL(s.Host), false)
		pull := s.green("main", "humangate")
		s.Repo.PostStatus(t, s.Writer, pull.Head(), "humangate/docs", gate.Failure)
		s.Repo.Protect(t, "main", "humangate/docs")

		s.setup(0, "--yes")
		lacks(t, s.doctor(0), "humangate/docs")
		same(t, "merged past the other check after setup", pull.Merge(s.Writer), false)
		says(t, s.setup(0, "--undo", "--yes"), "Warning: the check humangate/docs in")
		same(t, "merged past the other check after --undo", pull.Merge(s.Writer), false)
	})
}

func TestACheckThatIsPinnedToAnotherAppStays(t *testing.T) {
	t.Parallel()
	s, _ := onGitHub(t, withToken, "branches: [main, stable]\n")
	s.branches("stable")
	s.Administer("POST /rulesets", `{"name": "CI", "target": "branch", "enforcement": "active",
		"conditions": {"ref_name": {"include": ["refs/heads/stable"], "exclude": []}}, "rules": [{"type": "required_status_checks",
		"parameters": {"strict_required_status_checks_policy": false, "required_status_checks": [{"context": "humangate", "integration_id": 15368}]}}]}`)
	lacks(t, s.setup(0, "--yes"), "do without")
	says(t, s.Administer("GET /rules/branches/stable", ""), `"integration_id":15368`)
}

func TestSetupTakesNoCheckAwayOnAGuess(t *testing.T) {
	t.Parallel()
	rig.OnBoth(t, func(t *testing.T, host forgetest.Host) {
		s := newScene(t, host, "branches: [main, quiet]\n")
		s.branches("quiet")
		s.Repo.Hook(t, s.Bot.HookURL(s.Host), false)
		s.Repo.Protect(t, "quiet", "humangate/build")
		before := s.settings()

		says(t, s.doctor(1), "fail  protection  quiet requires the check humangate/build")
		says(t, s.setup(1, "--yes"), "quiet requires the check humangate/build", "have that post it on a pull request")
		same(t, "the settings", s.settings(), before)

		pull := s.green("quiet", "humangate/quiet")
		s.Repo.PostStatus(t, s.Writer, pull.Head(), "humangate/build", gate.Failure)
		s.setup(0, "--yes")
		same(t, "merged past the other check", pull.Merge(s.Writer), false)
	})
}
