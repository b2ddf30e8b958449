package setup_test

import (
	"fmt"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func (s *scene) branches(names ...string) {
	for _, name := range names {
		s.Work.PushTo(s.t, "origin", "main:refs/heads/"+name)
	}
}

func (s *scene) rename(from, to string) { s.Administer("PATCH /branches/"+from, `{"name": "`+to+`"}`) }

// green opens a small pull request, and waits until the bot has passed it under context.
func (s *scene) green(target, context string) *rig.Pull {
	pull := s.OpenInto(target, rig.Files("into-"+strings.ReplaceAll(target, "/", "-"), 1))
	pull.Context = context
	pull.WaitSignal(gate.Success)
	return pull
}

func lacks(t *testing.T, text, phrase string) {
	t.Helper()
	if strings.Contains(text, phrase) {
		t.Fatalf("%q is in:\n%s", phrase, text)
	}
}

func TestOnGiteaRenamedBranchesMergeAgainAfterSetup(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Gitea(t), "branches: [main, trunk, stable, 'release/*']\n")
	s.branches("release/1", "release/old", "stable")
	s.setup(0, "--yes")
	s.rename("release/1", "release/2")
	s.rename("release/old", "archive")
	s.rename("main", "trunk")
	release, archive := s.green("release/2", "humangate/release/2"), s.OpenInto("archive", rig.Files("old", 1))
	same(t, "merged after the renames", []bool{release.Merge(s.Writer), archive.Merge(s.Writer)}, []bool{false, false})

	report := s.doctor(1)
	says(t, report, "fail  protection  nothing can merge into archive", "fail  protection  nothing can merge into release/2: it requires the check humangate/release/1")
	lacks(t, report, "merge into trunk:")
	says(t, s.setup(0, "--yes"), "done  in the rule for release/2, require", "done  let archive do without", "done  let release/2 do without the check humangate/release/1")
	lacks(t, s.doctor(0), "nothing can merge")
	same(t, "merged after setup", []bool{release.Merge(s.Writer), archive.Merge(s.Writer), s.green("trunk", "humangate").Merge(s.Writer)}, []bool{true, true, true})

	// Another default branch swaps two checks.
	s.Administer("PATCH ", `{"default_branch": "release/2"}`)
	says(t, s.doctor(1), "nothing can merge into release/2", "nothing can merge into trunk")
	s.setup(0, "--yes")
	same(t, "the rules", s.rules(), []giteaRule{
		{Name: "trunk", Contexts: []string{"humangate/trunk"}}, {Name: "release/2", Contexts: []string{"humangate"}},
		{Name: "archive", Contexts: []string{}}, {Name: "stable", Contexts: []string{"humangate/stable"}},
	})

	// Setup opens no branch that the policy still means to gate, but --undo does.
	s.rename("stable", "lts")
	says(t, s.setup(1, "--yes"), "nothing can merge into lts", "still have stable; put lts there")
	s.setup(0, "--undo", "--yes")
	lacks(t, s.Administer("GET /branch_protections", ""), "humangate")
}

func TestOnGiteaDoctorReadsRulesAsAMergeDoes(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Gitea(t), "branches: [main, 'r/*', 'shared/*']\n")
	s.Repo.Hook(t, s.Bot.HookURL(s.Host), false)
	rule := func(name string, priority int, on bool, contexts string) {
		s.Administer("POST /branch_protections", fmt.Sprintf(`{"rule_name": %q, "priority": %d, "enable_status_check": %t, "status_check_contexts": [%s]}`, name, priority, on, contexts))
	}
	cases := []struct {
		branch, says string
		merges       bool
	}{
		{"r/capital", "fail  protection  nothing can merge into r/capital: it requires the check Humangate/r/capital", false},
		{"r/first", "ok    protection  r/first requires", true},
		{"r/glob", "warn  protection  r/glob requires the check humangate/r/glob only by the pattern humangate*", true},
		{"r/off", "fail  protection  r/off doesn't require the check humangate/r/off: the rule r/off has its status check switched off", true},
		{"r/other", "fail  protection  nothing can merge into r/other: it requires the check humangate/r/x*", false},
		{"shared/a", "fail  protection  nothing can merge into shared/a: it requires the check humangate,", false},
	}
	for _, c := range cases {
		s.branches(c.branch)
	}
	rule("r/first", 1, true, `"humangate/r/first"`)
	rule("r/f*", 2, true, `"humangate/main"`)
	rule("r/capital", 3, true, `"Humangate/r/capital"`)
	rule("r/glob", 4, true, `"humangate*"`)
	rule("r/off", 5, false, `"humangate/r/off", "humangate"`)
	rule("r/other", 6, true, `"humangate/r/other", "humangate/r/x*"`)
	rule("{main,shared/*}", 7, true, `"humangate", "humangate/shared/a"`)

	report := s.doctor(1)
	var stuck []*rig.Pull
	for _, c := range cases {
		pull := s.green(c.branch, "humangate/"+c.branch)
		says(t, report, c.says)
		same(t, "a green pull request merges into "+c.branch, pull.Merge(s.Writer), c.merges)
		same(t, "doctor says that it does", !strings.Contains(report, "nothing can merge into "+c.branch), c.merges)
		if !c.merges {
			stuck = append(stuck, pull)
		}
	}
	s.setup(0, "--yes")
	lacks(t, s.doctor(0), "nothing can merge")
	for _, pull := range append(stuck, s.green("main", "humangate")) {
		same(t, fmt.Sprintf("#%d merges after setup", pull.Number), pull.Merge(s.Writer), true)
	}
	s.setup(0, "--undo", "--yes")
	lacks(t, strings.ToLower(s.Administer("GET /branch_protections", "")), "humangate")
}

