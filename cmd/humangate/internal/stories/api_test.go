package stories

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"humangate/cmd/humangate/internal/botapi"
	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
	"humangate/internal/stats"
)

type apiError struct{ Message string }

type apiGate struct {
	botapi.Gate
	Digest, Run, Why, Default string
	Options                   []string
	Action                    apiAction
	Risk                      apiRisk
	Decisions                 []struct {
		Type string
		By   gate.Person
	}
	Files   []struct{ Path string }
	Omitted int `json:"files_omitted"`
}

type apiAction struct {
	Op, From, Into string
	Files          int    `json:"files_changed"`
	Hash           string `json:"diff_sha256"`
}

type apiRisk struct {
	Taint               []string `json:"session_taint"`
	Sources             []string
	Destructive, Egress bool
}

type apiPage struct {
	Gates  []apiGate
	Events []botapi.Event
	Next   string `json:"next_cursor"`
}

func readAPI[Answer any](t *testing.T, s *rig.Story, path string) Answer {
	t.Helper()
	return callAPI[Answer](t, s.Bot, readToken, path, "", 200)
}

// readPages follows the cursors, and returns the gates' ids or the events' types.
func readPages(t *testing.T, s *rig.Story, path string) (names []string) {
	t.Helper()
	for cursor := ""; ; {
		page := readAPI[apiPage](t, s, path+cursor)
		for _, g := range page.Gates {
			names = append(names, g.ID)
		}
		for _, e := range page.Events {
			names = append(names, string(e.Type))
		}
		if cursor = "&cursor=" + page.Next; page.Next == "" {
			return names
		}
	}
}

func reportsPath(s *rig.Story, number int) string {
	return fmt.Sprintf("/repos/%s/%s/pulls/%d/reports", s.Host.Name(), s.Repo.Ref().FullName(), number)
}

func equalJSON[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestAReporterTightensAndTakesNothingBack(t *testing.T) {
	t.Parallel()
	rig.OnStandIn(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, map[string]string{"old.txt": "old\n"}, apiTokens...)
		pull := s.Open(rig.Files("src", 2))
		pull.WaitSignal(gate.Success)
		report := func(body string) { callAPI[struct{}](t, s.Bot, reportToken, reportsPath(s, pull.Number), body, 202) }

		// Taint alone gates nothing. An escalation does, and no later report undoes it.
		report(`{"run": "run-1", "session_taint": ["external"]}`)
		report(`{"sources": ["https://example.com/page"], "escalate": true, "reason": "@all <b>look</b>\u202e"}`)
		report(`{"escalate": false, "session_taint": [], "run": "run-2"}`)
		card := pull.WaitCard("with all three reports", func(c rig.Card) bool { return strings.Contains(c.Body, "run-2") })
		pull.WaitSignal(gate.Failure)
		says(t, card.Body, "`harness`", "`external`", "`https://example.com/page`", "`@all <b>look</b>\\u202e`")

		g := readAPI[apiGate](t, s, "/gates/"+card.GateID)
		equalJSON(t, "the action", g.Action, apiAction{"merge", pull.Branch, "main", 2, card.DiffSHA256})
		equalJSON(t, "the risk", g.Risk, apiRisk{Taint: []string{"external"}, Sources: []string{"https://example.com/page"}})
		equalJSON(t, "the options", g.Options, []string{"approve", "approve_narrowed", "deny"})
		equalJSON(t, "the rest", []string{g.State, g.Run, g.Digest, g.Default}, []string{"waiting", "run-2", card.Digest, "deny"})
		says(t, g.Why, "harness")
		if !g.ExpiresAt.Truncate(time.Second).Equal(card.ExpiresAt.Truncate(time.Second)) || !strings.HasPrefix(g.URL, host.URL()) {
			t.Errorf("it expires at %s, and is at %s; the card has %s", g.ExpiresAt, g.URL, card.ExpiresAt)
		}

		pull.Approve(s.Maintainer)
		pull.WaitSignal(gate.Success)
		equalJSON(t, "the audit", readPages(t, s, "/audit?order=asc&limit=2"),
			[]string{"cleared", "reported", "reported", "held", "opened", "reported", "approved"})
		says(t, callAPI[apiError](t, s.Bot, reportToken, reportsPath(s, 999), "{}", 404).Message, "no pull request")
	})
}

