// Package browser tests the pages and passkeys on the built program: in
// Chromium against a real Gitea, and over plain HTTP against the GitHub stand-in.
package browser

import (
	"encoding/json"
	"errors"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestMain(m *testing.M) {
	defer closeChromium()
	rig.Main(m)
}

const (
	apiToken      = "reads-the-audit-trail-0123456789"
	reporterToken = "posts-reports-0123456789abcdefgh"
)

// site is a story whose bot serves pages.
type site struct {
	*rig.Story
	t   testing.TB
	url string   // the public one
	env []string // the bot's settings
}

func onGitea(t testing.TB, files map[string]string) *site {
	t.Helper()
	host := rig.Gitea(t)
	return newSite(t, host, files, func(callback string) (string, string) { return host.NewOAuthApp(t, callback) })
}

// onGitHub has a stand-in to itself. env overrides the bot's settings.
func onGitHub(t testing.TB, options forgetest.GitHubOptions, tokenLifetime time.Duration, files map[string]string, env ...string) *site {
	t.Helper()
	host, err := forgetest.StartGitHub(options)
	check(t, err)
	t.Cleanup(host.Close)
	return newSite(t, host, files, func(callback string) (string, string) { return host.NewOAuthApp(callback, tokenLifetime) }, env...)
}

func onApp(t testing.TB, files map[string]string, env ...string) *site {
	t.Helper()
	return onGitHub(t, forgetest.GitHubOptions{}, 8*time.Hour, files, env...)
}

func newSite(t testing.TB, host forgetest.Host, files map[string]string, register func(callback string) (id, secret string), env ...string) *site {
	t.Helper()
	bot := rig.NewBot(t, host)
	s := &site{t: t, url: strings.Replace(bot.URL, "127.0.0.1", "localhost", 1)}
	id, secret := register(s.url + "/auth/" + host.Name() + "/callback")
	forge := "HUMANGATE_" + strings.ToUpper(host.Name())
	s.env = append([]string{"HUMANGATE_PUBLIC_URL=" + s.url, forge + "_CLIENT_ID=" + id, forge + "_CLIENT_SECRET=" + secret,
		"HUMANGATE_API_TOKEN=" + apiToken, "HUMANGATE_REPORTER_TOKENS=harness:" + reporterToken}, env...)
	bot.Start(s.env...)
	s.Story = rig.NewStoryWith(t, host, files, bot)
	return s
}

func policy(text string) map[string]string { return map[string]string{".humangate.yml": text} }

func (s *site) github() *forgetest.GitHub { return s.Host.(*forgetest.GitHub) }

func (s *site) page(card rig.Card) string { return s.url + "/gates/" + card.GateID }

// command runs the program with the bot's settings, as its operator would.
func (s *site) command(args ...string) (stdout, stderr string, code int) {
	s.t.Helper()
	var out, errOut strings.Builder
	cmd := exec.Command(rig.Binary(s.t), args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(append(rig.Environ(), s.Host.Env()...), s.env...), &out, &errOut
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

func (s *site) operator(args ...string) string {
	s.t.Helper()
	stdout, stderr, code := s.command(append([]string{"passkey"}, args...)...)
	if code != 0 {
		s.t.Fatalf("passkey %q exited with %d: %s", args, code, stderr)
	}
	return strings.TrimSpace(stdout)
}

func (s *site) api(method, path, token, body string) reply {
	s.t.Helper()
	req, err := http.NewRequest(method, s.Bot.URL+"/api/v1"+path, strings.NewReader(body))
	check(s.t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	got := s.anonymous().do(req)
	if got.code >= http.StatusMultipleChoices {
		s.t.Fatalf("%s %s: %d %s", method, path, got.code, got.body)
	}
	return got
}

var apiDescription = sync.OnceValues(func() (*openapi3.T, error) {
	return openapi3.NewLoader().LoadFromFile("../../../../docs/openapi.yaml")
})

// audited returns the audit trail's events of one type. Each must be as docs/openapi.yaml describes it.
func (s *site) audited(what gate.EventType) (events []gate.Event) {
	s.t.Helper()
	description, err := apiDescription()
	check(s.t, err)
	schema := *description.Components.Schemas["Event"].Value
	schema.AdditionalProperties.Has = new(false)
	var page struct{ Events []json.RawMessage }
	check(s.t, json.Unmarshal([]byte(s.api(http.MethodGet, "/audit?limit=200&type="+string(what), apiToken, "").body), &page))
	for _, text := range page.Events {
		var e gate.Event
		var fields any
		check(s.t, errors.Join(json.Unmarshal(text, &e), json.Unmarshal(text, &fields)))
		check(s.t, schema.VisitJSON(fields))
		events = append(events, e)
	}
	return events
}

// undecided fails if anyone has voted on, or decided, any gate.
func (s *site) undecided() {
	s.t.Helper()
	for _, what := range []gate.EventType{gate.EventVoted, gate.EventApproved, gate.EventNarrowed, gate.EventDenied, gate.EventDelegated} {
		if events := s.audited(what); len(events) > 0 {
			s.t.Fatalf("the audit trail has %+v", events)
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func says(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("%q is missing from:\n%.6000s", word, text)
		}
	}
}

func lacks(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			t.Fatalf("%q should not be in:\n%.6000s", word, text)
		}
	}
}