func TestWhoPostsACheckTellsWhoseItIs(t *testing.T) {
	t.Parallel()
	rig.OnBoth(t, func(t *testing.T, host forgetest.Host) {
		s := newScene(t, host, "branches: [main, built, was]\n")
		s.branches("built", "was")
		s.Repo.Hook(t, s.Bot.HookURL(s.Host), false)
		pull := s.green("was", "humangate/was")
		s.Repo.PostStatus(t, s.Writer, pull.Head(), "humangate/build", gate.Success)
		s.Repo.Close(t, s.Agent, pull.Number)
		s.Work.PushTo(t, "origin", ":refs/heads/was")
		s.Advance("main", map[string]string{".humangate.yml": "branches: [main, built]\n"})
		s.Repo.Protect(t, "built", "humangate/build")
		s.Repo.Protect(t, "main", "humangate/was")

		report := s.doctor(1)
		says(t, report, "nothing can merge into main: it requires the check humangate/was")
		lacks(t, report, "the check humangate/build,")
		says(t, s.setup(0, "--undo", "--yes"), "Warning: the check humangate/build in", "done  take the check humangate/was out")
	})
}

// rulesetFor makes a ruleset that requires one check of the branches that match include, which is JSON.
func (s *scene) rulesetFor(name, enforcement, include, context string) {
	s.Administer("POST /rulesets", fmt.Sprintf(`{"name": %q, "target": "branch", "enforcement": %q,
		"conditions": {"ref_name": {"include": [%s], "exclude": []}}, "rules": [{"type": "required_status_checks",
		"parameters": {"strict_required_status_checks_policy": false, "required_status_checks": [{"context": %q}]}}]}`, name, enforcement, include, context))
}

func TestOnGitHubACheckThatNeverComesIsFoundAndTakenAway(t *testing.T) {
	t.Parallel()
	const own = `"refs/heads/release/2"`
	for name, c := range map[string]struct {
		make  func(*scene)
		stuck bool
	}{
		"classic protection that a rename took along": {func(s *scene) { s.Repo.Protect(s.t, "release/2", "humangate/release/1") }, true},
		"setup's ruleset of a former default branch":  {func(s *scene) { s.rulesetFor("humangate: release/2", "active", own, "humangate") }, true},
		"a pattern, and capitals":                     {func(s *scene) { s.rulesetFor("all", "active", `"refs/heads/release/*"`, "HumanGate/Release/1") }, true},
		"a ruleset that main needs too":               {func(s *scene) { s.rulesetFor("both", "active", `"~DEFAULT_BRANCH", `+own, "humangate") }, true},
		"a ruleset that is only evaluated":            {func(s *scene) { s.rulesetFor("trial", "evaluate", own, "humangate/release/1") }, false},
		"its own check in capitals":                   {func(s *scene) { s.rulesetFor("loud", "active", own, "HUMANGATE/RELEASE/2") }, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, repo := onGitHub(t, withToken, "branches: [main, 'release/*']\n")
			s.branches("release/2")
			repo.Hook(t, s.Bot.HookURL(s.Host), false)
			c.make(s)
			pull := s.green("release/2", "humangate/release/2")
			same(t, "doctor says that nothing merges", strings.Contains(s.doctor(1), "fail  protection  nothing can merge into release/2"), c.stuck)
			same(t, "merged before setup", pull.Merge(s.Writer), !c.stuck)
			s.setup(0, "--yes")
			says(t, s.doctor(0), "ok    protection  main requires", "ok    protection  release/2 requires")
			if c.stuck {
				same(t, "merged after setup", pull.Merge(s.Writer), true)
			}
		})
	}
}

func TestSetupLeavesChecksThatMayStillGuardSomething(t *testing.T) {
	t.Parallel()
	s, _ := onGitHub(t, withToken, "")
	s.branches("topic")
	s.rulesetFor("all", "active", `"~ALL"`, "humangate")
	s.Repo.Protect(t, "main", "humangate/build")
	says(t, s.setup(0, "--yes"), "Warning: main requires the check humangate/build", "nobody else has posted lately", "Warning: nothing can merge into topic", "gate the branch, or")
	says(t, strings.Join(s.settings(), "\n"), `"context":"humangate"`, `"context":"humangate/build"`)
}

func TestADefaultBranchThatThePolicyKnowsByItsOldName(t *testing.T) {
	t.Parallel()
	s, _ := onGitHub(t, withToken, "branches: [master, next]\n")
	s.branches("next")
	s.Repo.Protect(t, "main", "humangate")
	says(t, s.doctor(1), "fail  protection  nothing can merge into main", "still have master; put main there", "first run humangate setup --undo")
	says(t, s.setup(1, "--yes"), "still have master")
}
