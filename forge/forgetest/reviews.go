package forgetest

import (
	"fmt"
	"net/http"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"humangate/forge/forgetest/internal/standin"
	"humangate/gate"
)

// Reviews is what people do in reviews, beyond [Talk]. The repositories of both hosts have it.
type Reviews interface {
	// CommentOnLine submits a review with nothing but a comment on the first line
	// of a changed file, as the button for a single comment does. It returns the comment's id.
	CommentOnLine(t testing.TB, as Account, number int, path, body string) (id int64)
	// LineThumbsUp returns who gave such a comment a 👍.
	LineThumbsUp(t testing.TB, id int64) []gate.Person
	// DismissReview dismisses the latest review, which must be an approving one.
	DismissReview(t testing.TB, as Account, number int, message string)
}

// Objections is the forge's own "Request changes". The repositories of both hosts have it.
type Objections interface {
	// RequestChanges submits such a review.
	RequestChanges(t testing.TB, as Account, number int, body string)
}

// RequestChanges implements [Objections].
func (r *GitHubRepo) RequestChanges(t testing.TB, as Account, number int, body string) {
	t.Helper()
	_, err := r.repo.ReviewLines(as.Person, number, body, standin.ChangesRequested, "")
	githubMust(t, err)
}

// RequestChanges implements [Objections].
func (r *GiteaRepo) RequestChanges(t testing.TB, as Account, number int, body string) {
	t.Helper()
	review := sdk.CreatePullReviewOptions{State: sdk.ReviewStateRequestChanges, Body: body}
	r.call(t, as, http.MethodPost, fmt.Sprintf("/pulls/%d/reviews", number), review, nil)
}

// CommentOnLine implements [Reviews].
func (r *GitHubRepo) CommentOnLine(t testing.TB, as Account, number int, path, body string) int64 {
	t.Helper()
	ids, err := r.repo.ReviewLines(as.Person, number, "", standin.Commented, path, body)
	githubMust(t, err)
	return ids[0]
}

// LineThumbsUp implements [Reviews].
func (r *GitHubRepo) LineThumbsUp(t testing.TB, id int64) []gate.Person {
	t.Helper()
	people, err := r.repo.LineThumbsUp(id)
	githubMust(t, err)
	return people
}

// DismissReview implements [Reviews].
func (r *GitHubRepo) DismissReview(t testing.TB, as Account, number int, message string) {
	t.Helper()
	githubMust(t, r.repo.DismissReview(as.Person, number, message))
}

// EditLineComment has a writer replace the text of a comment on a diff line.
func (r *GitHubRepo) EditLineComment(t testing.TB, as Account, id int64, body string) {
	t.Helper()
	githubMust(t, r.repo.EditLineComment(as.Person, id, body))
}

// EditReview has a writer replace the body of the latest review.
func (r *GitHubRepo) EditReview(t testing.TB, as Account, number int, body string) {
	t.Helper()
	githubMust(t, r.repo.EditReview(as.Person, number, body))
}

// CommentOnLine implements [Reviews].
func (r *GiteaRepo) CommentOnLine(t testing.TB, as Account, number int, path, body string) int64 {
	t.Helper()
	var review sdk.PullReview
	r.call(t, as, http.MethodPost, fmt.Sprintf("/pulls/%d/reviews", number), sdk.CreatePullReviewOptions{
		State: sdk.ReviewStateComment, Comments: []sdk.CreatePullReviewComment{{Path: path, Body: body, NewLineNum: 1}},
	}, &review)
	var lines []sdk.PullReviewComment
	r.administer(t, http.MethodGet, fmt.Sprintf("/pulls/%d/reviews/%d/comments", number, review.ID), nil, &lines)
	return lines[0].ID
}

// LineThumbsUp implements [Reviews].
func (r *GiteaRepo) LineThumbsUp(t testing.TB, id int64) []gate.Person {
	t.Helper()
	return r.ThumbsUp(t, id)
}

// DismissReview implements [Reviews]. It takes an admin of the repository.
func (r *GiteaRepo) DismissReview(t testing.TB, as Account, number int, message string) {
	t.Helper()
	reviews := giteaPages[sdk.PullReview](t, r.host, r.path(fmt.Sprintf("/pulls/%d/reviews?", number)))
	r.call(t, as, http.MethodPost, fmt.Sprintf("/pulls/%d/reviews/%d/dismissals", number, reviews[len(reviews)-1].ID),
		sdk.DismissPullReviewOptions{Message: message}, nil)
}
