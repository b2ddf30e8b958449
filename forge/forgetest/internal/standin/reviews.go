package standin

import (
	"fmt"
	"slices"
	"time"

	"humangate/gate"
)

// review is a submitted review. Even a single comment on a diff line makes one.
type review struct {
	pull      *pull
	id        int64
	author    *account
	state     string // in small letters, as in a delivery
	body      string
	commit    string
	submitted time.Time
	lines     []*lineComment
	dismissal *comment // who dismissed it, when and with which message
}

// The verdicts of a review.
const (
	Commented        = "commented"
	Approved         = "approved"
	ChangesRequested = "changes_requested"
)

// lineComment is a comment on the first line of a file.
type lineComment struct {
	comment
	review *review
	path   string
}

// Review submits a review.
func (r *Repo) Review(who gate.Person, number int, body string, approve bool) error {
	verdict := Commented
	if approve {
		verdict = Approved
	}
	_, err := r.ReviewLines(who, number, body, verdict, "")
	return err
}

// ReviewLines submits a review with comments on a file's diff, and returns their ids.
func (r *Repo) ReviewLines(who gate.Person, number int, body, verdict, path string, lines ...string) (ids []int64, err error) {
	err = r.act(who, gate.RoleRead, func(as *account) error {
		p, err := r.pull(number)
		if err != nil {
			return err
		}
		v := &review{pull: p, id: r.s.nextID(), author: as, state: verdict, body: body, commit: p.head, submitted: now()}
		switch {
		case verdict != Commented && as == p.author:
			return invalid("can not approve or request changes on your own pull request")
		case verdict != Approved && body == "" && len(lines) == 0:
			return invalid("a review needs a comment or a verdict")
		}
		p.reviews = append(p.reviews, v)
		v.emit("submitted", as, nil)
		for _, text := range lines {
			line := &lineComment{comment{pull: p, id: r.s.nextID(), author: as, body: text, created: v.submitted, updated: v.submitted}, v, path}
			v.lines, ids = append(v.lines, line), append(ids, line.id)
			line.emit("created", as, nil)
		}
		return nil
	})
	return ids, err
}

// changeReview has a writer do something to a pull request's latest review.
func (r *Repo) changeReview(who gate.Person, number int, change func(*account, *review) error) error {
	return r.act(who, gate.RoleWrite, func(as *account) error {
		p, err := r.pull(number)
		if err != nil || len(p.reviews) == 0 {
			return errNotFound
		}
		return change(as, p.reviews[len(p.reviews)-1])
	})
}

// EditReview replaces the body of the latest review. The API shows no trace of that.
func (r *Repo) EditReview(who gate.Person, number int, body string) error {
	return r.changeReview(who, number, func(as *account, v *review) error {
		changes := &commentChangesJSON{Body: fromJSON[string]{v.body}}
		v.body = body
		v.emit("edited", as, changes)
		return nil
	})
}

// DismissReview dismisses the latest review. Its delivery lacks the message.
func (r *Repo) DismissReview(who gate.Person, number int, message string) error {
	return r.changeReview(who, number, func(as *account, v *review) error {
		if v.state != Approved {
			return invalid("can not dismiss a %s pull request review", v.state)
		}
		v.state, v.dismissal = "dismissed", &comment{id: r.s.nextID(), author: as, body: message, created: now()}
		v.emit("dismissed", as, nil)
		return nil
	})
}

// EditLineComment has a writer replace the text of a comment on a diff line.
func (r *Repo) EditLineComment(who gate.Person, id int64, body string) error {
	return r.act(who, gate.RoleWrite, func(as *account) error {
		line, err := r.lineComment(id)
		if err != nil {
			return err
		}
		changes := &commentChangesJSON{Body: fromJSON[string]{line.body}}
		line.body, line.updated = body, now()
		line.emit("edited", as, changes)
		return nil
	})
}

// LineThumbsUp returns who gave a comment on a diff line a 👍.
func (r *Repo) LineThumbsUp(id int64) ([]gate.Person, error) {
	defer r.s.lock()()
	line, err := r.lineComment(id)
	if err != nil {
		return nil, err
	}
	return line.thumbsUp(), nil
}

func (p *pull) lineComments() (all []*lineComment) {
	for _, v := range p.reviews {
		all = append(all, v.lines...)
	}
	return all
}

func (r *Repo) lineComment(id int64) (*lineComment, error) {
	for _, p := range r.pulls {
		lines := p.lineComments()
		if i := slices.IndexFunc(lines, func(line *lineComment) bool { return line.id == id }); i >= 0 {
			return lines[i], nil
		}
	}
	return nil, fmt.Errorf("the comment %d: %w", id, errNotFound)
}

type reviewEvent struct {
	envelope
	Pull    simplePullJSON      `json:"pull_request"`
	Review  *reviewJSON         `json:"review,omitempty"`
	Comment *lineCommentJSON    `json:"comment,omitempty"`
	Changes *commentChangesJSON `json:"changes,omitempty"`
}

func (v *review) emit(action string, as *account, changes *commentChangesJSON) {
	p := v.pull
	p.repo.emit("pull_request_review", action, as, &reviewEvent{envelope{pull: p.number}, p.simpleJSON(), new(v.json()), nil, changes})
}

func (line *lineComment) emit(action string, as *account, changes *commentChangesJSON) {
	p := line.pull
	p.repo.emit("pull_request_review_comment", action, as, &reviewEvent{envelope{pull: p.number}, p.simpleJSON(), nil, new(line.json()), changes})
}
