package setup_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
)

// fewerEvents is what the first release subscribed a repository's webhook to.
const fewerEvents = `["issue_comment", "pull_request", "pull_request_review", "push", "repository", "status"]`

func TestAWebhookWithFewerEventsWorksAndIsUpgraded(t *testing.T) {
	t.Parallel()
	s, repo := onGitHub(t, withToken, "")
	repo.Protect(t, "main", "humangate")
	s.Administer("POST /hooks", fmt.Sprintf(`{"events": %s, "config": {"url": %q, "content_type": "json", "secret": %q}}`,
		fewerEvents, s.Bot.HookURL(s.Host), s.setting("HUMANGATE_GITHUB_WEBHOOK_SECRET")))

	says(t, s.doctor(0), "warn  delivery    the webhook leaves out the events merge_group, pull_request_review_comment", "fix: humangate setup", "ok    delivery")
	says(t, s.setup(0, "--yes"), "done  subscribe webhook", "to merge_group, pull_request_review_comment too")
	same(t, "a warning after the upgrade", strings.Contains(s.doctor(0), "warn  delivery"), false)
}

func TestAnAppWithFewerEventsWorksAndIsToldWhatToTick(t *testing.T) {
	t.Parallel()
	s, _ := onGitHub(t, asApp, "")
	front := newFront(t, s)
	front.intercept.Store(new(func(w http.ResponseWriter, request string) bool {
		if !strings.HasSuffix(request, "/installation ") {
			return false
		}
		_, _ = io.WriteString(w, `{"events": `+fewerEvents+`, "permissions": {"metadata": "read", "contents": "read", "issues": "read",
			"members": "read", "merge_queues": "read", "pull_requests": "write", "statuses": "write"}}`)
		return true
	}))
	const lacks = "the App lacks the event merge_group, the event pull_request_review_comment"
	says(t, rig.Finish(t, front.command("setup", "--yes"), 0), "Warning: "+lacks, "enforced")
	says(t, rig.Finish(t, front.command("doctor"), 0), "warn  rights      "+lacks, "fix: add that in the App's settings")
}

// setting returns one of the forge's settings that the bot has.
func (s *scene) setting(name string) string {
	s.t.Helper()
	for _, entry := range s.Host.Env() {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	s.t.Fatal(name, "is not set")
	return ""
}
