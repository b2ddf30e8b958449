package comments

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/retry"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

// reactFor is how long a 👍 is tried that fails for what may be a passing reason.
const reactFor = time.Hour

// React gives a 👍 to each accepted command in the journal's outbox. The card and
// the status say the same, so one that fails holds nothing up: it stays in the
// outbox, and the look that will try it again is added to next.
func (t *Thread) React(ctx context.Context, j *records.Journal, next *store.Tx, log *slog.Logger) {
	since := cmp.Or(j.Reacting, time.Now())
	j.Reacting = time.Time{}
	j.Outbox = slices.DeleteFunc(slices.Clone(j.Outbox), func(answer gate.Answer) bool {
		if !answer.Accepted || answer.Merge != "" {
			return false
		}
		err := t.thumbsUp(ctx, answer)
		if err == nil {
			return true
		}
		log.Warn("a command was accepted, but can't be given its 👍", "repository", t.Repo.FullName(), "number", t.Number, "error", err)
		if retry.Hopeless(err) || time.Since(since) > reactFor { // the comment is gone, or someone has blocked the bot
			return true
		}
		again := time.Now().Add(retry.Backoff(time.Since(since), 500*time.Millisecond, time.Minute))
		if limit, ok := errors.AsType[*forge.LimitedError](err); ok && limit.Until.After(again) {
			again = limit.Until
		}
		j.Reacting = since
		j.ID.Job().Schedule(next, again)
		return false
	})
}

func (t *Thread) thumbsUp(ctx context.Context, answer gate.Answer) error {
	if lines, ok := t.Forge.(forge.LineReactor); ok && answer.Line != 0 {
		return lines.ThumbsUpLine(ctx, t.Repo, answer.Line)
	} else if answer.Comment != 0 {
		return t.Forge.ThumbsUp(ctx, t.Repo, answer.Comment)
	}
	return nil
}
