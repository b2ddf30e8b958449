package bot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

const (
	// repeatMemory is how long a repeat of a delivery is known as one. A later
	// repeat is only a reason to look: inputs are remembered for good.
	repeatMemory = 3 * 24 * time.Hour
	// chatterMemory is how long the sweep knows that a comment arrived as no command.
	chatterMemory = 90 * 24 * time.Hour
	// moveMemory outlasts any run that began before a branch moved.
	moveMemory = time.Hour
)

// receive stores what a verified delivery means. It calls no forge.
func (s *site) receive(ctx context.Context, event forge.Event, body []byte) error {
	s.metrics.Events.WithLabelValues(s.forge.Name(), cmp.Or(string(event.Kind), "ignored")).Inc()
	switch {
	case event.Kind == forge.InstallChanged:
		s.rediscover()
		return nil
	case event.Repo.ID == 0 || s.ownEcho(event):
		return nil
	}
	d := delivery{Event: event, id: s.repoID(event.Repo), at: time.Now(), sum: fmt.Sprintf("%x", sha256.Sum256(body))}
	for {
		var tx store.Tx
		d.noteProbe(&tx)
		err := s.enrol(ctx, &tx, event.Repo)
		if err == nil {
			err = s.file(ctx, &tx, d)
		}
		if err == nil {
			err = s.store.Commit(ctx, &tx)
		}
		// A conflict is a repeat that arrived at the same moment.
		if !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}

// ownEcho reports whether the event only tells of the bot's own status or comment.
func (s *site) ownEcho(event forge.Event) bool {
	switch event.Kind {
	case forge.StatusPosted, forge.CommentCreated, forge.CommentEdited, forge.CommentDeleted:
		return event.Sender.ID != 0 && event.Sender.ID == s.selfID.Load()
	}
	return false
}

// delivery is an event as it arrived.
type delivery struct {
	forge.Event
	id  records.RepoID
	at  time.Time
	sum string // of the signed body
}

// file puts a delivery into the inbox that it belongs in, if any.
func (s *site) file(ctx context.Context, tx *store.Tx, d delivery) error {
	if d.Kind == forge.CommentCreated || d.Kind == forge.CommentEdited {
		// The sweep must not take a comment that was edited into a command for a lost one.
		d.id.Seen(chatterName(d.Comment.ID)).PutFor(tx, records.Seen{}, chatterMemory)
	}
	note, once := d.note()
	news := d.isNews()
	if note == nil && !news {
		return nil
	}
	// The delivery's id is not signed, so what acts is remembered by its content.
	repeat := fmt.Sprintf("delivery/%x", sha256.Sum256([]byte(d.Delivery+d.sum)))
	if fresh, err := s.firstTime(ctx, tx, d.id.Seen(repeat), repeatMemory); err != nil || !fresh {
		return err
	}
	if once != "" {
		fresh, err := s.firstTime(ctx, tx, d.id.Seen(once), 0)
		switch {
		case err != nil:
			return err
		case fresh:
		case d.Kind == forge.PullClosed:
			note.Input = nil // closing twice in one second gives the same body
		default:
			return nil
		}
	}
	if d.Kind == forge.BranchMoved {
		d.id.Moved(d.Branch).PutFor(tx, d.at, moveMemory)
	}
	if news {
		d.id.PostNews(tx, records.News{Event: d.Event}, d.at)
	} else {
		d.id.Pull(d.Pull.Number).Post(tx, *note)
	}
	return nil
}

// firstTime reports whether key is unmarked, and if so marks it in tx: for
// ttl, or with 0 for good.
func (s *site) firstTime(ctx context.Context, tx *store.Tx, key records.Key[records.Seen], ttl time.Duration) (bool, error) {
	mark, err := key.Load(ctx, s.store)
	if err != nil || mark.Found() {
		return false, err
	}
	mark.Expect(tx)
	if ttl > 0 {
		key.PutFor(tx, records.Seen{}, ttl)
	} else {
		key.Put(tx, records.Seen{})
	}
	return true, nil
}

func commentName(id int64) string { return fmt.Sprintf("comment/%d", id) }
func chatterName(id int64) string { return fmt.Sprintf("chatter/%d", id) }

// note returns what the delivery means for its pull request, if anything, and
// the name under which it may act only once.
func (d delivery) note() (note *records.Note, once string) {
	note, once = &records.Note{At: d.at}, "body/"+d.sum
	switch d.Kind {
	case forge.PullChanged:
		note.Hint, once = &d.Pull, ""
	case forge.PullClosed:
		note.Hint, note.Input = &d.Pull, &gate.Input{ID: once, At: d.at, By: d.Sender, Closed: true}
		note.Trace = records.Trace{At: d.Pull.ClosedAt, Delivered: true}
	case forge.CommentCreated, forge.Reviewed:
		if note.Input = d.command(); note.Input == nil {
			return nil, ""
		}
		once = note.Input.ID
	case forge.CommentEdited, forge.CommentDeleted:
		if d.Comment.Author.ID == d.Sender.ID {
			return nil, ""
		}
		note.Touch = &records.Touch{Comment: d.Comment.ID, Author: d.Comment.Author.ID, By: d.Sender,
			Deleted: d.Kind == forge.CommentDeleted, CardLike: gate.LooksLikeCard(d.Comment.Body)}
		note.Trace = editTrace(d.Comment)
		note.Trace.Delivered = true
	case forge.StatusPosted:
		return nil, once
	default:
		return nil, ""
	}
	return note, once
}

// command returns the command in a new comment or review, if it has one.
func (d delivery) command() *gate.Input {
	command, ok := gate.ParseCommand(d.Comment.Body)
	if !ok && !d.Approves {
		return nil
	}
	if !ok {
		command = gate.Command{Verb: gate.Button}
	}
	in := &gate.Input{At: d.at, By: d.Comment.Author, Command: &command, Via: gate.ViaReview}
	in.By.Bot = in.By.Bot || d.Sender.Bot
	switch {
	case d.Kind == forge.CommentCreated:
		in.ID, in.Via, in.Comment = commentName(d.Comment.ID), gate.ViaComment, d.Comment.ID
	case d.Comment.ID != 0:
		in.ID = fmt.Sprintf("review/%d", d.Comment.ID)
	default:
		in.ID = "body/" + d.sum
	}
	return in
}

// isNews reports whether the delivery matters, and is about no one pull request.
func (d delivery) isNews() bool {
	switch d.Kind {
	case forge.StatusPosted:
		name := strings.ToLower(d.Context)
		return name == "humangate" || strings.HasPrefix(name, "humangate/")
	case forge.BranchMoved, forge.GroupQueued, forge.GroupDestroyed, forge.RepoChanged:
		return true
	}
	return false
}
