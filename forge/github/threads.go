package github

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"humangate/forge"
	"humangate/forge/internal/adapter"
	"humangate/forge/internal/payload"
)

// What one query asks for, so that it stays far from GitHub's ten seconds and the limit on a reply's size.
const (
	conversationsAtOnce = 25
	reviewsAtOnce       = 300
)

const commentsField = "comments(first: 100) { pageInfo { hasNextPage } nodes { fullDatabaseId body createdAt updatedAt author " + actorFields + " } }"

type repoVariables struct {
	Owner string `json:"owner"`
	Name  string `json:"name"`
}

// writing is a comment, or the like part of a review.
type writing struct {
	ID                   int64 `json:"fullDatabaseId,string"` // databaseId has only 32 bits
	Body                 string
	CreatedAt, UpdatedAt time.Time
	Author               actor
}

func (w writing) asREST() payload.IssueComment {
	return payload.IssueComment{Writing: payload.Writing{ID: w.ID, User: w.Author.user(), Body: w.Body}, Created: w.CreatedAt, Updated: w.UpdatedAt}
}

type thread struct {
	Comments *connection[writing]
	Reviews  *connection[listedReview]
}

type listedReview struct {
	writing
	State       string
	SubmittedAt time.Time // zero while it is pending
	Comments    connection[writing]
}

// threads asks one query for some fields of each of several pull requests, and returns the answers in their order.
func threads[T any](ctx context.Context, s *session, repo forge.Repo, pulls []T, asks func(T) (number int, fields string)) ([]thread, error) {
	var query strings.Builder
	query.WriteString("query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) {\n")
	for i, pull := range pulls {
		number, fields := asks(pull)
		fmt.Fprintf(&query, "p%d: pullRequest(number: %d) { %s }\n", i, number, fields)
	}
	data, err := graphql[struct{ Repository map[string]thread }](ctx, s, query.String()+"} }", repoVariables{repo.Owner, repo.Name})
	return lo.Times(len(pulls), func(i int) thread { return data.Repository[fmt.Sprint("p", i)] }), err
}

// Conversations takes a query for every 25 pull requests, and leaves out those with over 100 comments.
func (f *Forge) Conversations(ctx context.Context, repo forge.Repo, numbers []int) (map[int][]forge.Comment, error) {
	return ask(ctx, f, repo, "listing the comments", func(s *session) (map[int][]forge.Comment, error) {
		all := map[int][]forge.Comment{}
		for batch := range slices.Chunk(numbers, conversationsAtOnce) {
			found, err := threads(ctx, s, repo, batch, func(number int) (int, string) { return number, commentsField })
			if err != nil {
				return nil, err
			}
			for i, t := range found {
				if t.Comments != nil && !t.Comments.PageInfo.HasNextPage {
					all[batch[i]] = lo.Map(t.Comments.Nodes, func(w writing, _ int) forge.Comment { return w.asREST().Comment() })
				}
			}
		}
		return all, nil
	})
}

// unreadReviews is so many reviews of a pull request, after a cursor.
type unreadReviews struct {
	pull  *forge.ListedPull
	count int
	after string
}

// size is no more than there are, since each review that is asked for costs a hundredth of a point.
func (u unreadReviews) size() int { return min(u.count, pageSize) }

func (u unreadReviews) fields() (int, string) {
	return u.pull.Number, fmt.Sprintf("reviews(first: %d, after: %s) { pageInfo { hasNextPage endCursor } nodes { fullDatabaseId body state submittedAt author %s %s } }",
		u.size(), lo.Ternary(u.after == "", "null", fmt.Sprintf("%q", u.after)), actorFields, commentsField)
}

// readReviews gives listed pull requests their reviews. They are read whole, since nothing else shows an edit on a diff line.
func (s *session) readReviews(ctx context.Context, repo forge.Repo, unread []unreadReviews) error {
	for len(unread) > 0 {
		var batch []unreadReviews
		for room := reviewsAtOnce; len(unread) > 0 && unread[0].size() <= room; unread = unread[1:] {
			batch, room = append(batch, unread[0]), room-unread[0].size()
		}
		found, err := threads(ctx, s, repo, batch, unreadReviews.fields)
		_, partial := errors.AsType[graphFailure](err)
		if err != nil && !partial {
			return err
		}
		for i, u := range batch {
			reviews := found[i].Reviews
			if partial || reviews == nil {
				u.pull.Doubtful = true
				continue
			}
			for _, review := range reviews.Nodes {
				review.addTo(u.pull)
			}
			if left := u.count - u.size(); left > 0 && reviews.next() != "" {
				unread = append(unread, unreadReviews{u.pull, left, reviews.next()})
			} else if reviews.PageInfo.HasNextPage { // one has just been added
				u.pull.Doubtful = true
			}
		}
	}
	return nil
}

func (r listedReview) addTo(pull *forge.ListedPull) {
	if r.SubmittedAt.IsZero() {
		return
	}
	review := reviewRemark(payload.Review{Writing: r.asREST().Writing, State: r.State, Submitted: r.SubmittedAt})
	if review.dismissed { // its message is elsewhere, and can't be edited
		if pull.Abridged = true; pull.Stamp != "" {
			pull.Stamp += fmt.Sprint(" ", r.ID)
		}
	}
	if r.Comments.PageInfo.HasNextPage {
		pull.Abridged, pull.Stamp = true, ""
	}
	if review.Body != "" || review.RequestsChanges {
		pull.Reviews = append(pull.Reviews, review.Comment)
	}
	for _, line := range r.Comments.Nodes {
		pull.Reviews = append(pull.Reviews, adapter.Submitted(lineRemark(lineComment{IssueComment: line.asREST()}).Comment, r.SubmittedAt))
	}
}
