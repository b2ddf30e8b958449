package setup_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/forge/gitea"
	"humangate/gate"
)

const giteaWriters = "agent, maintainer, owner, second-maintainer, writer"

func (s *scene) dismissBot() {
	s.Repo.SetRole(s.t, forgetest.Account{Person: s.Cast.Bot}, gate.RoleNone)
}

// pushes reports whether Gitea lets the account add a file straight to main.
func (s *scene) pushes(as forgetest.Account, path string) bool {
	pushed, _ := s.TryREST(as, "POST /contents/"+path, fmt.Sprintf(`{"branch": "main", "content": %q}`, base64.StdEncoding.EncodeToString([]byte(path))))
	return pushed
}

// forces reports whether Gitea lets the account force a merge.
func (s *scene) forces(as forgetest.Account, pull *rig.Pull) bool {
	same(s.t, "an ordinary merge while red", pull.Merge(as), false) // which waits until Gitea has looked for conflicts
	merged, _ := s.TryREST(as, fmt.Sprintf("POST /pulls/%d/merge", pull.Number), `{"Do": "merge", "force_merge": true}`)
	return merged
}

// forges reports whether the account can post the check and merge. The bot is
// frozen, since it would race to put the status right.
func (s *scene) forges(as forgetest.Account, pull *rig.Pull) bool {
	s.Bot.Pause()
	defer s.Bot.Resume()
	s.Repo.PostStatus(s.t, as, pull.Head(), pull.Context, gate.Success)
	return pull.Merge(as)
}

type giteaRule struct {
	Name      string   `json:"rule_name"`
	Contexts  []string `json:"status_check_contexts"`
	Approvals int      `json:"required_approvals"`
	Stale     bool     `json:"ignore_stale_approvals"`
}

func (s *scene) rules() (rules []giteaRule) {
	if err := json.Unmarshal([]byte(s.Administer("GET /branch_protections", "")), &rules); err != nil {
		s.t.Fatal(err)
	}
	return rules
}

func TestOnGiteaFromNothingToEnforcedAndBack(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Gitea(t), "")
	s.dismissBot()
	mass, small := s.Open(rig.Files("src", 12)), s.Open(rig.Files("notes", 1))
	bare := s.settings()

	says(t, s.doctor(1), "ok    bot", "ok    store", "fail  rights", "fix: humangate setup "+s.RepoURL(), "fail  delivery", "ok    policy", "fail  protection", "not working")
	says(t, s.setup(0, "--dry-run"), "1. make humangate an admin", "2. create a webhook", "3. prove", "4. have the open", "5. add a rule for main", "--merge-allow-list", "dry run")
	says(t, s.answering("", 1), "nothing was changed")
	same(t, "the settings before a yes", s.settings(), bare)

	says(t, s.setup(0, "--yes"), "done  make", "done  create", "done  a test delivery", "judged: 2", "done  add a rule", "advisory only")
	same(t, "the statuses when setup ends", []gate.Signal{mass.Status().Signal, small.Status().Signal}, []gate.Signal{gate.Failure, gate.Success})
	wired := s.settings()
	says(t, s.setup(0, "--yes"), "nothing to change")
	same(t, "the settings after a second run", s.settings(), wired)

	// What doctor names works, and nothing else does.
	same(t, "the ways around", s.ways("advisory"), []string{giteaWriters + ": post"})
	same(t, "the owner forces a merge", s.forces(s.Admin, mass), false)
	same(t, "the owner pushes", s.pushes(s.Admin, "a"), false)
	same(t, "the agent posts the check and merges", s.forges(s.Agent, mass), true)

	says(t, s.answering("y\n", 0), "Switch the merge allow-list on?", "done  in the rule for main, let only humangate merge")
	same(t, "doctor's last word", lastLine(s.doctor(0)), "enforced")
	second := s.Open(rig.Files("more", 12))
	second.WaitSignal(gate.Failure)
	same(t, "the owner forces a merge", s.forces(s.Admin, second), false)
	same(t, "the owner posts the check and merges", s.forges(s.Admin, second), false)
	small.Accepted(s.Writer, "/merge") // the 👍 follows Gitea's answer, so the kill below cuts no merge short
	same(t, "the bot has merged", s.Repo.Pull(t, small.Number).Merged, true)

	second.WaitSignal(gate.Failure)
	s.Bot.Kill()
	says(t, s.doctor(1), "fail  bot", "doesn't answer", "skip  store", "skip  delivery", "ok    protection")
	says(t, s.setup(0, "--undo", "--yes"), "done  take the check humangate out", "switch off its merge allow-list", "done  delete webhook")
	same(t, "the agent merges once it is undone", second.Merge(s.Agent), true)
	says(t, s.setup(0, "--undo", "--yes"), "nothing to change")
}

