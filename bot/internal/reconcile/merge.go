package reconcile

import (
	"context"
	"slices"
	"time"

	"humangate/bot/internal/comments"
	"humangate/bot/internal/records"
	"humangate/bot/internal/status"
	"humangate/bot/internal/store"
	"humangate/gate"
)

const pullChanged = "the pull request has changed since. Read its status, and ask again"

// merge merges head if this look has found it green, twins and all, or else
// returns why not. It adds to next the look that must follow a merge.
func (p *publisher) merge(ctx context.Context, d *decision, head string, next *store.Tx) (refusal string, err error) {
	id, repo, pull := d.snap.id, d.facts.repo, d.facts.Pull
	switch {
	case pull.Merged:
		return "", nil
	case p.merger == nil || pull.Head != head || !d.outcome.Record.State.Green():
		return pullChanged, nil
	}
	// The forge pins the head but not the target, and the card may have taken a while.
	if _, now, err := p.source.Pull(ctx, repo, id.Number); err != nil {
		return "", err
	} else if now.Target != pull.Target {
		return pullChanged, nil
	}
	if err := p.checkOvertaken(ctx, d); err != nil {
		return "", err
	}
	shared, err := id.SharedStatus(status.ID(repo, head, pull.Target)).Get(ctx, p.store)
	if err != nil {
		return "", err
	}
	if wanted := status.Wanted(shared); wanted.Signal != gate.Success {
		return "its commit is not green: " + gate.Code(wanted.Description), nil
	}
	err = p.merger.Merge(ctx, repo, id.Number, head)
	id.Job().Schedule(next, time.Now()) // whether or not the forge tells of the bot's own merge
	switch since := d.journal.Failing.Since; {
	case comments.Hopeless(err):
		return "the forge declined: " + gate.Code(err.Error()), nil
	case err != nil && ctx.Err() == nil && !since.IsZero() && time.Since(since) >= lasting:
		// A merge must not happen by surprise, hours later.
		return "the forge keeps failing: " + gate.Code(err.Error()) + ". If it is not merged, ask again", nil
	}
	return "", err
}

// checkOvertaken returns [comments.ErrLater] if a command, an edit or a push has
// come since the look began. That must be judged before any merge.
func (p *publisher) checkOvertaken(ctx context.Context, d *decision) error {
	notes, err := d.snap.id.Inbox().Range(ctx, p.store, store.Span{})
	if err != nil {
		return err
	}
	moved, err := p.branchesMoved(ctx, d)
	if err != nil || !moved && !slices.ContainsFunc(notes, func(n records.Item[records.Note]) bool { return !n.Value.Inspect }) {
		return err
	}
	return comments.ErrLater
}
