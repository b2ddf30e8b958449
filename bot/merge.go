package bot

import (
	"context"
	"errors"
	"slices"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

// errOvertaken says that something has arrived which must be judged before a merge.
var errOvertaken = errors.New("a later event comes first")

const pullChanged = "the pull request has changed since. Read its status, and ask again"

// settled returns the answer to a /merge that is not to be tried again: done, or else refused for a reason.
func settled(answer gate.Answer, why string) gate.Answer {
	if answer.Merge = ""; why != "" {
		answer.Accepted, answer.Text = false, "`/merge` was refused: "+why+"."
	}
	return answer
}

// withoutMerges refuses the merges in an outbox, for a pull request that has
// been retargeted. That is stored with the new target, since no later run can tell.
func withoutMerges(outbox []gate.Answer) []gate.Answer {
	outbox = slices.Clone(outbox)
	for i, answer := range outbox {
		if answer.Merge != "" {
			outbox[i] = settled(answer, pullChanged)
		}
	}
	return outbox
}

// merge merges head if this run has found it green, twins and all, or else returns why not.
func (r *run) merge(ctx context.Context, head string) (why string, err error) {
	pull := r.facts.Pull
	merger, ok := r.forge.(forge.Merger)
	switch {
	case pull.Merged:
		return "", nil
	case !ok || pull.Head != head || !r.out.Record.State.Green():
		return pullChanged, nil
	}
	// The forge pins the head but not the target, and the card may have taken a while.
	if _, live, err := r.pull(ctx, r.repo, r.id.Number); err != nil {
		return "", err
	} else if live.Target != pull.Target {
		return pullChanged, nil
	}
	if err := r.checkOvertaken(ctx); err != nil {
		return "", err
	}
	commit, err := r.id.Commit(r.headSpot(pull)).Get(ctx, r.store)
	if err != nil {
		return "", err
	}
	if status := wantedStatus(commit, gate.Status{}); status.Signal != gate.Success {
		return "its commit is not green: " + gate.Code(status.Description), nil
	}
	err = merger.Merge(ctx, r.repo, r.id.Number, head)
	r.merged = true
	switch since := r.posting.Failing.Since; {
	case hopeless(err):
		return "the forge declined: " + gate.Code(err.Error()), nil
	case err != nil && ctx.Err() == nil && !since.IsZero() && time.Since(since) >= lasting:
		// A merge must not happen by surprise, hours later.
		return "the forge keeps failing: " + gate.Code(err.Error()) + ". If it is not merged, ask again", nil
	}
	return "", err
}

// checkOvertaken returns errOvertaken if a command, an edit or a push has come
// since the run began.
func (r *run) checkOvertaken(ctx context.Context) error {
	notes, err := r.id.Inbox().Range(ctx, r.store, store.Span{})
	if err != nil {
		return err
	}
	outrun, err := r.outrun(ctx)
	if err != nil || !outrun && !slices.ContainsFunc(notes, func(n records.Item[records.Note]) bool { return !n.Value.Check }) {
		return err
	}
	return errOvertaken
}
