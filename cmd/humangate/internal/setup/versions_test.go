package setup_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"humangate/bot"
	"humangate/cmd/humangate/internal/rig"
)

// playing returns a front through which Gitea answers as another release would. That
// one has no status event, tests only refs that exist, and has its own name for
// the setting that binds admins.
func playing(t *testing.T, s *scene, version, bindsAdmins string) *front {
	forge, err := url.Parse(s.Host.URL())
	check(t, err)
	const giteas = `"block_admin_merge_override"`
	asked := strings.NewReplacer(`,"status"]`, "]", `"`+bindsAdmins+`"`, giteas, giteas, `"unknown"`)
	answered := strings.NewReplacer(giteas, `"`+bindsAdmins+`"`, `"pull_request_review"`, `"pull_request_review_approved"`)
	rewrite := func(body io.Reader, with *strings.Replacer) []byte {
		text, _ := io.ReadAll(body) // one that is cut short fails the command
		return []byte(with.Replace(string(text)))
	}
	proxy := httputil.NewSingleHostReverseProxy(forge)
	proxy.ModifyResponse = func(reply *http.Response) error {
		defer reply.Body.Close()
		reply.Header.Del("Content-Length")
		reply.Body = io.NopCloser(bytes.NewReader(rewrite(reply.Body, answered)))
		return nil
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/api/v1/version":
			fmt.Fprintf(w, `{"version": %q}`, version)
		case strings.HasPrefix(r.URL.Query().Get("ref"), bot.ProbePrefix):
			http.NotFound(w, r)
		default:
			body := rewrite(r.Body, asked)
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
			r.Header.Del("Accept-Encoding")
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return &front{scene: s, url: server.URL}
}

func TestSetupOnForgejoAndOlderGitea(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Gitea(t), "")
	bare := s.settings()

	old := playing(t, s, "1.21.11", "none")
	says(t, rig.Finish(t, old.command("setup", "--yes"), 1), "Gitea 1.21.11 is too old", "needs Gitea 1.22 or Forgejo 7.0")
	says(t, rig.Finish(t, old.command("doctor"), 1), "fail  forge")

	for _, c := range []struct {
		version, setting string
		binds            bool
	}{{"11.0.1+gitea-1.22.0", "apply_to_admins", true}, {"1.22.6", "none", false}} {
		front := playing(t, s, c.version, c.setting)
		done := rig.Finish(t, front.command("setup", "--yes"), 0)
		says(t, done, "found only by the next sweep", "done  a test delivery", "done  add a rule for main")
		says(t, s.Administer("GET /branch_protections/main", ""), fmt.Sprintf(`"block_admin_merge_override":%t`, c.binds))
		says(t, rig.Finish(t, front.command("setup", "--yes"), 0), "nothing to change")
		report := rig.Finish(t, front.command("doctor"), 0)
		says(t, report, "warn  forge", "found only by the next sweep", "ok    delivery", "ok    protection")
		same(t, "setup says that admins are bound", strings.Contains(done, "of admins too"), c.binds)
		same(t, "doctor says that they can force a merge", strings.Contains(report, "force a merge"), !c.binds)
		rig.Finish(t, front.command("setup", "--undo", "--yes"), 0)
		same(t, "the settings after undoing", s.settings(), bare)
	}
}

func TestARuleThatRequiresEveryStatusIsNotWeakenedWhereAGlobTakesOne(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Gitea(t), "")
	s.Administer("POST /branch_protections", `{"rule_name": "main", "enable_status_check": true}`)
	before := s.settings()
	for _, version := range []string{"11.0.1+gitea-1.22.0", "1.23.8"} {
		front := playing(t, s, version, "none")
		says(t, rig.Finish(t, front.command("setup", "--yes"), 1), "the rule main requires every status", "list there by name")
	}
	same(t, "the settings", s.settings(), before)
}
