package setup_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

const githubWriters = "admin, agent, maintainer, second-maintainer, writer, any workflow or App that may write"

var (
	asApp     = forgetest.GitHubOptions{}
	withToken = forgetest.GitHubOptions{Token: true}
)

// ruleset makes a ruleset for main that requires checks, which are JSON.
func (s *scene) ruleset(name, bypass, checks string) {
	s.Administer("POST /rulesets", fmt.Sprintf(`{"name": %q, "target": "branch", "enforcement": "active", "bypass_actors": [%s],
		"conditions": {"ref_name": {"include": ["~DEFAULT_BRANCH"], "exclude": []}},
		"rules": [{"type": "a_rule_of_the_future", "parameters": {"depth": 3}}, {"type": "required_status_checks",
			"parameters": {"strict_required_status_checks_policy": true, "required_status_checks": [%s]}}]}`, name, bypass, checks))
}

func TestAsAnAppFromNothingToEnforcedAndBack(t *testing.T) {
	t.Parallel()
	s, repo := onGitHub(t, asApp, "branches: [main, 'release/*']\n")
	s.Work.PushTo(t, "origin", "main:refs/heads/release/One")
	repo.Protect(t, "main", "ci")
	repo.SetInstalled(t, false)
	mass := s.Open(rig.Files("src", 12))
	repo.PostStatus(t, s.Writer, mass.Head(), "ci", gate.Success)
	bare := s.settings()

	says(t, s.doctor(1), "fail  rights", "not installed", "fail  delivery", "fail  protection  main", "fail  protection  release/One")
	done := s.answering("y\n", 0)
	says(t, done, "Go ahead?", "done  add the repository to the App's installation", "done  aim the App's webhook", "done  a test delivery", "judged: 1",
		"main requires the check humangate, pinned to the App", "release/One requires the check humangate/release/~one")
	same(t, "setup's last word", lastLine(done), "enforced")
	same(t, "the status when setup ends", mass.Status().Signal, gate.Failure)

	wired := s.settings()
	says(t, s.setup(0, "--yes"), "nothing to change")
	same(t, "the settings after a second run", s.settings(), wired)
	same(t, "the ways around", s.ways("enforced"), nil)
	same(t, "the agent posts the check and merges", s.forges(s.Agent, mass), false)

	says(t, s.setup(0, "--undo", "--dry-run"), `delete the ruleset "humangate: main"`, "dry run")
	s.setup(0, "--undo", "--yes")
	same(t, "the settings after undoing", s.settings(), bare)
	same(t, "the agent merges once it is undone", mass.Merge(s.Agent), true)
}

func TestWithATokenTheCheckCannotBePinned(t *testing.T) {
	t.Parallel()
	s, repo := onGitHub(t, withToken, "")
	s.dismissBot()
	mass := s.Open(rig.Files("src", 12))
	s.OpenInto(mass.Branch, rig.Files("ungated", 1)) // which gets no status, and must not be waited for
	says(t, s.setup(0, "--yes"), "done  give humangate-bot write access", "done  create a webhook", "done  a test delivery", "judged: 2", "setup github-app", "advisory only")
	wired := s.settings()
	says(t, s.setup(0, "--yes"), "nothing to change")
	same(t, "the settings after a second run", s.settings(), wired)
	same(t, "the ways around", s.ways("advisory"), []string{githubWriters + ": post"})
	same(t, "merged while red", mass.Merge(s.Agent), false)
	same(t, "the agent posts the check and merges", s.forges(s.Agent, mass), true)

	says(t, s.Administer("GET /hooks", ""), "merge_group", "pull_request_review_comment")

	front := newFront(t, s)
	front.intercept.Store(new(func(w http.ResponseWriter, _ string) bool {
		w.Header().Set("X-OAuth-Scopes", "read:org, repo:invite")
		return false
	}))
	says(t, rig.Finish(t, front.command("doctor"), 1), "fail  rights      the bot's token lacks the scope repo")

	repo.SignWith("an old secret")
	says(t, s.doctor(1), "fail  delivery", "the webhook's secret is not the bot's")
	says(t, s.setup(0, "--yes"), "with the bot's events and secret", "done  a test delivery")
	says(t, s.setup(0, "--undo", "--yes"), "done  delete the ruleset", "done  delete webhook")
	same(t, "the webhooks", s.Administer("GET /hooks", ""), "[]")
}

