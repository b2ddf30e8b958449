package fakeforge

import (
	"context"
	"strconv"
	"time"

	"humangate/forge"
	"humangate/gate"
)

// Review submits a review, with or without the forge's own approval.
func (r *Repo) Review(as gate.Person, number int, body string, approve bool) {
	defer r.forge.lock()()
	r.review(as, r.pulls[number-1], body, approve, false)
}

// RequestChanges submits a review with the forge's own "Request changes".
func (r *Repo) RequestChanges(as gate.Person, number int, body string) {
	defer r.forge.lock()()
	r.review(as, r.pulls[number-1], body, false, true)
}

func (r *Repo) review(as gate.Person, p *pull, body string, approve, requestChanges bool) {
	kept, sent := r.addRemark(as, p, forge.InReview, body), forge.Comment{Author: as, Body: body, RequestsChanges: requestChanges}
	if kept.RequestsChanges = requestChanges; r.forge.reviewIDs {
		sent.ID = kept.ID
	}
	r.send(as, forge.Event{Kind: forge.Reviewed, Pull: p.Pull, Comment: sent, Approves: approve})
}

// CommentOnLine submits a review with nothing but a comment on a diff line, and returns that comment's id.
func (r *Repo) CommentOnLine(as gate.Person, number int, body string) int64 {
	defer r.forge.lock()()
	p := r.pulls[number-1]
	c := r.addRemark(as, p, forge.OnLine, body)
	r.review(as, p, "", false, false)
	if r.forge.reviewIDs {
		r.sendComment(forge.LineCommented, as, c)
	} else {
		c.Place, c.Unsent = forge.InConversation, true
	}
	return c.ID
}

// DismissReview dismisses a review, with a message.
func (r *Repo) DismissReview(as gate.Person, number int, message string) {
	defer r.forge.lock()()
	p := r.pulls[number-1]
	r.addRemark(as, p, forge.InDismissal, message).Unsent = true
	if r.forge.reviewIDs {
		r.send(as, forge.Event{Kind: forge.ReviewDismissed, Pull: p.Pull})
	}
}

// Describe replaces a pull request's description, which only its delivery shows.
func (r *Repo) Describe(as gate.Person, number int, before, body string) {
	defer r.forge.lock()()
	r.send(as, forge.Event{Kind: forge.PullChanged, Pull: r.pulls[number-1].Pull, Before: before,
		Comment: forge.Comment{Place: forge.InDescription, Author: as, Body: body}})
}

func (r *Repo) addRemark(as gate.Person, p *pull, place forge.Place, body string) *comment {
	c := &comment{Comment: forge.Comment{ID: r.forge.newID(), Place: place, Author: as, Body: body, Created: now(), Updated: now()},
		number: p.Number, inReview: true}
	r.comments = append(r.comments, c)
	return c
}

// Reviews implements [forge.ReviewReader].
func (c Client) Reviews(ctx context.Context, ref forge.Repo, number int) ([]forge.Comment, error) {
	return ask(ctx, c, Call{Method: "Reviews", About: strconv.Itoa(number)}, ref, func(r *Repo) ([]forge.Comment, error) {
		_, err := r.findPull(number)
		return r.reviewsOf(number), err
	})
}

func (r *Repo) reviewsOf(number int) (all []forge.Comment) {
	for _, c := range r.comments {
		if c.number == number && c.inReview && (c.Body != "" || c.RequestsChanges) {
			all = append(all, c.Comment)
		}
	}
	return all
}

func (c queuer) ThumbsUpLine(ctx context.Context, ref forge.Repo, id int64) error {
	return c.ThumbsUp(ctx, ref, id)
}

// PostdateReviews moves the time of all that reviews have so far, as if the forge's clock ran ahead.
func (r *Repo) PostdateReviews(by time.Duration) {
	defer r.forge.lock()()
	for _, c := range r.comments {
		if c.inReview {
			c.Created, c.Updated = c.Created.Add(by), c.Updated.Add(by)
		}
	}
}