func TestOnGiteaEachBranchGetsItsOwnCheckAndOtherProtectionStays(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Gitea(t), "branches: [main, docs, 'release/*']\n")
	for _, branch := range []string{"docs", "release/V{1}", "release/2"} {
		s.Work.PushTo(t, "origin", "main:refs/heads/"+branch)
	}
	s.Administer("POST /branch_protections", `{"rule_name": "release/*", "required_approvals": 1, "ignore_stale_approvals": true,
		"enable_status_check": true, "status_check_contexts": ["ci"]}`)
	s.Administer("POST /branch_protections", `{"rule_name": "docs", "enable_status_check": true, "required_approvals": 2}`)
	s.Repo.Hook(t, s.Bot.URL+"/healthz", false) // someone else's
	s.Administer("POST /hooks", fmt.Sprintf(`{"type": "gitea", "active": true, "events": ["push"], "config": {"url": %q, "content_type": "json"}}`, s.Bot.HookURL(s.Host)))
	shared := giteaRule{"release/*", []string{"ci"}, 1, true}

	says(t, s.setup(0, "--yes"), "copy the rule release/* for release/2 alone", "done  create a webhook", "done  add a rule for main", "done  delete webhook")
	same(t, "the rules", s.rules(), []giteaRule{
		{`release/V\{1\}`, []string{"ci", `humangate/release/~v\{1\}`}, 1, true},
		{"release/2", []string{"ci", "humangate/release/2"}, 1, true},
		shared,
		{"docs", []string{"*", "humangate/docs"}, 2, false},
		{"main", []string{"humangate"}, 0, false},
	})
	says(t, s.doctor(0), "gates docs, main, release/2, release/V{1}", "warn  protection  a new branch that matches release/*", "advisory only")

	// The quoted check is the one that the bot posts.
	pull := s.OpenInto("release/V{1}", rig.Files("fix", 1))
	pull.Context = "humangate/release/~v{1}"
	pull.WaitSignal(gate.Success)
	s.Repo.PostStatus(t, s.Writer, pull.Head(), "ci", gate.Success)
	same(t, "merged without the review that the shared rule asks for", pull.Merge(s.Writer), false)
	s.Repo.Review(t, s.Maintainer, pull.Number, "", true)
	same(t, "merged", pull.Merge(s.Writer), true)

	s.setup(0, "--undo", "--yes")
	same(t, "the rules after undoing", s.rules(), []giteaRule{shared, {"docs", []string{"*"}, 2, false}})
	says(t, s.Administer("GET /hooks", ""), "/healthz")
}

func TestOnGiteaDoctorNamesEachHoleAndEachIsReal(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Gitea(t), "approvers: [maintainer, second-maintainer]\n")
	s.Repo.Hook(t, s.Bot.HookURL(s.Host), true)
	s.Repo.(*forgetest.GiteaRepo).DemoteBot(t)
	team := s.Repo.NewTeam(t, s.Writer)[len("acme/"):]
	s.Administer("POST /branch_protections", `{"rule_name": "main", "enable_status_check": true, "status_check_contexts": ["humangate"],
		"enable_merge_whitelist": true, "merge_whitelist_usernames": ["maintainer"], "unprotected_file_patterns": "*.txt",
		"enable_push": true, "enable_push_whitelist": true, "push_whitelist_teams": ["`+team+`"]}`)
	pull := s.Open(rig.Files("src", 12))
	pull.WaitSignal(gate.Failure)

	same(t, "the ways around", s.ways("advisory"), []string{"maintainer: post", "maintainer: force", "writer: push", giteaWriters + ": push"})
	same(t, "the owner, who is not on the list, forces a merge", s.forces(s.Admin, pull), false)
	same(t, "the maintainer forces a merge", s.forces(s.Maintainer, pull), true)
	same(t, "the team's writer pushes", s.pushes(s.Writer, "a.go"), true)
	same(t, "the agent pushes", s.pushes(s.Agent, "b.go"), false)
	same(t, "the agent pushes an unprotected file", s.pushes(s.Agent, "b.txt"), true)

	says(t, s.answering("", 1), "replaces the allow-list (maintainer)", "Go ahead?")

	// A bot that is no admin can't see roles, which matters once the policy asks for one.
	says(t, s.doctor(0), "warn  rights", "can't tell who the admins are")
	s.Administer("PATCH /branch_protections/main", `{"enable_push": true, "enable_push_whitelist": false}`)
	s.Advance("main", map[string]string{".humangate.yml": "threshold: 5\n"})
	says(t, s.doctor(1), "fail  policy", "nobody could approve a gate: it takes 1 of role:admin")
}

