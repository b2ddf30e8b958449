package forgetest

import (
	"net/http"
	"testing"
)

func TestTheStandInCountsPointsForEachEndpoint(t *testing.T) {
	t.Parallel()
	s := newRESTScene(t, ownGitHub(t, GitHubOptions{}))
	tag := s.want(http.StatusOK, s.bot, readRepo, "").header.Get("ETag")
	for range 899 {
		s.want(http.StatusNotModified, s.bot, readRepo, "", "If-None-Match", tag)
	}
	if s.want(http.StatusForbidden, s.bot, readRepo, "").header.Get("Retry-After") == "" {
		t.Error("the 901st point of a minute doesn't say when to try again")
	}
	s.want(http.StatusOK, s.bot, "GET /repos/{repo}/pulls/1", "")
	s.want(http.StatusOK, s.Writer.Token, readRepo, "")
}
