package rig

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"humangate/forge/forgetest"
)

// The stand-in's routes that stories disturb or count.
const (
	ReadPull     = "GET /repos/{owner}/{repo}/pulls/{pull_number}"
	ListPulls    = "GET /repos/{owner}/{repo}/pulls"
	ListComments = "GET /repos/{owner}/{repo}/issues/{issue_number}/comments"
	ListGroups   = "GET /repos/{owner}/{repo}/git/matching-refs/{ref}"
	ReadRole     = "GET /repos/{owner}/{repo}/collaborators/{username}/permission"
	PostStatus   = "POST /repos/{owner}/{repo}/statuses/{sha}"
	PostComment  = "POST /repos/{owner}/{repo}/issues/{issue_number}/comments"
	EditComment  = "PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}"
	PostReaction = "POST /repos/{owner}/{repo}/issues/comments/{comment_id}/reactions"
)

// On matches the requests to any of routes. The query that confirms a command's
// pull request and role counts as both ReadPull and ReadRole.
func On(routes ...string) func(forgetest.GitHubRequest) bool {
	return func(r forgetest.GitHubRequest) bool {
		confirms := r.Route == forgetest.GitHubGraphQL && strings.Contains(r.Body, "collaborators(")
		return slices.Contains(routes, r.Route) || confirms && (slices.Contains(routes, ReadPull) || slices.Contains(routes, ReadRole))
	}
}

// StandIn is a [Story] on a GitHub stand-in, with that one's controls in reach.
type StandIn struct {
	*Story
	Hub *forgetest.GitHubRepo
}

// NewStandIn is [NewStory] on the test's own stand-in.
func NewStandIn(t testing.TB, files map[string]string, env ...string) StandIn {
	t.Helper()
	return AsStandIn(NewStory(t, GitHub(t), files, env...))
}

// AsStandIn is for a story that is known to be on a stand-in.
func AsStandIn(s *Story) StandIn { return StandIn{s, s.Repo.(*forgetest.GitHubRepo)} }

// Add is a cheaper Open, with no working copy. Only [StandIn.Amend] can push to its pull request.
func (s StandIn) Add(files map[string]string) *Pull {
	s.t.Helper()
	s.branches++
	branch := fmt.Sprint("change-", s.branches)
	s.Hub.Import(s.t, s.Agent, forgetest.GitHubCommit{Branch: branch, From: "main", Files: files})
	return s.Pull(s.Hub.Open(s.t, s.Agent, branch, "main"))
}

// Amend has the agent add a commit to a pull request, and returns the new head.
func (s StandIn) Amend(p *Pull, files map[string]string) string {
	s.t.Helper()
	return s.Hub.Import(s.t, s.Agent, forgetest.GitHubCommit{Branch: p.Branch, Files: files})[0]
}

// Calls counts the bot's finished requests that match, since Hub.ResetRequests.
func (s StandIn) Calls(match func(forgetest.GitHubRequest) bool) (n int) {
	for _, r := range s.Hub.Requests() {
		if match(r) {
			n++
		}
	}
	return n
}

// WaitCalls waits until Calls is at least n.
func (s StandIn) WaitCalls(n int, match func(forgetest.GitHubRequest) bool) {
	s.t.Helper()
	Until(s.t, fmt.Sprint(n, " matching requests"), func() bool { return s.Calls(match) >= n })
}

// WaitStruck waits until a fault has struck.
func (s StandIn) WaitStruck(fault *forgetest.GitHubInjection) {
	s.t.Helper()
	select {
	case <-fault.Struck():
	case <-time.After(forgetest.Patience):
		s.t.Fatalf("waited %s for a request to strike", forgetest.Patience)
	}
}
