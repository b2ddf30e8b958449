package gitea

import (
	"context"
	"errors"

	sdk "code.gitea.io/sdk/gitea"

	"humangate/forge"
	"humangate/forge/internal/adapter"
	"humangate/forge/internal/payload"
	"humangate/internal/rest"
)

// Comments takes one call: Gitea ignores paging here and sends them all.
func (f *Forge) Comments(ctx context.Context, repo forge.Repo, number int) ([]forge.Comment, error) {
	all, _, err := get[[]payload.IssueComment](ctx, f, "/repos/%s/issues/%d/comments", adapter.RepoPath(repo), number)
	if err != nil {
		return nil, adapter.Failed("listing the comments", err)
	}
	var comments []forge.Comment
	for _, c := range all {
		comments = append(comments, c.Comment())
	}
	return comments, nil
}

// CreateComment returns the new comment's id.
func (f *Forge) CreateComment(ctx context.Context, repo forge.Repo, number int, body string) (int64, error) {
	comment, _, err := f.api(rest.Once(ctx)).CreateIssueComment(repo.Owner, repo.Name, int64(number), sdk.CreateIssueCommentOption{Body: body})
	if err == nil && comment.ID == 0 {
		err = errors.New("the reply names no comment")
	}
	if err != nil {
		return 0, adapter.Failed("posting the comment", err)
	}
	return comment.ID, nil
}

// EditComment replaces a comment's body.
func (f *Forge) EditComment(ctx context.Context, repo forge.Repo, id int64, body string) error {
	_, _, err := f.api(ctx).EditIssueComment(repo.Owner, repo.Name, id, sdk.EditIssueCommentOption{Body: body})
	return adapter.Failed("editing the comment", err)
}

// DeleteComment deletes a comment.
func (f *Forge) DeleteComment(ctx context.Context, repo forge.Repo, id int64) error {
	_, err := f.api(ctx).DeleteIssueComment(repo.Owner, repo.Name, id)
	return adapter.Failed("deleting the comment", err)
}

// ThumbsUp reacts to a comment.
func (f *Forge) ThumbsUp(ctx context.Context, repo forge.Repo, id int64) error {
	_, _, err := f.api(ctx).PostIssueCommentReaction(repo.Owner, repo.Name, id, "+1")
	return adapter.Failed("reacting to the comment", err)
}
