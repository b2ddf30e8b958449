package forgetest

import (
	"fmt"
	"net/http"
	"testing"
)

func TestAPersonsRepositoriesAreListedWithTheirRights(t *testing.T) {
	t.Parallel()
	g, err := StartGitHub(GitHubOptions{})
	noError(t, err)
	t.Cleanup(g.Close)
	s := newRESTScene(t, g)
	type listed struct {
		Open        int `json:"open_issues_count"`
		Permissions struct{ Push bool }
	}
	for token, want := range map[string]string{s.Writer.Token: "[{1 {true}}]", s.Reader.Token: "[{1 {false}}]", s.Stranger.Token: "[]"} {
		wantSame(t, "the list", fmt.Sprint(decoded[[]listed](t, s.want(http.StatusOK, token, "GET /user/repos", "").body)), want)
	}
	s.want(http.StatusForbidden, s.bot, "GET /user/repos", "")
	s.want(http.StatusUnprocessableEntity, s.Writer.Token, "GET /user/repos?type=all&affiliation=owner", "")
}
