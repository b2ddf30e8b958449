package overview

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/botapi"
	"humangate/cmd/humangate/internal/cli"
	"humangate/config"
)

// bot returns a terminal, what it has printed, and the options for a bot that gives one answer to every request.
func bot(t *testing.T, answer string) (*cli.Terminal, *strings.Builder, *Options) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(answer)) }))
	t.Cleanup(server.Close)
	var out strings.Builder
	return cli.NewTerminal(strings.NewReader(""), &out, &out), &out, &Options{Client: config.Client{PublicURL: server.URL, APIToken: config.NewSecret("a-token-that-may-read")}}
}

func TestATitleCannotPassForAnotherColumnOrRow(t *testing.T) {
	t.Parallel()
	term, out, options := bot(t, `{"gates": [
		{"repository": "acme/kb", "number": 1, "state": "waiting", "outcome": "waiting", "author": {"login": "agent"}, "gate_id": "f00d", "reasons": [{"text": "why"}],
		 "title": "x\"  \u2800\u2800approved\t\r\nacme/kb#2\u00a0 \u001b[2K\u202e\u3164"},
		{"repository": "acme/kb", "number": 3, "state": "waiting", "outcome": "waiting", "author": {"login": "agent"}, "gate_id": "beef", "reasons": [{"text": "why"}]}]}`)
	if err := List(t.Context(), term, options, []string{"open"}, 50); err != nil {
		t.Fatal(err)
	}
	var last []string
	for line := range strings.Lines(out.String()) {
		cells := regexp.MustCompile(`  +`).Split(strings.TrimSpace(line), -1)
		last = append(last, strings.Join(cells[8:], "|"))
	}
	if got, want := strings.Join(last, "\n"), "AUTHOR'S TITLE\n"+`"x\" approved acme/kb#2 \x1b[2K\u202e\u3164"`+"\n-"; got != want {
		t.Errorf("the list is:\n%s", out)
	}
}

func TestAPullRequestIsANumberOrItsFullName(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]PullName{
		"12": {"", 12}, " #12\r\n": {"", 12}, "Acme/kb#12": {"Acme/kb", 12}, " acme/kb#12 ": {"acme/kb", 12},
		"": {}, "0": {}, "-1": {}, "acme/kb": {}, "acme/kb#": {}, "kb#12": {}, "a/b/c#12": {}, "acme/kb#1#2": {}, "9999999999": {},
	} {
		var got PullName
		if err := got.UnmarshalText([]byte(text)); got != want || (err != nil) != (want == PullName{}) {
			t.Errorf("%q is %+v: %v", text, got, err)
		}
	}
}

func TestTheAuditSaysWhatWasReadAndRefusesTwoRepositories(t *testing.T) {
	t.Parallel()
	term, out, options := bot(t, `{"events": [{"type": "approved", "files_read": {"marked": 3, "of": 12}}, {"type": "changes_requested", "why": "one\ntwo"}]}`)
	options.Repo = "ACME/kb"
	if err := Audit(t.Context(), term, options, PullName{"acme/kb", 1}, botapi.Filter{}, 50); err != nil {
		t.Fatal(err)
	}
	if got := out.String(); !strings.Contains(got, "approved (3 of 12 files read)") || !strings.HasSuffix(got, `one\ntwo`+"\n") {
		t.Errorf("the audit is:\n%s", got)
	}
	if err := Audit(t.Context(), term, options, PullName{"acme/api", 1}, botapi.Filter{}, 50); err == nil || !strings.Contains(err.Error(), "leave --repo out") {
		t.Errorf("got %v", err)
	}
}

func TestStatsLeaveOutOfTheReadingARepositoryWithNoApprovalFromAPage(t *testing.T) {
	t.Parallel()
	term, out, options := bot(t, `{"repositories": [{"repository": "acme/api", "approved": 9},
		{"repository": "acme/kb", "files_read": {"approvals": 4, "all": 2, "some": 1, "none": 1, "marked": 24, "of": 40, "share": 0.6}}]}`)
	if err := Stats(t.Context(), term, options); err != nil {
		t.Fatal(err)
	}
	const want = `
Approvals from a page, by the files that were marked as read:
REPOSITORY  APPROVALS  ALL  SOME  NONE  FILES READ
acme/kb     4          2    1     1     24 of 40 (60%)
`
	if !strings.HasSuffix(out.String(), want) {
		t.Errorf("the statistics are:\n%s", out)
	}
}
