package reconcile

import (
	"context"
	"errors"
	"time"

	"humangate/bot/internal/live"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

// deleted reports whether a look failed because its pull request is no more. A 404 alone
// may pass, so it must have lasted, and the repository must answer without listing it.
func deleted(ctx context.Context, source *live.Source, failed gatherError) bool {
	since := failed.snap.published.Failing.Since
	return failed.facts.Pull.Number == 0 && errors.Is(failed, forge.ErrNotFound) &&
		!since.IsZero() && time.Since(since) >= lasting && source.Unlisted(ctx, failed.facts.repo, failed.snap.id.Number)
}

// ofDeleted returns the snapshot for a look that takes the pull request for closed.
// Denials are applied, since they bind other pull requests. All else that the rules
// must hear stays in the inbox, in case the pull request shows again.
func (s *snapshot) ofDeleted() *snapshot {
	last := *s
	last.deleted, last.inbox = true, nil
	for _, item := range s.inbox {
		switch in := item.Value.Input; {
		case in == nil && item.Value.Touch == nil:
			last.inbox = append(last.inbox, records.Item[records.Note]{Key: item.Key}) // only to be used up
		case in != nil && in.Command != nil && in.Command.Verb == gate.Deny && s.decision.Value.Change.Hash != "":
			last.inbox = append(last.inbox, item)
		}
	}
	return &last
}

// currentPull returns the pull request as the forge has it, or as it was last known if it has been deleted.
func currentPull(ctx context.Context, source *live.Source, snap *snapshot) (forge.Repo, forge.TitledPull, error) {
	if snap.deleted {
		return snap.repo, forge.TitledPull{Pull: snap.guess(), Title: snap.published.Title}, nil
	}
	return source.TitledPull(ctx, snap.repo, snap.id.Number)
}

// withdraw is publish for a deleted pull request, which has no conversation left to write in.
func (p *publisher) withdraw(ctx context.Context, d *decision) error {
	posted, err := p.postStatus(ctx, d, nil)
	if err := errors.Join(err, posted.Unfinished); err != nil {
		return err
	}
	var tx store.Tx
	unlistOpen(&tx, d.snap.id)
	setAside(d.journal)
	p.log.Info("a pull request is gone", "repository", d.facts.repo.FullName(), "number", d.snap.id.Number)
	return d.journal.Finish(ctx, &tx)
}
