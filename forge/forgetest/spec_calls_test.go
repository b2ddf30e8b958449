//go:build spec

package forgetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

// specCalls reaches the stand-in's routes that the conformance suite doesn't.
// A new route needs an entry here that calls it with success. Each entry gets a
// repository of its own, on a stand-in with the App.
var specCalls = map[string]func(*testing.T, *restScene){
	"one comment and its reactions": func(t *testing.T, s *restScene) {
		comment := fmt.Sprint("/repos/{repo}/issues/comments/", s.Comment(t, s.Agent, 1, "hello"))
		s.want(http.StatusCreated, s.Writer.Token, "POST "+comment+"/reactions", `{"content": "eyes"}`)
		s.want(http.StatusOK, s.Reader.Token, "GET "+comment, "")
		s.want(http.StatusOK, s.Reader.Token, "GET "+comment+"/reactions?content=eyes", "")
	},
	"the combined status": func(_ *testing.T, s *restScene) {
		s.want(http.StatusCreated, s.bot, "POST /repos/{repo}/statuses/{head}", `{"state": "pending"}`)
		s.want(http.StatusOK, s.Reader.Token, "GET /repos/{repo}/commits/{head}/status", "")
	},
	"one membership": func(t *testing.T, s *restScene) {
		_, team, _ := strings.Cut(s.NewTeamWithPending(t, nil, []Account{s.Writer}), "/")
		s.want(http.StatusOK, s.bot, "GET /orgs/{org}/teams/"+team+"/memberships/writer", "")
	},
	"a repository's webhook": func(t *testing.T, s *restScene) {
		settings := fmt.Sprintf(`{"events": ["push"], "config": {"url": %q, "content_type": "json", "secret": "s"}}`, specReceiver(t))
		hook := "/repos/{repo}/hooks/" + idIn(t, s.want(http.StatusCreated, s.Admin.Token, "POST /repos/{repo}/hooks", settings))
		s.want(http.StatusOK, s.Admin.Token, "GET /repos/{repo}/hooks", "")
		s.want(http.StatusOK, s.Admin.Token, "PATCH "+hook, settings)
		s.want(http.StatusNoContent, s.Admin.Token, "POST "+hook+"/pings", "")
		s.SettleDeliveries()
		s.want(http.StatusOK, s.Admin.Token, "GET "+hook+"/deliveries", "")
		s.want(http.StatusNoContent, s.Admin.Token, "DELETE "+hook, "")
	},
	"the App's webhook": func(t *testing.T, s *restScene) {
		app := s.appJWT()
		s.want(http.StatusOK, app, "PATCH /app/hook/config", fmt.Sprintf(`{"url": %q}`, specReceiver(t)))
		s.want(http.StatusOK, app, "GET /app/hook/config", "")
		s.Comment(t, s.Agent, 1, "hello")
		s.SettleDeliveries()
		attempts := decoded[[]struct{ ID int64 }](t, s.want(http.StatusOK, app, "GET /app/hook/deliveries", "").body)
		s.want(http.StatusAccepted, app, fmt.Sprintf("POST /app/hook/deliveries/%d/attempts", attempts[0].ID), "")
	},
	"rulesets": func(t *testing.T, s *restScene) {
		const ruleset = `{"name": "humangate", "target": "branch", "enforcement": "active",
			"conditions": {"ref_name": {"include": ["~DEFAULT_BRANCH"], "exclude": []}},
			"rules": [{"type": "required_status_checks", "parameters": {"strict_required_status_checks_policy": false,
				"required_status_checks": [{"context": "humangate", "integration_id": 4242}]}}]}`
		one := "/repos/{repo}/rulesets/" + idIn(t, s.want(http.StatusCreated, s.Admin.Token, "POST /repos/{repo}/rulesets", ruleset))
		s.want(http.StatusOK, s.Admin.Token, "PUT "+one, ruleset)
		for _, path := range []string{one, "/repos/{repo}/rulesets", "/repos/{repo}/rules/branches/main", "/repos/{repo}/branches"} {
			s.want(http.StatusOK, s.Admin.Token, "GET "+path, "")
		}
		s.want(http.StatusNoContent, s.Admin.Token, "DELETE "+one, "")
	},
	"classic protection": func(_ *testing.T, s *restScene) {
		const protection = "/repos/{repo}/branches/main/protection"
		s.ProtectPinned("main", "humangate")
		s.want(http.StatusOK, s.Admin.Token, "GET "+protection, "")
		s.want(http.StatusOK, s.Admin.Token, "DELETE "+protection+"/required_status_checks/contexts", `{"contexts": ["humangate"]}`)
	},
	"collaborators": func(t *testing.T, s *restScene) {
		invite := func() string {
			return idIn(t, s.want(http.StatusCreated, s.Admin.Token, "PUT /repos/{repo}/collaborators/stranger", `{"permission": "push"}`))
		}
		s.want(http.StatusNoContent, s.Admin.Token, "DELETE /repos/{repo}/invitations/"+invite(), "")
		invitation := invite()
		s.want(http.StatusOK, s.Admin.Token, "GET /repos/{repo}/invitations", "")
		s.want(http.StatusNoContent, s.Stranger.Token, "PATCH /user/repository_invitations/"+invitation, "")
		s.want(http.StatusNoContent, s.Admin.Token, "DELETE /repos/{repo}/collaborators/stranger", "")
	},
	"the installation": func(t *testing.T, s *restScene) {
		installation := idIn(t, s.want(http.StatusOK, s.appJWT(), "GET /orgs/{org}/installation", ""))
		for _, method := range []string{"DELETE", "PUT"} {
			s.want(http.StatusNoContent, s.Admin.Token, fmt.Sprintf("%s /user/installations/%s/repositories/%d", method, installation, s.Ref().ID), "")
		}
	},
	"a file": func(_ *testing.T, s *restScene) {
		s.want(http.StatusOK, s.bot, "GET /repos/{repo}/contents/README.md", "")
	},
	"an App from a manifest": func(t *testing.T, s *restScene) {
		app := decoded[struct{ Permissions, Events json.RawMessage }](t, s.want(http.StatusOK, s.appJWT(), "GET /app", "").body)
		manifest := fmt.Sprintf(`{"url": %q, "redirect_url": %[1]q, "hook_attributes": {"url": %[1]q}, "default_permissions": %s, "default_events": %s}`,
			specReceiver(t), app.Permissions, app.Events)
		resp, err := http.PostForm(s.host.URL()+"/settings/apps/new", url.Values{"manifest": {manifest}})
		noError(t, err)
		defer resp.Body.Close()
		s.want(http.StatusCreated, "", "POST /app-manifests/"+resp.Request.URL.Query().Get("code")+"/conversions", "")
	},
}

// specReceiver returns the URL of a server that takes whatever it is sent.
func specReceiver(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(server.Close)
	return server.URL
}

func idIn(t *testing.T, reply restReply) string {
	t.Helper()
	return fmt.Sprint(decoded[struct{ ID int64 }](t, reply.body).ID)
}
