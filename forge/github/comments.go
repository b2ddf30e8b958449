package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	sdk "github.com/google/go-github/v66/github"

	"humangate/forge"
	"humangate/forge/internal/adapter"
	"humangate/forge/internal/payload"
	"humangate/internal/rest"
)

// commentOverhead is about the size of a forge.Comment without its text.
const commentOverhead = 128

func readComments(reply []payload.IssueComment) ([]forge.Comment, int, error) {
	comments, size := make([]forge.Comment, len(reply)), 0
	for i, c := range reply {
		comments[i] = c.Comment()
		size += commentOverhead + len(c.Body) + len(c.User.Login)
	}
	return comments, size, nil
}

// Comments returns the comments, oldest first.
func (f *Forge) Comments(ctx context.Context, repo forge.Repo, number int) ([]forge.Comment, error) {
	return ask(ctx, f, repo, "listing the comments", func(s *session) ([]forge.Comment, error) {
		return recallAll(ctx, s, f.comments, fmt.Sprintf("repos/%s/issues/%d/comments?", adapter.RepoPath(repo), number), readComments)
	})
}

// CreateComment returns the new comment's id.
func (f *Forge) CreateComment(ctx context.Context, repo forge.Repo, number int, body string) (int64, error) {
	return ask(ctx, f, repo, "posting the comment", func(s *session) (int64, error) {
		var comment struct {
			ID int64 `json:"id"`
		}
		path := fmt.Sprintf("repos/%s/issues/%d/comments", adapter.RepoPath(repo), number)
		err := s.write(rest.Once(ctx), http.MethodPost, path, &sdk.IssueComment{Body: &body}, &comment)
		if err == nil && comment.ID == 0 {
			err = errors.New("the reply names no comment")
		}
		return comment.ID, err
	})
}

// EditComment replaces a comment's body.
func (f *Forge) EditComment(ctx context.Context, repo forge.Repo, id int64, body string) error {
	return f.in(ctx, repo, "editing the comment", func(s *session) error {
		return s.write(ctx, http.MethodPatch, fmt.Sprintf("repos/%s/issues/comments/%d", adapter.RepoPath(repo), id), &sdk.IssueComment{Body: &body}, nil)
	})
}

// DeleteComment deletes a comment.
func (f *Forge) DeleteComment(ctx context.Context, repo forge.Repo, id int64) error {
	return f.in(ctx, repo, "deleting the comment", func(s *session) error {
		_, err := s.Issues.DeleteComment(ctx, url.PathEscape(repo.Owner), url.PathEscape(repo.Name), id)
		return err
	})
}

// ThumbsUp reacts to a comment.
func (f *Forge) ThumbsUp(ctx context.Context, repo forge.Repo, id int64) error {
	return f.in(ctx, repo, "reacting to the comment", func(s *session) error {
		_, _, err := s.Reactions.CreateIssueCommentReaction(ctx, url.PathEscape(repo.Owner), url.PathEscape(repo.Name), id, "+1")
		return err
	})
}
