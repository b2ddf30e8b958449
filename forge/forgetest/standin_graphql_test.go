package forgetest

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"humangate/gate"
)

// ask sends a query in which REPO stands for the field of the scene's repository.
func (s *restScene) ask(status int, token, query string) restReply {
	s.t.Helper()
	ref := s.Ref()
	body, err := json.Marshal(map[string]string{"query": strings.Replace(query, "REPO", `repository(owner: "`+ref.Owner+`", name: "`+ref.Name+`")`, 1)})
	noError(s.t, err)
	return s.want(status, token, "POST /api/graphql", string(body))
}

func TestTheStandInsGraphQLIsStrict(t *testing.T) {
	t.Parallel()
	s := newRESTScene(t, ownGitHub(t, GitHubOptions{}))
	s.want(http.StatusCreated, s.bot, "POST /repos/{repo}/issues/1/comments", `{"body": "hello"}`)
	gone := s.host.NewAccount(t)
	noError(t, s.repo.SetRole(gone.Person, gate.RoleRead))
	s.Comment(t, gone, 1, "goodbye")
	s.host.DeleteAccount(gone)
	says := func(token, query, want string) {
		t.Helper()
		if got := s.ask(http.StatusOK, token, query).body; !strings.Contains(got, want) {
			t.Errorf("%s\ngot %s, want %s in it", query, got, want)
		}
	}
	for query, want := range map[string]string{
		`{REPO{pullRequest(number: 1){comments(first: 9){nodes{author{login}}}}}}`:  `[{"author":{"login":"humangate"}},{"author":null}]`,
		`{REPO{pullRequest(number: 1){comments(first: 1){nodes{fullDatabaseId}}}}}`: `"fullDatabaseId":"50000`,
		`{REPO{colour}}`: `{"errors":[{"message":"Field 'colour' doesn't exist on type 'Repository'"}]}`,
		`{REPO{pullRequest(number: "1"){title}}}`:        `Int cannot represent`,
		`{REPO{pullRequest(number: 2){title}}}`:          `{"data":{"repository":{"pullRequest":null}},"errors":[{"type":"NOT_FOUND","path":["repository","pullRequest"]`,
		`{REPO{pullRequests{nodes{title}}}}`:             "MISSING_PAGINATION_BOUNDARIES",
		`{REPO{pullRequests(first: 101){nodes{title}}}}`: "EXCESSIVE_PAGINATION",
		`{REPO{pullRequests(first: 100){nodes{reviews(first: 100){nodes{comments(first: 50){totalCount}}}}}}}`: "MAX_NODE_LIMIT_EXCEEDED",
	} {
		says(s.bot, query, want)
	}
	says(s.Stranger.Token, `{REPO{name}}`, `{"data":{"repository":null},"errors":[{"type":"NOT_FOUND"`)
	s.WithholdPermission("statuses")
	says(s.bot, `{REPO{pullRequest(number: 1){number commits(last: 1){nodes{commit{status{contexts{state}}}}}}}}`,
		`{"status":null}}]},"number":1}}},"errors":[{"type":"FORBIDDEN"`)
	s.ask(http.StatusUnauthorized, "", `{viewer{login}}`)
}

func TestTheStandInCountsGraphQLsPointsApart(t *testing.T) {
	t.Parallel()
	s := newRESTScene(t, ownGitHub(t, GitHubOptions{}))
	const costly = `{REPO{pullRequests(first: 100){nodes{reviews(first: 50){nodes{comments(first: 60){totalCount}}}}}}}`
	header := s.ask(http.StatusOK, s.bot, costly).header
	wantSame(t, "what a query has used", header.Get("X-RateLimit-Resource")+" "+header.Get("X-RateLimit-Used"), "graphql 51")
	wantSame(t, "what REST has used", s.want(http.StatusOK, s.bot, readRepo, "").header.Get("X-RateLimit-Used"), "1")
	s.TripLimit(GitHubLimit{For: time.Minute})
	wantSame(t, "the limit is told with the status 200", strings.Contains(s.ask(http.StatusOK, s.bot, costly).body, "RATE_LIMITED"), true)
}
