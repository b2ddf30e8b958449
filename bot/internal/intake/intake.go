// Package intake turns a verified delivery into a note in an inbox, and a due job.
//
// It calls no forge and decides nothing. Once Receive has returned nil the note
// is stored, so the delivery may be acknowledged. A command acts once, however
// often and under whatever delivery id it comes.
package intake

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"humangate/bot/internal/metrics"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/bot/internal/tamper"
	"humangate/forge"
	"humangate/gate"
)

const (
	// repeatMemory is how long a repeat of a delivery is known as one. A later
	// repeat is only a reason to look: inputs are remembered for good.
	repeatMemory = 3 * 24 * time.Hour
	// commentMemory is how long an inspection knows that a comment was delivered.
	commentMemory = 90 * 24 * time.Hour
	// moveMemory outlasts any look that began before a branch moved.
	moveMemory  = time.Hour
	probeMemory = 10 * time.Minute
)

// Receiver takes in one forge's deliveries.
type Receiver struct {
	Forge   string // its name
	Store   store.Store
	Metrics *metrics.Metrics
	IsBot   func(account int64) bool
	Sweeper interface {
		Enrol(ctx context.Context, tx *store.Tx, repo forge.Repo) error
		Rediscover()
	}
}

// delivery is an event as it arrived.
type delivery struct {
	forge.Event
	id  records.RepoID
	at  time.Time
	sum string // of the signed body
}

// Receive stores what an event means. body is what was signed.
func (r Receiver) Receive(ctx context.Context, event forge.Event, body []byte) error {
	r.Metrics.Events.WithLabelValues(r.Forge, cmp.Or(string(event.Kind), "ignored")).Inc()
	switch event.Kind {
	case forge.InstallChanged:
		r.Sweeper.Rediscover()
		return nil
	case forge.StatusPosted, forge.CommentCreated, forge.CommentEdited, forge.CommentDeleted, forge.LineCommented, forge.ReviewEdited:
		if r.IsBot(event.Sender.ID) {
			return nil // an echo of its own write
		}
	}
	if event.Repo.ID == 0 {
		return nil
	}
	d := delivery{event, records.RepoID{Forge: r.Forge, ID: event.Repo.ID}, time.Now(), fmt.Sprintf("%x", sha256.Sum256(body))}
	for marks := store.Store(unmarked{r.Store}); ; marks = r.Store {
		var tx store.Tx
		err := r.Sweeper.Enrol(ctx, &tx, event.Repo)
		if err == nil {
			err = r.file(ctx, marks, &tx, d)
		}
		if err == nil && !tx.Empty() {
			err = r.Store.Commit(ctx, &tx)
		}
		// A conflict is a repeat.
		if !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}

// unmarked is a store in which nothing has been seen. Few deliveries are repeats, and
// the commit checks every mark, so the first try saves reading them.
type unmarked struct{ store.Store }

func (unmarked) Get(context.Context, string) ([]byte, error) { return nil, nil }

// file puts a delivery into the inbox that it belongs in, if any. It asks marks whether that has been done before.
func (r Receiver) file(ctx context.Context, marks store.Store, tx *store.Tx, d delivery) error {
	if d.Kind == forge.BranchMoved && strings.HasPrefix(d.Branch, records.ProbePrefix) {
		// Gitea tells nobody whether a test delivery arrived, so setup asks the bot.
		records.Probe(d.id, d.Branch).PutFor(tx, records.Seen{}, probeMemory)
	}
	if err := r.wakeWishes(ctx, tx, d); err != nil {
		return err
	}
	command := d.command()
	if r.IsBot(d.Comment.Author.ID) {
		command = nil // what others make of the bot's comments is tampering
	}
	d.markDelivered(tx, command)
	note, once := d.note(command)
	if note == nil && !d.concernsRepo() {
		return nil
	}
	repeat := fmt.Sprintf("delivery/%x", sha256.Sum256([]byte(d.Delivery+d.sum)))
	if fresh, err := records.FirstTime(ctx, marks, tx, d.id.Seen(repeat), repeatMemory); err != nil || !fresh {
		return err
	}
	if once != "" {
		switch fresh, err := records.FirstTime(ctx, marks, tx, d.id.Seen(once), 0); {
		case err != nil, !fresh && (note == nil || note.Hint == nil):
			return err
		case !fresh:
			note.Input = nil // closing twice in one second gives the same body, so look all the same
		}
	}
	if d.Kind == forge.BranchMoved {
		records.Moved(d.id, d.Branch).PutFor(tx, d.at, moveMemory)
		records.NotePush(tx, d.id, d.Event, d.at)
	}
	if note == nil {
		d.id.PostRepoNote(tx, records.RepoNote{Event: d.Event}, d.at)
	} else {
		d.id.Pull(d.Pull.Number).Post(tx, *note)
	}
	if command == nil {
		return nil
	} else if note.Touch != nil {
		d.id.Pull(d.Pull.Number).PostInput(tx, *command)
	}
	return PutFirst(ctx, r.Store, tx, d.id.Pull(d.Pull.Number), *command.Command)
}

// note returns what the delivery means for its pull request, if anything. If it
// may act only once, once names it by its content, since its id is not signed.
func (d delivery) note(command *gate.Input) (note *records.Note, once string) {
	note = &records.Note{At: d.at, Input: command}
	if command != nil {
		once = command.ID
	}
	switch d.Kind {
	case forge.PullChanged:
		if note.Hint = &d.Pull; d.Pushed {
			note.Push = &gate.Push{By: d.Sender, From: d.From, Head: d.Pull.Head}
		}
	case forge.PullClosed:
		once = "body/" + d.sum
		note.Hint, note.Input = &d.Pull, &gate.Input{ID: once, At: d.at, By: d.Sender, Closed: true}
		note.Trace = records.Trace{At: d.Pull.ClosedAt, Delivered: true}
	case forge.Reviewed, forge.ReviewDismissed:
		note.Inspect, note.Reviewed = true, true
	case forge.CommentEdited, forge.CommentDeleted:
		if d.Comment.Author.ID == d.Sender.ID {
			break
		}
		*note, once = tamper.TouchNote(d.Event, d.at), "body/"+d.sum // a command goes into a note of its own
	case forge.StatusPosted:
		return nil, "body/" + d.sum
	default:
	}
	if *note == (records.Note{At: d.at}) {
		return nil, ""
	}
	return note, once
}

// concernsRepo reports whether the delivery matters, and is about no one pull request.
func (d delivery) concernsRepo() bool {
	switch d.Kind {
	case forge.StatusPosted:
		name := strings.ToLower(d.Context)
		return name == "humangate" || strings.HasPrefix(name, "humangate/")
	case forge.BranchMoved, forge.GroupQueued, forge.GroupDestroyed, forge.RepoChanged:
		return true
	}
	return false
}