func TestTheRecordAsJSONAndInATerminal(t *testing.T) {
	t.Parallel()
	s := rig.NewStory(t, rig.GitHub(t), map[string]string{"old.txt": "old\n", ".humangate.yml": `
rules: [{name: network, kind: egress, paths: [/net/]}]
agents: [{login: ` + rig.GitHub(t).Cast().Agent.Login + `, paths: ["*"], budget: {files: 500, per: 1d}, until: 2999-01-01}]
`}, apiTokens...)
	repo := s.Repo.Ref().FullName()
	s.Open(rig.Files("docs", 1)).WaitSignal(gate.Success)
	mass := s.Open(rig.Files("src", 120))
	voided := mass.WaitState("waiting")
	mass.Push(map[string]string{"src/more.txt": "more\n"})
	mass.Refused(s.Writer, "/approve "+mass.WaitState("waiting").Digest)
	approved := mass.Approve(s.Maintainer)
	risky := s.Open(map[string]string{"net/allow.txt": "*\n", "old.txt": ""})
	risky.WaitState("waiting")
	risky.Accepted(s.Maintainer, "/deny not \x1b[31mthat")
	denied := risky.WaitState("denied")
	waiting := s.Open(rig.Files("lib", 10)).WaitState("waiting")

	for query, want := range map[string][]string{
		"limit=1":                         {waiting.GateID, denied.GateID, approved.GateID, voided.GateID},
		"state=waiting":                   {waiting.GateID},
		"state=denied,approved&limit=1":   {denied.GateID, approved.GateID},
		"state=denied,approved&order=asc": {approved.GateID, denied.GateID},
		"state=ended&outcome=waiting":     {voided.GateID},
		"forge=gitea":                     nil,
		"until=2020-01-01":                nil,
		"state=waiting&since=2999-01-01":  nil,
		fmt.Sprintf("repo=%s&number=%d", strings.ToUpper(repo), mass.Number): {approved.GateID, voided.GateID},
	} {
		equalJSON(t, query, readPages(t, s, "/gates?"+query), want)
	}
	for query, want := range map[string][]string{
		"gate_id=" + approved.GateID:                         {"approved", "refused", "opened"},
		"actor=" + s.Maintainer.Login + "&limit=1":           {"denied", "approved"},
		"type=cleared,ended&repo=" + repo:                    {"ended", "cleared"},
		fmt.Sprintf("repo=%s&number=%d", repo, risky.Number): {"denied", "opened"},
	} {
		equalJSON(t, query, readPages(t, s, "/audit?"+query), want)
	}
	listed, whole := readAPI[apiPage](t, s, "/gates?state=approved").Gates[0], readAPI[apiGate](t, s, "/gates/"+approved.GateID)
	equalJSON(t, "files listed, omitted and in all", []int{len(listed.Files), listed.Omitted, len(whole.Files)}, []int{100, 21, 121})
	if d := whole.Decisions; len(d) != 1 || d[0].Type != "approve" || d[0].By.ID != s.Maintainer.ID {
		t.Errorf("the decisions are %+v", d)
	}
	equalJSON(t, "the risk", readAPI[apiGate](t, s, "/gates/"+denied.GateID).Risk, apiRisk{[]string{}, []string{}, true, true})
	equalJSON(t, "a void gate's options", readAPI[apiGate](t, s, "/gates/"+voided.GateID).Options, []string{})
	figures := readAPI[stats.Stats](t, s, "/stats?repo="+repo)
	equalJSON(t, "the statistics", []float64{*figures.GatedShare, *figures.ApprovalRate, float64(figures.Gates)}, []float64{0.75, 0.5, 4})

	run := func(code int, args ...string) string {
		t.Helper()
		cmd := exec.Command(rig.Binary(t), args...)
		cmd.Env = append(rig.Environ(), "HUMANGATE_PUBLIC_URL="+s.Bot.URL+"/", "HUMANGATE_API_TOKEN="+readToken)
		out, err := cmd.CombinedOutput()
		if err != nil && !errors.As(err, new(*exec.ExitError)) || cmd.ProcessState.ExitCode() != code || strings.Contains(string(out), "\x1b") {
			t.Fatalf("%q: %v, want exit code %d and no escape in:\n%s", args, err, code, out)
		}
		t.Logf("humangate %s\n%s", strings.Join(args, " "), out)
		return string(out)
	}
	if open := run(0, "list"); !strings.Contains(open, waiting.GateID) || strings.Count(open, "\n") != 2 {
		t.Error("only the waiting gate is open")
	}
	says(t, run(0, "list", "--state", "all", "--repo", repo, "--since", "1d"), "ended (waiting)", "denied", fmt.Sprint(repo, "#", mass.Number))
	says(t, run(0, "list", "--state", "all", "--limit", "1"), "raise --limit")
	says(t, run(0, "stats"), "3 (75%)", "1 (50%)", "threshold", "src/")
	says(t, run(0, "audit", "--type", "denied"), s.Maintainer.Login, "that")
	var events []botapi.Event
	if err := json.Unmarshal([]byte(run(0, "audit", "--json", "--gate", approved.GateID)), &events); err != nil || len(events) != 3 || events[0].Hash != approved.DiffSHA256 {
		t.Errorf("the audit as JSON: %+v, %v", events, err)
	}
	says(t, run(1, "stats", "--repo", "acme/unknown"), "knows no repository")
	says(t, run(1, "list", "--api-token", "wrong"), "refuses HUMANGATE_API_TOKEN")
	says(t, run(2, "audit", "--since", "yesterday"), "is no time")
}