func TestOnGitHubProtectionThatWasMadeByHand(t *testing.T) {
	t.Parallel()
	const pinned, ci = `{"context": "HumanGate", "integration_id": 4242}`, `{"context": "ci"}`
	for name, c := range map[string]struct {
		make  func(*scene, *forgetest.GitHubRepo)
		ways  []string
		after string // the verdict once setup has run
	}{
		"classic and unpinned": {
			func(s *scene, repo *forgetest.GitHubRepo) { repo.Protect(s.t, "main", "humangate") },
			[]string{githubWriters + ": post", "admin: bypass"}, "enforced"},
		"classic and pinned": {
			func(_ *scene, repo *forgetest.GitHubRepo) { repo.ProtectPinned("main", "humangate") },
			[]string{"admin: bypass"}, "advisory only"},
		"a bypass list": {
			func(s *scene, _ *forgetest.GitHubRepo) {
				s.ruleset("checks", `{"actor_type": "RepositoryRole", "actor_id": 2}, {"actor_type": "Team", "actor_id": 7}`, ci+","+pinned)
			},
			[]string{"admin, maintainer, second-maintainer, the team of id 7: bypass", githubWriters + ": force-push"}, "advisory only"},
		"only who can bypass both": {
			func(s *scene, repo *forgetest.GitHubRepo) {
				repo.ProtectPinned("main", "humangate")
				s.ruleset("checks", `{"actor_type": "RepositoryRole", "actor_id": 4}`, pinned)
			},
			[]string{"admin: bypass"}, "advisory only"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, repo := onGitHub(t, asApp, "")
			repo.Hook(t, s.Bot.HookURL(s.Host), false)
			c.make(s, repo)
			same(t, "the ways around", s.ways("advisory"), c.ways)
			says(t, lastLine(s.setup(0, "--yes")), c.after)

			s.setup(0, "--undo", "--yes")
			left := strings.Join(s.settings()[4:], "\n")
			same(t, "the check is left", strings.Contains(strings.ToLower(left), `"humangate`), false)
			if name == "a bypass list" {
				says(t, left, `"depth":3`, `"context":"ci"`, `"strict_required_status_checks_policy":true`)
			}
		})
	}
}

func TestOnGitHubSetupPutsItsOwnRulesetRight(t *testing.T) {
	t.Parallel()
	s, _ := onGitHub(t, asApp, "mode: observe\n")
	s.ruleset("humangate: main", "", `{"context": "ci"}, {"context": "humangate"}`)
	says(t, s.setup(0, "--yes"), `done  make the ruleset "humangate: main" active`, "the policy only observes", "advisory only")
	says(t, s.Administer("GET /rules/branches/main", ""), `"depth":3`, `{"context":"ci"},{"context":"humangate","integration_id":4242}`)
}

func TestAPolicyThatUndoesItselfIsNamed(t *testing.T) {
	t.Parallel()
	s, _ := onGitHub(t, asApp, "branches: [next]\nself_approval: passkey\n")
	s.Work.PushTo(t, "origin", "main:refs/heads/next")
	says(t, s.setup(0, "--yes"), "a pull request of their own, which takes a passkey", "HUMANGATE_GITHUB_CLIENT_ID", "add passkey: true",
		"anyone who may push or merge to main", "rewrite the policy", "advisory only")
	says(t, s.doctor(0), "warn  policy      self_approval: passkey guards only", "fix: add passkey: true")
	s.Advance("main", map[string]string{".humangate.yml": "branches: [next]\nself_approval: passkey\npasskey: true\n"})
	report := s.doctor(1)
	says(t, report, "fail  policy      nobody could approve a gate, which takes a passkey")
	same(t, "a warning of the hole that is closed", strings.Contains(report, "guards only"), false)
}

func TestDoctorFindsABranchThatWaitsForACheckThatNeverComes(t *testing.T) {
	t.Parallel()
	rig.OnBoth(t, func(t *testing.T, host forgetest.Host) {
		s := newScene(t, host, "branches: [main, next]\n")
		s.Bot.Kill() // the protection can be read without it
		for _, branch := range []string{"next", "old"} {
			s.Work.PushTo(t, "origin", "main:refs/heads/"+branch)
		}
		s.Repo.Protect(t, "main", "humangate/build")
		s.Repo.Protect(t, "next", "humangate")
		s.Repo.Protect(t, "old", "humangate/old")
		report := s.doctor(1)
		says(t, report, "fail  protection  nothing can merge into next", "warn  protection  nothing can merge into old")
		same(t, "someone else's check is taken for the bot's", strings.Contains(report, "merge into main"), false)
	})
}

