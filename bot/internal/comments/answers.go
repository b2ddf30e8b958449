package comments

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/gate"
)

// Merge carries out a /merge of head, or else returns why it is refused.
type Merge func(ctx context.Context, head string) (refusal string, err error)

// ErrLater is from a [Merge] that must wait for a look which is already scheduled.
// The answers from that one on stay in the outbox.
var ErrLater = errors.New("a later event comes first")

// SendAnswers empties the journal's outbox, in order: a 👍 for each command that was
// accepted, and a reply for each that was not. unsure is how many of them, at
// the front, are left from an earlier look, which may have sent them.
func (t *Thread) SendAnswers(ctx context.Context, j *records.Journal, unsure int, merge Merge, log *slog.Logger) error {
	for ; len(j.Outbox) > 0; unsure-- {
		if err := j.Save(ctx, &store.Tx{}); err != nil {
			return err
		}
		err := t.sendFirst(ctx, j, unsure > 0, merge)
		if errors.Is(err, ErrLater) {
			return nil
		} else if Hopeless(err) {
			// The comment is gone or the conversation locked. The audit trail has the answer.
			log.Warn("a command can't be answered", "repository", t.Repo.FullName(), "number", t.Number, "error", err)
		} else if err != nil {
			return fmt.Errorf("answering a command: %w", err)
		}
		j.Outbox = j.Outbox[1:]
	}
	return nil
}

func (t *Thread) sendFirst(ctx context.Context, j *records.Journal, unsure bool, merge Merge) error {
	answer := &j.Outbox[0]
	if answer.Merge != "" {
		refusal, err := merge(ctx, answer.Merge)
		if err != nil {
			return err
		}
		// From here on only the answer is owed: a refused merge must not be tried again.
		settleMerge(answer, refusal)
		if err := j.Save(ctx, &store.Tx{}); err != nil {
			return err
		}
	}
	switch {
	case !answer.Accepted:
		_, err := t.PostOnce(ctx, answer.Reply(), unsure, func(body string) bool {
			_, marker, ok := gate.ReadReply(body)
			return ok && marker == answer.Marker()
		})
		return err
	case answer.Comment != 0:
		return t.Forge.ThumbsUp(ctx, t.Repo, answer.Comment)
	}
	return nil
}

// RefuseMerges returns the outbox with every /merge in it refused.
func RefuseMerges(outbox []gate.Answer, refusal string) []gate.Answer {
	outbox = slices.Clone(outbox)
	for i := range outbox {
		if outbox[i].Merge != "" {
			settleMerge(&outbox[i], refusal)
		}
	}
	return outbox
}

// settleMerge leaves of a /merge only its answer: done, or else the refusal.
func settleMerge(answer *gate.Answer, refusal string) {
	if answer.Merge = ""; refusal != "" {
		answer.Accepted, answer.Text = false, "`/merge` was refused: "+refusal+"."
	}
}
