package setup_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"humangate/cmd/humangate/internal/admin"
	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
)

func TestMain(m *testing.M) { rig.Main(m) }

// scene is a repository that is yet to be set up, and a running bot.
type scene struct {
	*rig.Story
	t   *testing.T
	env []string // of the commands, over the bot's own
}

func newScene(t *testing.T, host forgetest.Host, policy string) *scene {
	t.Helper()
	files := map[string]string{"README.md": "hello\n"}
	if policy != "" {
		files[".humangate.yml"] = policy
	}
	return &scene{Story: rig.NewBareStory(t, host, files, rig.StartBot(t, host)), t: t}
}

// onGitHub has a stand-in to itself, since an App has one webhook for all its repositories.
func onGitHub(t *testing.T, options forgetest.GitHubOptions, policy string) (*scene, *forgetest.GitHubRepo) {
	t.Helper()
	host, err := forgetest.StartGitHub(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(host.Close)
	s := newScene(t, host, policy)
	return s, s.Repo.(*forgetest.GitHubRepo)
}

func (s *scene) command(name string, flags ...string) *exec.Cmd {
	cmd := s.OperatorCommand(append([]string{name, s.RepoURL()}, flags...)...)
	cmd.Env = append(cmd.Env, s.env...)
	return cmd
}

func (s *scene) setup(code int, flags ...string) string {
	s.t.Helper()
	return rig.Finish(s.t, s.command("setup", flags...), code)
}

// answering runs setup with a person's answers.
func (s *scene) answering(answers string, code int) string {
	s.t.Helper()
	cmd := s.command("setup")
	cmd.Stdin = strings.NewReader(answers)
	return rig.Finish(s.t, cmd, code)
}

func (s *scene) doctor(code int) string {
	s.t.Helper()
	return rig.Finish(s.t, s.command("doctor"), code)
}

// ways returns who can get around the gate by doctor's JSON, as "who: the verb of how".
func (s *scene) ways(verdict string) []string {
	s.t.Helper()
	var report struct {
		Verdict string
		Ways    []admin.Way `json:"ways_around"`
	}
	if err := json.Unmarshal([]byte(rig.Finish(s.t, s.command("doctor", "--json"), 0)), &report); err != nil {
		s.t.Fatal(err)
	}
	same(s.t, "the verdict", report.Verdict, verdict)
	var ways []string
	for _, way := range report.Ways {
		ways = append(ways, fmt.Sprint(strings.Join(way.Who, ", "), ": ", strings.Fields(way.How)[0]))
	}
	return ways
}

var editTime = regexp.MustCompile(`"updated_at":"[^"]*"`)

// settings returns all that setup could change.
func (s *scene) settings() []string {
	s.t.Helper()
	paths := []string{"/collaborators", "/collaborators/" + s.Cast.Bot.Login + "/permission", "/hooks"}
	if s.Host.Name() == "gitea" {
		paths = append(paths, "/branch_protections")
	} else {
		paths = append(paths, "/invitations", "/rulesets", "/rules/branches/main", "/branches/main/protection")
	}
	var all []string
	for _, path := range paths {
		_, reply := s.TryREST(s.Admin, "GET "+path, "")
		// Gitea lists a hook's events in any order, and writes no checks in two ways.
		reply = strings.ReplaceAll(reply, `"status_check_contexts":null`, `"status_check_contexts":[]`)
		all = append(all, path+" "+regexp.MustCompile(`"events":\[[^]]*]`).ReplaceAllString(editTime.ReplaceAllString(reply, ""), ""))
	}
	return all
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// says fails the test unless text has the phrases, in that order.
func says(t *testing.T, text string, phrases ...string) {
	t.Helper()
	rest, found := text, false
	for _, phrase := range phrases {
		if _, rest, found = strings.Cut(rest, phrase); !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", phrase, text)
		}
	}
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndex(text, "\n")+1:]
}