func TestWhatSetupCannotPutRightStopsItBeforeAnyChange(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		spoil       func(*scene, *forgetest.GitHubRepo)
		check, says string
	}{
		"an invalid policy": {func(s *scene, _ *forgetest.GitHubRepo) {
			s.Advance("main", map[string]string{".humangate.yml": "treshold: 3\n"})
		}, "policy", "treshold"},
		"no gated branch": {func(s *scene, _ *forgetest.GitHubRepo) {
			s.Advance("main", map[string]string{".humangate.yml": "branches: [trunk]\n"})
		}, "policy", "no branch matches"},
		"a missing permission": {func(_ *scene, repo *forgetest.GitHubRepo) { repo.WithholdPermission("statuses") }, "rights", "statuses (write)"},
		"another bot's App": {func(s *scene, repo *forgetest.GitHubRepo) {
			repo.Hook(s.t, s.Bot.URL+"/elsewhere", false)
		}, "delivery", "/elsewhere"},
		"a pin to another App": {func(s *scene, _ *forgetest.GitHubRepo) {
			s.ruleset("old", "", `{"context": "humangate", "integration_id": 1}`)
		}, "protection", "nothing can merge"},
		"another secret": {func(s *scene, _ *forgetest.GitHubRepo) {
			s.env = []string{"HUMANGATE_GITHUB_WEBHOOK_SECRET=not-the-one-that-the-bot-has"}
		}, "bot", "HUMANGATE_GITHUB_WEBHOOK_SECRET"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, repo := onGitHub(t, asApp, "")
			c.spoil(s, repo)
			before := s.settings()
			says(t, s.setup(1, "--yes"), c.says)
			says(t, s.doctor(1), "fail  "+c.check, c.says, "fix: ")
			same(t, "the settings", s.settings(), before)
		})
	}
}

func TestDoctorTellsAStoreThatIsDownFromABotThatIs(t *testing.T) {
	t.Parallel()
	s, _ := onGitHub(t, withToken, "")
	redis := rig.StartRedis(t)
	s.Bot.Stop()
	s.Bot.Start(redis.Env())
	s.setup(0, "--yes")
	says(t, s.doctor(0), "ok    store       redis")
	redis.Kill()
	says(t, s.doctor(1), "ok    bot", "fail  store", "fix: start Redis")
}

func TestAFailureOfAnyWriteTakesEverythingBack(t *testing.T) {
	t.Parallel()
	s, repo := onGitHub(t, withToken, "branches: [a, main]\n")
	s.Work.PushTo(t, "origin", "main:refs/heads/a")
	s.dismissBot()
	before := s.settings()
	for _, write := range []string{"PUT /collaborators", "PATCH /repository_invitations", "POST /hooks", "POST /pings", "POST humangate: a", "POST humangate: main"} {
		for _, after := range []bool{false, true} { // the write is lost, or only its reply
			method, text, _ := strings.Cut(write, " ")
			fault := s.Host.(*forgetest.GitHub).Inject(forgetest.GitHubFault{Everyone: true, Times: 1, After: after, Status: http.StatusBadGateway,
				Match: func(r forgetest.GitHubRequest) bool {
					return r.Method == method && strings.Contains(r.Path+r.Body, text)
				}})
			says(t, s.setup(1, "--yes"), "502", "the settings are as they were")
			same(t, "faults at "+write, fault.Hits(), 1)
			same(t, "the settings after a fault at "+write, s.settings(), before)
		}
	}

	// If the check can't be taken back, its webhook must stay.
	repo.Inject(forgetest.GitHubFault{Everyone: true, Status: http.StatusBadGateway, Match: func(r forgetest.GitHubRequest) bool {
		return strings.Contains(r.Body, "humangate: main") || r.Method == http.MethodDelete && strings.Contains(r.Path, "/rulesets/")
	}})
	says(t, s.setup(1, "--yes"), "could not be taken back", "setup --undo")
	says(t, s.Administer("GET /hooks", ""), s.Bot.HookURL(s.Host))
}

func TestTheAdminsTokenGoesOnlyToTheForge(t *testing.T) {
	t.Parallel()
	s, _ := onGitHub(t, withToken, "")
	var visits atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
	t.Cleanup(elsewhere.Close)
	name := "/" + s.Repo.Ref().FullName()
	for _, command := range []string{"setup", "doctor"} {
		says(t, rig.Finish(t, s.OperatorCommand(command, elsewhere.URL+name), 2), "the token goes nowhere else")
	}
	front := newFront(t, s)
	front.intercept.Store(new(func(w http.ResponseWriter, _ string) bool {
		w.Header().Set("Location", elsewhere.URL+"/api/v3/repos"+name)
		w.WriteHeader(http.StatusMovedPermanently)
		return true
	}))
	says(t, rig.Finish(t, front.command("doctor"), 1), "301")
	same(t, "requests to another port", visits.Load(), 0)

	s.env = []string{"HUMANGATE_TOKEN=" + s.Maintainer.Token}
	says(t, s.setup(1, "--yes"), "is not an admin's")
	s.env = []string{"HUMANGATE_TOKEN="}
	says(t, s.doctor(2), "HUMANGATE_TOKEN is not set")

	// A repository's old name leads to it, on the same forge.
	s.env = nil
	old := s.command("setup", "--yes")
	s.Repo.Rename(t)
	says(t, rig.Finish(t, old, 0), "The plan for "+s.RepoURL())
}
