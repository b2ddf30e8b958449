package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	"humangate/forge"
	"humangate/forge/internal/payload"
	"humangate/gate"
)

var _ forge.Lister = (*Forge)(nil)

const (
	// A page costs a point for every 25 pull requests that it has room for, so the first is the smaller.
	firstPage, laterPage = 25, 50
	// sameSecond is how long after a comment's edit another could still get the same time.
	sameSecond = 2 * time.Second
)

// listQuery reads no comment's text. Any change to a conversation shows in its length or in its latest update.
const listQuery = `query($owner: String!, $name: String!, $size: Int!, $after: String) {
repository(owner: $owner, name: $name) {
	` + repoFields + `
	refs(refPrefix: "refs/` + queueRefs + `", first: 1) { totalCount }
	pullRequests(states: [OPEN], first: $size, after: $after) {
		pageInfo { hasNextPage endCursor }
		nodes {
			number title isDraft headRefOid headRefName baseRefName ` + stackField + ` author ` + actorFields + `
			commits(last: 1) { nodes { commit { oid status { contexts {
				context state description targetUrl createdAt creator ` + actorFields + `
			} } } } }
			timelineItems(itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT, HEAD_REF_RESTORED_EVENT], last: 1) {
				nodes { ... on HeadRefForcePushedEvent { id } ... on HeadRefRestoredEvent { id } }
			}
			comments(orderBy: {field: UPDATED_AT, direction: DESC}, first: 1) { totalCount nodes { updatedAt } }
			reviews(first: 1) { totalCount }
		}
	}
} }`

// connection is a page of a GraphQL list, with whichever of these fields were asked for.
type connection[T any] struct {
	Nodes      []T
	TotalCount int
	PageInfo   struct {
		HasNextPage bool
		EndCursor   string
	}
}

// next returns the cursor of the following page, or "".
func (c connection[T]) next() string {
	return lo.Ternary(c.PageInfo.HasNextPage, c.PageInfo.EndCursor, "")
}

type listedRepo struct {
	graphRepo
	Refs         *connection[struct{}]
	PullRequests *connection[listedPull]
}

type listedPull struct {
	Number                                      int
	Title, HeadRefOid, HeadRefName, BaseRefName string
	IsDraft                                     bool
	Stack                                       struct{ BaseRefName string }
	Author                                      actor
	Commits                                     connection[struct{ Commit listedCommit }]
	TimelineItems                               connection[struct{ ID string }]
	Comments                                    connection[struct{ UpdatedAt time.Time }]
	Reviews                                     connection[struct{}]
}

type listedCommit struct {
	Oid    string
	Status struct {
		Contexts []struct {
			Context, State, Description, TargetURL string
			CreatedAt                              time.Time
			Creator                                actor
		}
	}
}

// ListPulls takes one query, and more if some of the page's pull requests have reviews.
func (f *Forge) ListPulls(ctx context.Context, repo forge.Repo, after string) (forge.PullPage, error) {
	return ask(ctx, f, repo, "listing the pull requests", func(s *session) (forge.PullPage, error) {
		return withStacks(s, listQuery, func(query string) (forge.PullPage, error) { return s.listPulls(ctx, query, repo, after) })
	})
}

func (s *session) listPulls(ctx context.Context, query string, repo forge.Repo, after string) (page forge.PullPage, _ error) {
	data, at, err := datedGraphQL[struct{ Repository listedRepo }](ctx, s, query, struct {
		repoVariables
		Size  int    `json:"size"`
		After string `json:"after,omitempty"`
	}{repoVariables{repo.Owner, repo.Name}, lo.Ternary(after == "", firstPage, laterPage), after})
	failed, err := failedPulls(err)
	found := data.Repository
	if err != nil || found.PullRequests == nil {
		return page, cmp.Or(err, errors.New("the reply has no list"))
	}
	page = forge.PullPage{Queued: found.Refs == nil || found.Refs.TotalCount > 0, Next: found.PullRequests.next()}
	page.Repo, err = found.repo()
	if err = cmp.Or(err, payload.Confirm(repo, page.Repo)); err != nil {
		return page, err
	}
	page.Repo.Installation, page.Pulls = s.installation, make([]forge.ListedPull, len(found.PullRequests.Nodes))
	var reviewed []unreadReviews
	for i, node := range found.PullRequests.Nodes {
		if node.Number <= 0 {
			return page, errors.New("the list has a gap")
		}
		if page.Pulls[i] = node.listed(at); failed[i] {
			page.Pulls[i].Doubtful = true
		} else if node.Reviews.TotalCount > 0 {
			reviewed = append(reviewed, unreadReviews{pull: &page.Pulls[i], count: node.Reviews.TotalCount})
		}
	}
	return page, s.readReviews(ctx, repo, reviewed)
}

// failedPulls returns the places in the list that err is about, or err itself if it is about anything else.
func failedPulls(err error) (map[int]bool, error) {
	failure, partial := errors.AsType[graphFailure](err)
	if !partial {
		return nil, err
	}
	failed := map[int]bool{}
	for _, one := range failure {
		index, isPull := lo.NthOrEmpty(one.Path, 3).(float64) // after repository, pullRequests and nodes
		if !isPull {
			return nil, err
		}
		failed[int(index)] = true
	}
	return failed, nil
}

// listed converts a pull request that GitHub has told of at that time.
func (p listedPull) listed(at time.Time) forge.ListedPull {
	commit := lo.FirstOrEmpty(p.Commits.Nodes).Commit
	out := forge.ListedPull{
		Number: p.Number, Doubtful: commit.Oid != p.HeadRefOid, Author: p.Author.user().Person(), Head: p.HeadRefOid, From: p.HeadRefName,
		Target: cmp.Or(p.Stack.BaseRefName, p.BaseRefName), Title: payload.Title(p.Title), Draft: p.IsDraft,
		ForcePush: lo.FirstOrEmpty(p.TimelineItems.Nodes).ID, Statuses: map[string]forge.Status{}, Comments: p.Comments.TotalCount,
	}
	for _, s := range commit.Status.Contexts {
		status := gate.Status{Signal: gate.Signal(strings.ToLower(s.State)), Description: s.Description, URL: s.TargetURL}
		out.Statuses[s.Context] = forge.Status{Status: status, By: s.Creator.user().Person(), Created: s.CreatedAt.UTC()}
	}
	if updated := lo.FirstOrEmpty(p.Comments.Nodes).UpdatedAt; at.Sub(updated) >= sameSecond {
		out.Stamp = fmt.Sprint(out.Comments, updated.Unix())
	}
	return out
}
