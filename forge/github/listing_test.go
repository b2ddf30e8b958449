package github_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"humangate/forge"
	"humangate/forge/forgetest"
	"humangate/gate"
)

// listAll reads every page, and returns the queries and points that this has cost.
func (s *scene) listAll(t *testing.T) (all []forge.ListedPull, queries, points int) {
	t.Helper()
	s.ResetRequests()
	for after, more := "", true; more; more = after != "" {
		page, err := s.adapter.ListPulls(t.Context(), s.ref, after)
		noError(t, err)
		all, after = append(all, page.Pulls...), page.Next
	}
	for _, r := range s.Requests() {
		if r.Route == forgetest.GitHubGraphQL {
			queries, points = queries+1, points+r.Points
		}
	}
	return all, queries, points
}

func TestWhatAListCosts(t *testing.T) {
	t.Parallel()
	s := newScene(t, forgetest.GitHubOptions{})
	cast := s.host.Cast()
	costs := func(pulls, queries, points int) []forge.ListedPull {
		t.Helper()
		all, gotQueries, gotPoints := s.listAll(t)
		if len(all) != pulls || gotQueries != queries || gotPoints != points {
			t.Errorf("%d pull requests cost %d queries and %d points, want %d, %d and %d", len(all), gotQueries, gotPoints, pulls, queries, points)
		}
		return all
	}
	costs(1, 1, 1)
	var commits []forgetest.GitHubCommit
	for i := range 199 {
		commits = append(commits, forgetest.GitHubCommit{Branch: fmt.Sprint("b", i), Files: map[string]string{"a": fmt.Sprint(i)}})
	}
	s.Import(t, cast.Agent, commits...)
	for _, c := range commits {
		s.Open(t, cast.Agent, c.Branch, "main")
	}
	costs(200, 5, 9)
	for range 130 {
		s.CommentOnLine(t, cast.Writer, 1, "a", "a remark")
		s.Comment(t, cast.Writer, 1, "chatter")
	}
	if long := costs(200, 7, 11)[0]; len(long.Reviews) != 130 || long.Comments != 131 || long.Abridged || long.Doubtful {
		t.Errorf("the long one has %d remarks and %d comments", len(long.Reviews), long.Comments)
	}
	whole, err := s.adapter.Conversations(t.Context(), s.ref, []int{1, 2})
	if _, short := whole[2]; err != nil || len(whole) != 1 || !short {
		t.Errorf("%d conversations are given as whole, %v", len(whole), err)
	}
	if remaining, _ := s.adapter.Quota(s.ref); remaining != 0 {
		t.Errorf("REST's quota is %d, though only GraphQL has answered", remaining)
	}
}

func TestAListNamesTheTrunkOfAStackIfTheServerCan(t *testing.T) {
	t.Parallel()
	s := newScene(t, forgetest.GitHubOptions{})
	cast := s.host.Cast()
	s.Import(t, cast.Agent, forgetest.GitHubCommit{Branch: "upper", Files: map[string]string{"b": "1\n"}})
	s.Stack(t, cast.Writer, 1, s.Open(t, cast.Agent, "upper", "topic"))
	if all, _, _ := s.listAll(t); all[1].Target != "main" {
		t.Errorf("the upper layer goes into %s", all[1].Target)
	}
	s.host.HideStacks()
	for _, want := range []int{2, 1} {
		if all, queries, _ := s.listAll(t); all[1].Target != "topic" || queries != want {
			t.Errorf("without stacks it goes into %s, by %d queries", all[1].Target, queries)
		}
	}
}

func TestAListSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	s := newScene(t, forgetest.GitHubOptions{})
	cast, gone := s.host.Cast(), s.host.NewAccount(t)
	s.SetRole(t, gone, gate.RoleWrite)
	s.Review(t, gone, 1, "fine", true)
	s.DismissReview(t, cast.Admin, 1, "/deny")
	s.host.DeleteAccount(gone)
	if all, _, _ := s.listAll(t); !all[0].Abridged || all[0].Doubtful || all[0].Reviews[0].Author.ID != 0 {
		t.Errorf("with a dismissed review by a deleted account: %+v", all)
	}
	s.WithholdPermission("statuses")
	if all, _, _ := s.listAll(t); !all[0].Doubtful {
		t.Errorf("without the permission for statuses: %+v", all)
	}
	other := s.ref
	other.ID++
	if _, err := s.adapter.ListPulls(t.Context(), other, ""); !errors.Is(err, forge.ErrNotFound) {
		t.Errorf("under another repository's name: %v", err)
	}
	for _, spoil := range []func(){
		func() { s.WithholdPermission("pull_requests") },
		func() { s.TripLimit(forgetest.GitHubLimit{For: time.Minute}) },
	} {
		spoil()
		if page, err := s.adapter.ListPulls(t.Context(), s.ref, ""); err == nil {
			t.Errorf("a refusal gives the page %+v", page)
		}
	}
	if slices.ContainsFunc(s.Requests(), func(r forgetest.GitHubRequest) bool { return r.Route == forgetest.GitHubGraphQL && r.Status != 200 }) {
		t.Error("GraphQL's refusals must come with the status 200")
	}
}

func TestGraphQLIsLeftAloneOnceItsQuotaIsUsedUp(t *testing.T) {
	t.Parallel()
	s := newScene(t, forgetest.GitHubOptions{})
	s.TripLimit(forgetest.GitHubLimit{For: time.Hour})
	if _, err := s.adapter.ListPulls(t.Context(), s.ref, ""); err == nil {
		t.Fatal("the limit has let a query through")
	}
	s.TripLimit(forgetest.GitHubLimit{})
	s.ResetRequests()
	if _, err := s.adapter.ListPulls(t.Context(), s.ref, ""); !errors.As(err, new(*forge.LimitedError)) || len(s.Requests()) > 0 {
		t.Errorf("the next query gives %v, after %d requests", err, len(s.Requests()))
	}
	_, err := s.adapter.OpenPulls(t.Context(), s.ref) // REST has a quota of its own
	noError(t, err)
}