func TestTheAPIRefusesClearly(t *testing.T) {
	t.Parallel()
	redis := rig.StartRedis(t)
	s := rig.NewStory(t, rig.GitHub(t), nil, append(slices.Clone(apiTokens), redis.Env())...)
	pull := s.Open(rig.Files("src", 1))
	pull.WaitSignal(gate.Success)
	reports, noGate := reportsPath(s, pull.Number), "/gates/"+strings.Repeat("0", 32)
	reads := []string{"/gates", noGate, "/audit", "/stats"}

	for _, token := range []string{"", "wrong", reportToken} {
		for _, path := range reads {
			callAPI[apiError](t, s.Bot, token, path, "", 401)
		}
	}
	for _, token := range []string{"", "wrong", readToken} {
		callAPI[apiError](t, s.Bot, token, reports, `{"escalate": true}`, 401)
	}
	for path, cause := range map[string]string{
		"/gates?status=waiting": `no parameter "status"`, "/gates?state=open": "any of waiting", "/gates?limit=201": "1 to 200",
		"/gates?limit=x": "whole number", "/audit?number=1": "needs repo", "/audit?since=monday": "is no time", "/audit?cursor=%00": "cursor",
		"/audit?type=deny": "any of cleared", "/audit?order=up": "asc or desc", "/stats?since=2999-01-01": "future", "/stats?since=2020-02-01&until=2020-01-01": "before until",
	} {
		says(t, callAPI[apiError](t, s.Bot, readToken, path, "", 400).Message, cause)
	}
	for _, body := range []string{`{"escalated": true}`, `{"escalate": "yes"}`, `{"sources": "one"}`, `{} {"escalate": true}`, `null`, `[]`, `{`, ` `} {
		says(t, callAPI[apiError](t, s.Bot, reportToken, reports, body, 400).Message, "malformed")
	}
	callAPI[apiError](t, s.Bot, reportToken, reports, `{"reason": "`+strings.Repeat("x", 64<<10)+`"}`, 413)
	callAPI[apiError](t, s.Bot, reportToken, "/repos/gitea/"+s.Repo.Ref().FullName()+"/pulls/1/reports", "{}", 404)
	callAPI[apiError](t, s.Bot, readToken, noGate, "", 404)
	equalJSON(t, "the audit after all that", readPages(t, s, "/audit?limit=200"), []string{"cleared"})

	redis.Kill()
	callAPI[apiError](t, s.Bot, readToken, "/gates", "", 503)
	callAPI[apiError](t, s.Bot, reportToken, reports, "{}", 503)

	off := rig.StartBot(t, s.Host)
	for _, path := range reads {
		callAPI[apiError](t, off, "", path, "", 404)
	}
	callAPI[apiError](t, off, "", reports, "{}", 404)
}
