package intake

import (
	"reflect"
	"slices"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/bot/internal/tamper"
	"humangate/forge"
	"humangate/gate"
)

// command returns the command that the delivery's sender has just typed, if any.
func (d delivery) command() *gate.Input {
	// An edit changes a review's words, and not its verdict.
	d.Comment.RequestsChanges = d.Comment.RequestsChanges && d.Kind == forge.Reviewed
	command, ok := tamper.ReadCommand(d.Comment)
	switch {
	case d.Kind == forge.CommentDeleted, !ok && !d.Approves:
		return nil
	case !ok:
		command = gate.Command{Verb: gate.Button}
	}
	in := tamper.CommandIn(d.Comment, command)
	in.At, in.Via, in.By.Bot = d.at, gate.ViaComment, in.By.Bot || d.Sender.Bot
	in.Written, in.Head = d.Comment.Created, d.Pull.Head
	switch d.Kind {
	case forge.CommentCreated, forge.LineCommented:
	case forge.Reviewed:
		review := d.Comment
		review.Place = forge.InReview
		if in.ID, in.Via, in.Comment = records.InputID(review), gate.ViaReview, 0; review.ID == 0 {
			in.ID = "body/" + d.sum
		}
	default:
		// An edit or a description can be anyone's work, so it gets a reply and has no effect.
		verb, ok := added(d.Before, command)
		if !ok {
			return nil
		}
		in.ID, in.By, in.Command = "edit/"+d.sum, d.Sender, &gate.Command{Verb: verb, Unclear: true}
	}
	return &in
}

// added returns the first of command's sequence that the text before an edit lacks, reasons aside.
func added(before string, command gate.Command) (verb gate.Verb, ok bool) {
	was, _ := gate.ParseCommand(before)
	for _, c := range command.Sequence() {
		if !slices.ContainsFunc(was.Sequence(), func(old gate.Command) bool {
			old.Reason = c.Reason
			return reflect.DeepEqual(old, c)
		}) {
			return c.Verb, true
		}
	}
	return "", false
}

// markDelivered keeps an inspection from taking the delivery's comment for a lost
// command. An edit that leaves a command as it was tells nothing of its fate.
func (d delivery) markDelivered(tx *store.Tx, in *gate.Input) {
	if d.Kind == forge.CommentCreated || d.Kind == forge.CommentEdited && in != nil {
		records.Delivered(d.id, d.Comment.ID).PutFor(tx, records.Seen{}, commentMemory)
	}
	if in != nil && (d.Kind == forge.Reviewed || d.Kind == forge.ReviewEdited || d.Kind == forge.CommentEdited) {
		d.id.Pull(d.Pull.Number).Heard(d.Comment.Author.ID, in.Command.Verb).Put(tx, d.at)
	}
}
