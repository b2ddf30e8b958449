package comments

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"humangate/bot/internal/records"
	"humangate/bot/internal/retry"
	"humangate/bot/internal/store"
	"humangate/gate"
)

// Merge carries out a /merge of head, or else returns why it is refused.
type Merge func(ctx context.Context, head string) (refusal string, err error)

// ErrLater is from a [Merge] that must wait for a look which is already scheduled.
// It stays in the outbox, and holds up no other answer.
var ErrLater = errors.New("a later event comes first")

// SendAnswers goes through the journal's outbox, in order. It carries out each
// /merge, and replies to each command that was refused. The accepted ones stay, for
// [Thread.React]. unsure is how many answers, at the front, are left from an earlier
// look, which may have sent them.
func (t *Thread) SendAnswers(ctx context.Context, j *records.Journal, unsure int, merge Merge, log *slog.Logger) error {
	for i := 0; i < len(j.Outbox); unsure-- {
		answer := &j.Outbox[i]
		if answer.Accepted && answer.Merge == "" {
			i++
			continue
		}
		if answer.Merge != "" {
			if refusal, err := merge(ctx, answer.Merge); err == nil {
				settleMerge(answer, refusal)
			} else if !errors.Is(err, ErrLater) {
				return fmt.Errorf("answering a command: %w", err)
			}
		}
		// This also keeps a refused merge from being tried again.
		if err := j.Save(ctx, &store.Tx{}); err != nil {
			return err
		}
		if answer.Accepted {
			i++
			continue
		}
		if err := t.reply(ctx, *answer, unsure > 0); retry.Hopeless(err) {
			// The conversation is locked, or its author has blocked the bot. The audit trail has the answer.
			log.Warn("a command can't be answered", "repository", t.Repo.FullName(), "number", t.Number, "error", err)
		} else if err != nil {
			return fmt.Errorf("answering a command: %w", err)
		}
		j.Outbox = slices.Delete(j.Outbox, i, i+1)
	}
	return nil
}

func (t *Thread) reply(ctx context.Context, answer gate.Answer, unsure bool) error {
	_, err := t.PostOnce(ctx, answer.Reply(), unsure, func(body string) bool {
		_, marker, ok := gate.ReadReply(body)
		return ok && marker == answer.Marker()
	})
	return err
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
