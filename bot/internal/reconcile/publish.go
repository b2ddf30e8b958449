package reconcile

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/comments"
	"humangate/bot/internal/live"
	"humangate/bot/internal/metrics"
	"humangate/bot/internal/people"
	"humangate/bot/internal/records"
	"humangate/bot/internal/retry"
	"humangate/bot/internal/status"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

// cantComment starts the error status that stands for a red verdict whose card can't be written.
const cantComment = "Can't comment on this: "

// publisher is the step that tells the forge.
type publisher struct {
	forge       Forge
	merger      forge.MergeTrier // nil if the bot doesn't merge on this forge
	source      *live.Source
	people      *people.Directory
	statuses    status.Publisher
	store       store.Store
	links       Links
	cardReserve int
	metrics     *metrics.Metrics
	log         *slog.Logger
}

// publish posts the status first, then the card and the answers, and ends the job.
func (p *publisher) publish(ctx context.Context, d *decision) (err error) {
	defer retry.CatchPanic(&err)
	defer p.source.Quota(d.facts.repo)
	posted, err := p.postStatus(ctx, d, d.facts.findings.Shown)
	if err != nil {
		return err
	}
	var next store.Tx
	if err := p.postComments(ctx, d, posted.RedTwin, &next); err != nil {
		return errors.Join(commentError{cause{err}}, posted.Unfinished)
	}
	if d.journal.Failing.Card != "" { // the card is out at last, so the status can stop saying why it wasn't
		d.journal.Failing.Card = ""
		posted, err = p.postStatus(ctx, d, nil)
	}
	if err := errors.Join(err, posted.Unfinished); err != nil {
		return err
	}
	d.journal.Failing = records.Failing{}
	if err := p.scheduleNextLook(ctx, d, &next); err != nil {
		return err
	}
	return d.journal.Finish(ctx, &next)
}

// postStatus shows the verdict. shown is what an inspection saw in its place, if that is still current.
func (p *publisher) postStatus(ctx context.Context, d *decision, shown *gate.Status) (status.Result, error) {
	v := d.verdict(p.links, shown)
	v.Noted, d.facts.noted = d.facts.noted, nil
	result, err := p.statuses.Publish(ctx, d.journal, v)
	if arrived := d.snap.arrived(); err == nil && !arrived.IsZero() {
		p.metrics.TimeToStatus.WithLabelValues(d.facts.Forge).Observe(time.Since(arrived).Seconds())
	}
	return result, err
}

// postComments writes the card, and then answers the commands, even if the card
// can't be written. It adds to next the looks that its writes call for.
func (p *publisher) postComments(ctx context.Context, d *decision, redTwin int, next *store.Tx) (err error) {
	defer retry.CatchPanic(&err)
	f, id, record := d.facts, d.snap.id, d.outcome.Record
	card := p.card(f.repo, record, redTwin)
	card.Git, card.MayExist = f.mirror, !d.snap.swept
	if !slices.ContainsFunc(d.snap.published.Outbox, func(a gate.Answer) bool { return a.Merge != "" }) {
		d.journal.Merging = records.Merging{}
	}
	merge := func(ctx context.Context, head string) (string, error) { return p.merge(ctx, d, head, next) }
	thread := comments.Thread{Forge: p.forge, Repo: f.repo, Number: id.Number, Bot: f.bot}
	unsure := len(d.snap.published.Outbox)
	if f.findings.Restored { // any of them may have been sent after the backup
		unsure = len(d.journal.Outbox)
	}
	err = errors.Join(thread.WriteCard(ctx, d.journal, card), thread.SendAnswers(ctx, d.journal, unsure, merge, p.log))
	err = errors.Join(err, p.followWish(ctx, d, redTwin, next))
	thread.React(ctx, d.journal, next, p.log)
	if thread.Resent || d.snap.interrupted() {
		id.ScheduleRechecks(next, records.RepoNote{Inspect: id.Number})
	}
	return err
}

// scheduleNextLook adds to tx the next look that needs no delivery.
func (p *publisher) scheduleNextLook(ctx context.Context, d *decision, tx *store.Tx) error {
	pull, job, now := d.facts.Pull, d.snap.id.Job(), time.Now()
	if pull.Closed {
		unlistOpen(tx, d.snap.id)
	}
	if wake := d.outcome.Wake; !wake.IsZero() {
		job.Schedule(tx, wake)
	}
	for _, at := range d.facts.retryAt {
		job.Schedule(tx, at)
	}
	if d.outcome.NeedsOpinion {
		unanswered := 2 * time.Minute
		if g := d.outcome.Record.Gate; g != nil {
			unanswered = now.Sub(g.OpenedAt)
		}
		job.Schedule(tx, now.Add(retry.Backoff(unanswered, 3*time.Second, 5*time.Minute)))
	}
	// Just after a delivery the API may still show what was before it.
	said := d.journal.Announced
	lags := said.Pull.Head != pull.Head || said.Pull.Target != pull.Target || said.Pull.Closed != pull.Closed || said.Pull.Draft != pull.Draft
	if age := now.Sub(said.At); lags && age < time.Minute {
		job.Schedule(tx, now.Add(max(age, 500*time.Millisecond)))
	}
	if pull.Closed {
		return nil
	}
	// A push to a branch is held against the target and the basis that are stored. One that came
	// during this look may have met the earlier ones, so this is read after the decision is stored.
	moved, err := p.branchesMoved(ctx, d)
	if moved {
		job.Schedule(tx, now)
	}
	return err
}

// branchesMoved reports whether the target or the default branch may have moved since the look began.
// It doesn't go by which time is later, since another replica's clock may have taken one.
func (p *publisher) branchesMoved(ctx context.Context, d *decision) (bool, error) {
	target := lo.Ternary(d.facts.Judged(), d.facts.Pull.Target, d.facts.DefaultBranch) // no verdict rests on one that isn't gated
	for _, branch := range slices.Compact([]string{target, d.facts.DefaultBranch}) {
		if at, err := records.Moved(d.snap.id.RepoID, branch).Get(ctx, p.store); err != nil || !at.IsZero() && !at.Equal(d.snap.moved[branch]) {
			return err == nil, err
		}
	}
	return false, nil
}
