package fakeforge

import (
	"fmt"
	"slices"

	"humangate/forge"
	"humangate/gate"
)

type comment struct {
	forge.Comment
	number   int // of its pull request
	thumbs   []gate.Person
	inReview bool // and so not in the list of comments
}

// Comment posts a comment and returns its id. Set as.Bot for an app that acts for a person.
func (r *Repo) Comment(as gate.Person, number int, body string) int64 {
	defer r.forge.lock()()
	return r.addComment(as, r.pulls[number-1], body)
}

func (r *Repo) addComment(as gate.Person, p *pull, body string) int64 {
	c := &comment{Comment: forge.Comment{ID: r.forge.newID(), Author: as, Body: body, Created: now(), Updated: now()}, number: p.Number}
	r.comments = append(r.comments, c)
	r.sendComment(forge.CommentCreated, as, c)
	return c.ID
}

// EditComment replaces a comment's body.
func (r *Repo) EditComment(as gate.Person, id int64, body string) {
	defer r.forge.lock()()
	must(r.editComment(as, id, body))
}

func (r *Repo) editComment(as gate.Person, id int64, body string) error {
	c, err := r.findComment(id)
	if err == nil {
		edit := forge.Event{Kind: forge.CommentEdited, Pull: gate.Pull{Number: c.number}, Before: c.Body}
		c.Body, c.Updated = body, now()
		c.Edited = c.Updated.After(c.Created)
		if edit.Comment = c.Comment; c.Place == forge.OnLine {
			edit.Kind = forge.ReviewEdited
		}
		r.send(as, edit)
	}
	return err
}

// DeleteComment deletes a comment.
func (r *Repo) DeleteComment(as gate.Person, id int64) {
	defer r.forge.lock()()
	must(r.deleteComment(as, id))
}

func (r *Repo) deleteComment(as gate.Person, id int64) error {
	c, err := r.findComment(id)
	if err == nil {
		r.comments = slices.DeleteFunc(r.comments, func(other *comment) bool { return other == c })
		r.sendComment(forge.CommentDeleted, as, c)
	}
	return err
}

// Comments returns a pull request's comments, oldest first.
func (r *Repo) Comments(number int) []forge.Comment {
	defer r.forge.lock()()
	return r.commentsOn(number)
}

func (r *Repo) commentsOn(number int) (all []forge.Comment) {
	for _, c := range r.comments {
		if c.number == number && !c.inReview {
			all = append(all, c.Comment)
		}
	}
	return all
}

// ThumbsUp returns who gave a comment a 👍.
func (r *Repo) ThumbsUp(id int64) []gate.Person {
	defer r.forge.lock()()
	c, err := r.findComment(id)
	must(err)
	return slices.Clone(c.thumbs)
}

func (r *Repo) findComment(id int64) (*comment, error) {
	if i := slices.IndexFunc(r.comments, func(c *comment) bool { return c.ID == id }); i >= 0 {
		return r.comments[i], nil
	}
	return nil, fmt.Errorf("the comment %d: %w", id, forge.ErrNotFound)
}
