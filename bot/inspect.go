package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"humangate/bot/internal/records"
	"humangate/forge"
	"humangate/gate"
)

// inspect compares the forge's status and comments with what the bot wrote. It
// finds tampering, and commands whose delivery was lost. It runs for the sweep,
// when someone has touched a comment of the bot's, and on a pull request that
// may have a past which the store has lost.
func (r *run) inspect(ctx context.Context) error {
	touched, explained := r.takeTouches()
	if !touched && (r.swept || r.decision.Found()) && !r.anyNote(func(n records.Note) bool { return n.Check }) {
		return nil
	}
	if r.facts.Judged() {
		if err := r.inspectStatus(ctx); err != nil {
			return err
		}
	} else if r.posting.Card.ID == 0 {
		return nil
	}
	comments, err := r.forge.Comments(ctx, r.repo, r.id.Number)
	if err != nil {
		return fmt.Errorf("listing the comments: %w", err)
	}
	begun := r.posting.Card.ID != 0 || r.posting.Card.Creating
	what := r.inspectCard(comments)
	// A card that differs with no delivery to say why may be newer than a restored store.
	unexplained := what != "" && !explained
	if unexplained {
		r.tampered(gate.Person{}, what)
	}
	// A card is noted before it is sent, so one that the store never began means
	// that the store was emptied or set back.
	forgotten := !begun && r.posting.Card.ID != 0
	if err := r.removeDoubles(ctx, comments); err != nil {
		return err
	}
	if err := r.findLostCommands(ctx, comments, forgotten || unexplained || !r.decision.Found()); err != nil {
		return err
	}
	if forgotten {
		r.doubtLostRecord()
	}
	return nil
}

// doubtLostRecord holds a pull request whose card the store has forgotten, if it
// would otherwise turn clear: what gated it, such as a report, was in the store.
func (r *run) doubtLostRecord() {
	if r.shown == nil {
		return
	}
	trial := gate.Decide(r.decision.Value, r.facts, r.inputs, r.now).Record
	if trial.State == gate.Clear && !trial.Observing && *r.shown != trial.Status(r.link()) {
		r.tampered(gate.Person{}, "emptied the bot's store or set it back, and it knew why this was gated")
	}
}

func (r *run) inspectStatus(ctx context.Context) error {
	spot := r.headSpot(r.facts.Pull)
	shown, err := r.forge.Status(ctx, r.repo, spot.Commit, spot.Context)
	if err != nil {
		return fmt.Errorf("reading the status: %w", err)
	}
	if r.shown = &shown.Status; shown.Signal == "" || shown.By.ID == r.selfID.Load() {
		return nil
	}
	r.shown = &gate.Status{}
	return r.foundForgery(ctx, spot, shown)
}

// inspectCard notes what the card needs, and returns what someone else has done to it,
// unless that has been dealt with.
func (r *run) inspectCard(comments []forge.Comment) (tampering string) {
	card := &r.posting.Card
	if card.ID == 0 {
		r.adoptCard(comments)
		return ""
	}
	i := slices.IndexFunc(comments, func(c forge.Comment) bool { return c.ID == card.ID })
	if i < 0 {
		*card = records.Card{Gone: card.ID}
		return "deleted the card"
	}
	if comments[i].Author.ID != r.selfID.Load() {
		// The bot's account has changed, and programs trust only a card by the one that posts the status.
		*card = records.Card{Gone: card.ID}
		return "wrote the card from another account"
	}
	// An older body of the bot's own is a write that failed or came late.
	switch written := slices.Index(card.Sums, bodySum(comments[i].Body)); {
	case written < 0:
		card.Shows, card.Partial = "", ""
		if r.posting.Traces.Edit.Admit(editTrace(comments[i])) {
			return editedCard
		}
	case written < len(card.Sums)-1:
		card.Shows, card.Partial = "", ""
	}
	return ""
}

// adoptCard takes up a card that the store doesn't know of, if there is one.
func (r *run) adoptCard(comments []forge.Comment) {
	card := records.Card{Gone: r.posting.Card.Gone}
	if i := slices.IndexFunc(comments, r.cardLike); i >= 0 {
		card.ID, card.Sums = comments[i].ID, []string{bodySum(comments[i].Body)}
	}
	r.posting.Card = card
}

// cardLike is false of anyone else's comment, whatever it looks like.
func (r *run) cardLike(c forge.Comment) bool {
	return c.Author.ID == r.selfID.Load() && gate.LooksLikeCard(c.Body)
}

// ownReply returns the marker of a reply of the bot's.
func (r *run) ownReply(c forge.Comment) (gate.ReplyMarker, bool) {
	_, marker, ok := gate.ReadReply(c.Body)
	return marker, ok && c.Author.ID == r.selfID.Load()
}

// removeDoubles deletes the bot's own comments that could pass for the card,
// and replies that a late write has repeated.
func (r *run) removeDoubles(ctx context.Context, comments []forge.Comment) error {
	replied := map[gate.ReplyMarker]bool{}
	for _, c := range comments {
		marker, isReply := r.ownReply(c)
		repeats := isReply && replied[marker]
		replied[marker] = replied[marker] || isReply
		if c.ID == r.posting.Card.ID || !r.cardLike(c) && !repeats {
			continue
		}
		if err := r.keepsJob(ctx); err != nil {
			return err
		}
		if err := r.forge.DeleteComment(ctx, r.repo, c.ID); err != nil && !errors.Is(err, forge.ErrNotFound) {
			return fmt.Errorf("deleting a doubled comment: %w", err)
		}
	}
	return nil
}

// findLostCommands takes in, once each, the commands that no delivery brought.
// past says that the store may lack a part of the pull request's past.
func (r *run) findLostCommands(ctx context.Context, comments []forge.Comment, past bool) error {
	// The forges keep whole seconds.
	overdue := r.now.Add(-min(r.settings.Sweep, 2*time.Minute) - time.Second)
	decided := r.decision.Value.DecidedAt.Truncate(time.Second)
	refused := map[int64]bool{} // before the store was emptied or restored
	for _, c := range comments {
		if marker, ok := r.ownReply(c); ok {
			refused[marker.To] = true
		}
	}
	var lost []gate.Input
	for _, c := range comments {
		command, ok := gate.ParseCommand(c.Body)
		if !ok || c.Author.ID == r.selfID.Load() || c.Created.Before(decided) || refused[c.ID] {
			continue
		}
		// What was said in that past can only tighten, and must do so before the next verdict.
		tightens := command.Verb == gate.Deny || command.Verb == gate.Regate
		if c.Created.After(overdue) && (!past || !tightens) {
			continue
		}
		arrived, err := r.id.Seen(chatterName(c.ID)).Load(ctx, r.store)
		if err != nil {
			return err
		} else if arrived.Found() {
			continue
		}
		fresh, err := r.firstTime(ctx, &r.tx, r.id.Seen(commentName(c.ID)), 0)
		if err != nil {
			return err
		}
		if fresh && (tightens || !past) {
			lost = append(lost, gate.Input{ID: commentName(c.ID), At: c.Created, By: c.Author,
				Command: &command, Via: gate.ViaSweep, Comment: c.ID, Edited: c.Edited})
		}
	}
	members, err := r.roles(ctx, r.repo, lost)
	r.inputs, r.facts.Members = append(r.inputs, lost...), append(r.facts.Members, members...)
	return err
}
