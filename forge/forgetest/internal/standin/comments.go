package standin

import (
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"humangate/forge"
	"humangate/gate"
)

const maxComment = 65536

type comment struct {
	pull             *pull
	id               int64
	author           *account
	viaApp           bool // another App wrote it for its author
	body             string
	created, updated time.Time
	reactions        []reaction
}

type reaction struct {
	id      int64
	user    *account
	content string
	at      time.Time
}

func checkBody(body string) error {
	switch {
	case strings.TrimSpace(body) == "":
		return invalid("body cannot be blank")
	case utf8.RuneCountInString(body) > maxComment:
		return invalid("body is too long (maximum is %d characters)", maxComment)
	}
	return nil
}

func (r *Repo) addComment(as *account, number int, body string, viaApp bool) (*comment, error) {
	p, err := r.pull(number)
	if err != nil {
		return nil, err
	}
	if err := checkBody(body); err != nil {
		return nil, err
	}
	at := now()
	m := &comment{pull: p, id: r.s.nextID(), author: as, viaApp: viaApp, body: body, created: at, updated: at}
	p.comments, r.comments[m.id] = append(p.comments, m), m
	m.emit("created", as, nil)
	return m, nil
}

func (r *Repo) comment(id int64) (*comment, error) {
	if m := r.comments[id]; m != nil {
		return m, nil
	}
	return nil, errNotFound
}

// changeable returns a comment that as may edit or delete: their own, or any for a writer.
func (r *Repo) changeable(as *account, id int64) (*comment, error) {
	m, err := r.comment(id)
	if err == nil && m.author != as && as.kind != kindBot && r.role(as) < gate.RoleWrite {
		return nil, refuse(http.StatusForbidden, "Must have write access to change another person's comment")
	}
	return m, err
}

func (r *Repo) editComment(as *account, id int64, body string) (*comment, error) {
	m, err := r.changeable(as, id)
	if err != nil {
		return nil, err
	}
	if err := checkBody(body); err != nil {
		return nil, err
	}
	changes := &commentChangesJSON{Body: fromJSON[string]{m.body}}
	m.body, m.updated = body, now()
	m.emit("edited", as, changes)
	return m, nil
}

func (r *Repo) deleteComment(as *account, id int64) error {
	m, err := r.changeable(as, id)
	if err != nil {
		return err
	}
	delete(r.comments, id)
	m.pull.comments = slices.DeleteFunc(m.pull.comments, func(other *comment) bool { return other == m })
	m.emit("deleted", as, nil)
	return nil
}

// Comment comments on a pull request: by hand, or through an App that acts for the person.
func (r *Repo) Comment(who gate.Person, number int, body string, viaApp bool) (id int64, err error) {
	err = r.act(who, gate.RoleRead, func(as *account) error {
		m, err := r.addComment(as, number, body, viaApp)
		if err == nil {
			id = m.id
		}
		return err
	})
	return id, err
}

// EditComment replaces a comment's text. Its author stays.
func (r *Repo) EditComment(who gate.Person, id int64, body string) error {
	return r.act(who, gate.RoleRead, func(as *account) error {
		_, err := r.editComment(as, id, body)
		return err
	})
}

// DeleteComment deletes a comment.
func (r *Repo) DeleteComment(who gate.Person, id int64) error {
	return r.act(who, gate.RoleRead, func(as *account) error { return r.deleteComment(as, id) })
}

// Comments returns a pull request's comments, oldest first.
func (r *Repo) Comments(number int) ([]forge.Comment, error) {
	defer r.s.lock()()
	p, err := r.pull(number)
	if err != nil {
		return nil, err
	}
	var all []forge.Comment
	for _, m := range p.comments {
		author := m.author.person()
		author.Bot = author.Bot || m.viaApp
		all = append(all, forge.Comment{ID: m.id, Author: author, Body: m.body, Created: m.created, Updated: m.updated, Edited: m.updated.After(m.created)})
	}
	return all, nil
}

// ThumbsUp returns who gave a comment a 👍.
func (r *Repo) ThumbsUp(id int64) ([]gate.Person, error) {
	defer r.s.lock()()
	m, err := r.comment(id)
	if err != nil {
		return nil, err
	}
	return m.thumbsUp(), nil
}

func (m *comment) thumbsUp() (people []gate.Person) {
	for _, given := range m.reacted("+1") {
		people = append(people, given.user.person())
	}
	return people
}

// reacted returns the reactions with that content, or all if it is empty.
func (m *comment) reacted(content string) []reaction {
	return slices.DeleteFunc(slices.Clone(m.reactions), func(r reaction) bool { return content != "" && r.content != content })
}