func TestOnGiteaAWebhookWithAnotherSecretIsMadeAgain(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Gitea(t), "")
	s.Administer("POST /hooks", fmt.Sprintf(`{"type": "gitea", "active": true, "events": ["pull_request", "push", "delete", "status"],
		"config": {"url": %q, "content_type": "json", "secret": "an old one"}}`, s.Bot.HookURL(s.Host)))
	doctor := s.command("doctor")
	rig.Begin(t, doctor) // both wait the same 20 s
	s.Bot.WaitLog("a delivery was not accepted")
	says(t, s.setup(0, "--yes"), "It doesn't work", "done  create a webhook", "done  a test delivery", "done  delete webhook")
	says(t, rig.Finish(t, doctor, 1), "fail  delivery", "ALLOWED_HOST_LIST")
	says(t, s.doctor(0), "ok    delivery")
}

func TestOnGiteaAFailureOrCtrlCTakesEverythingBack(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Gitea(t), "approvers: [nobody]\nbranches: [a, b, main]\n")
	s.Repo.(*forgetest.GiteaRepo).DemoteBot(t)
	before := s.settings()
	says(t, s.setup(1, "--yes"), "back  create a webhook", "back  make humangate an admin", "nobody could approve", "as they were")
	same(t, "the settings after a failure", s.settings(), before)

	// Ctrl-C comes with the last step, when a rule has been edited and one added.
	s.Advance("main", map[string]string{".humangate.yml": "branches: [a, b, main]\n"})
	s.Work.PushTo(t, "origin", "main:refs/heads/a")
	s.Work.PushTo(t, "origin", "main:refs/heads/b")
	s.Administer("POST /branch_protections", `{"rule_name": "a", "enable_status_check": true}`) // which lists its checks as null
	s.dismissBot()
	before = s.settings()
	front := newFront(t, s)
	cmd := front.command("setup", "--yes", "--merge-allow-list")
	release := front.hold(`"rule_name":"main"`)
	rig.Begin(t, cmd)
	release(func() error { return cmd.Process.Signal(os.Interrupt) })
	says(t, rig.Finish(t, cmd, 1), "back  add a rule for b", "back  in the rule for a", "back  create a webhook", "back  make", "interrupted; the settings are as they were")
	same(t, "the settings after Ctrl-C", s.settings(), before)
}

// asOwner makes a request outside the repository, by password, as making a token demands.
func (s *scene) asOwner(request, body string, reply *giteaMade) {
	s.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequest(method, s.Host.URL()+"/api/v1"+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	req.SetBasicAuth(s.Admin.Login, s.Admin.Password)
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		s.t.Fatal(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices || reply != nil && json.NewDecoder(resp.Body).Decode(reply) != nil {
		s.t.Fatalf("%s: %s", request, resp.Status)
	}
}

type giteaMade struct {
	ID    int64
	Token string `json:"sha1"`
}

func TestOnGiteaTokensThatSeeOrMayDoTooLittle(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Gitea(t), "")
	name := s.Repo.Ref().Name
	var reading giteaMade
	s.asOwner("POST /users/"+s.Admin.Login+"/tokens", `{"name": "`+name+`", "scopes": ["read:repository", "read:user"]}`, &reading)

	s.env = []string{"HUMANGATE_TOKEN=" + reading.Token}
	s.dismissBot()
	says(t, s.setup(1, "--yes"), "write:repository", "the settings are as they were")

	// An admin who can't see into the teams can't tell a writer from a reader.
	writer, lesser := s.Host.NewAccount(t), giteaMade{}
	team := s.Repo.(*forgetest.GiteaRepo).NewHiddenTeam(t, writer)
	s.asOwner("POST /orgs/acme/teams", `{"name": "`+name+`", "permission": "read", "units": ["repo.code", "repo.pulls"]}`, &lesser)
	s.asOwner(fmt.Sprintf("PUT /teams/%d/repos/acme/%s", lesser.ID, name), "", nil)
	s.Administer("POST /branch_protections", `{"rule_name": "main", "enable_status_check": true, "status_check_contexts": ["humangate"],
		"enable_merge_whitelist": true, "merge_whitelist_usernames": ["`+writer.Login+`"]}`)
	s.env = []string{"HUMANGATE_TOKEN=" + s.Maintainer.Token}
	says(t, rig.Finish(t, s.command("doctor", "--json"), 1), `"ways_around"`, writer.Login, "post a green status")

	owner, err := gitea.New(gitea.Options{URL: s.Host.URL(), Token: s.Admin.Token})
	if err != nil {
		t.Fatal(err)
	}
	if in, err := owner.InTeam(t.Context(), s.Repo.Ref(), team, writer.Person); !in {
		t.Error("the owner can't read a team that they are not in:", err)
	}

	s.env = []string{"HUMANGATE_GITEA_TOKEN=" + reading.Token}
	s.Bot.Stop()
	s.Bot.Start(s.env...)
	says(t, s.setup(1, "--yes"), "lacks the scope write:repository, write:issue, read:organization")
}
