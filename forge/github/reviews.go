package github

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"humangate/forge"
	"humangate/forge/internal/adapter"
	"humangate/forge/internal/payload"
)

var (
	_ forge.ReviewReader = (*Forge)(nil)
	_ forge.LineReactor  = (*Forge)(nil)
)

// remark is an entry of one of the three lists that [Forge.Reviews] reads.
type remark struct {
	forge.Comment
	review    int64 // which it is, or belongs to
	dismissed bool
}

// remarks returns what turns a page of a list into remarks, for [recallAll].
func remarks[T any](convert func(T) remark) func([]T) ([]remark, int, error) {
	return func(page []T) ([]remark, int, error) {
		all, size := make([]remark, len(page)), 0
		for i, item := range page {
			all[i] = convert(item)
			size += commentOverhead + len(all[i].Body) + len(all[i].Author.Login)
		}
		return all, size, nil
	}
}

func reviewRemark(r payload.Review) remark {
	c := r.Comment()
	c.Place = forge.InReview
	return remark{c, r.ID, strings.EqualFold(r.State, "dismissed")}
}

type lineComment struct {
	payload.IssueComment
	Review int64 `json:"pull_request_review_id"`
}

func lineRemark(line lineComment) remark {
	c := line.Comment()
	c.Place = forge.OnLine
	return remark{Comment: c, review: line.Review}
}

// issueEvent is anything that happened to a pull request. Only a dismissal has a message.
type issueEvent struct {
	payload.IssueComment
	Actor     payload.User `json:"actor"`
	Dismissal struct {
		Message string `json:"dismissal_message"`
	} `json:"dismissed_review"`
}

func dismissalRemark(e issueEvent) remark {
	e.User, e.Body = e.Actor, e.Dismissal.Message
	c := e.Comment()
	c.Place, c.Unsent = forge.InDismissal, true
	return remark{Comment: c}
}

// Reviews takes one conditional request if there is no review, since every
// comment on a line belongs to one. Else it takes two, or three after a dismissal.
func (f *Forge) Reviews(ctx context.Context, repo forge.Repo, number int) ([]forge.Comment, error) {
	return ask(ctx, f, repo, "listing the reviews", func(s *session) (all []forge.Comment, err error) {
		path := func(of, list string) string {
			return fmt.Sprintf("repos/%s/%s/%d/%s?", adapter.RepoPath(repo), of, number, list)
		}
		reviews, err := recallAll(ctx, s, f.remarks, path("pulls", "reviews"), remarks(reviewRemark))
		if err != nil || len(reviews) == 0 {
			return nil, err
		}
		lines, err := recallAll(ctx, s, f.remarks, path("pulls", "comments"), remarks(lineRemark))
		if err != nil {
			return nil, err
		}
		var dismissals []remark
		if slices.ContainsFunc(reviews, func(r remark) bool { return r.dismissed }) {
			dismissals, err = recallAll(ctx, s, f.remarks, path("issues", "events"), remarks(dismissalRemark))
		}
		submitted := map[int64]time.Time{}
		for _, r := range reviews {
			submitted[r.review] = r.Created // zero while it is pending
		}
		for _, r := range slices.Concat(reviews, lines, dismissals) {
			if at := submitted[r.review]; (r.Body != "" || r.RequestsChanges) && (r.review == 0 || !at.IsZero()) {
				all = append(all, adapter.Submitted(r.Comment, at))
			}
		}
		return all, err
	})
}

// ThumbsUpLine reacts to a comment on a diff line.
func (f *Forge) ThumbsUpLine(ctx context.Context, repo forge.Repo, id int64) error {
	return f.in(ctx, repo, "reacting to the comment", func(s *session) error {
		_, _, err := s.Reactions.CreatePullRequestCommentReaction(ctx, url.PathEscape(repo.Owner), url.PathEscape(repo.Name), id, "+1")
		return err
	})
}
