package forgetest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"humangate/gate"
)

func tokenScene(t *testing.T) *restScene {
	t.Helper()
	g, err := StartGitHub(GitHubOptions{Token: true})
	noError(t, err)
	t.Cleanup(g.Close)
	return newRESTScene(t, g)
}

func TestARepositorysWebhookGetsWhatItSubscribesTo(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	for events, want := range map[string]string{`"push"`: "[ping push]", `"merge_group"`: "[ping merge_group]", `"*"`: "[ping push merge_group]"} {
		s := tokenScene(t)
		s.want(http.StatusCreated, s.Admin.Token, "POST /repos/{repo}/hooks", fmt.Sprintf(`{"events": [%s], "config": {"url": %q}}`, events, receiver.URL))
		s.Enqueue(t, s.Agent, 1)
		var got []string
		for _, d := range s.Deliveries() {
			got = append(got, d.Event)
		}
		wantSame(t, "the deliveries for "+events, fmt.Sprint(got), want)
	}
}

func TestAnArchivedRepositoryIsReadOnly(t *testing.T) {
	t.Parallel()
	s := tokenScene(t)
	const post, pending = "POST /repos/{repo}/statuses/{head}", `{"state": "pending"}`
	s.SetArchived(true)
	s.want(http.StatusForbidden, s.bot, post, pending)
	wantSame(t, "archived", decoded[struct{ Archived bool }](t, s.want(http.StatusOK, s.bot, "GET /repos/{repo}", "").body).Archived, true)
	s.SetArchived(false)
	s.want(http.StatusCreated, s.bot, post, pending)
}

func TestAnEmptyRepositoryHasNoRefsToList(t *testing.T) {
	t.Parallel()
	s := tokenScene(t)
	s.GitHubRepo = s.host.NewEmptyRepo(t)
	const list = "GET /repos/{repo}/git/matching-refs/heads/"
	s.want(http.StatusConflict, s.bot, list, "")
	s.SetRole(t, s.Admin, gate.RoleAdmin)
	s.Import(t, s.Admin, GitHubCommit{Branch: "main"})
	s.want(http.StatusOK, s.bot, list, "")
}
