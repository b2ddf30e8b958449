package reconcile

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"humangate/bot/internal/live"
	"humangate/bot/internal/metrics"
	"humangate/bot/internal/records"
	"humangate/bot/internal/retry"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

// lasting is how long a failure goes on before the status shows it.
const lasting = 15 * time.Second

const firstRetry = 500 * time.Millisecond

// retrier ends a look that has failed. It schedules the next try, and shows a failure that lasts.
type retrier struct {
	gatherer  gatherer
	publisher publisher
	store     store.Store
	sweep     time.Duration
	metrics   *metrics.Metrics
	log       *slog.Logger
}

// cutOff reports whether the job is no longer this worker's to end.
func cutOff(ctx context.Context, why error) bool {
	return ctx.Err() != nil || errors.Is(why, store.ErrLockLost)
}

// afterUndecided is for a look that has no stored decision.
func (r *retrier) afterUndecided(ctx context.Context, why error, snap *snapshot, f *facts) error {
	if cutOff(ctx, why) {
		return why
	}
	log := r.report(why, snap, f)
	// Not the snapshot's: a transaction that seemed to fail may have been applied.
	published, err := snap.id.Published().Get(ctx, r.store)
	if err != nil {
		return err
	}
	j := &records.Journal{Published: published, ID: snap.id, Job: snap.job, Store: r.store}
	j.Announced, j.Failing.Since = snap.published.Announced, cmp.Or(j.Failing.Since, snap.now)
	answered := f.Pull.Number != 0
	var tx store.Tx
	if answered {
		listOpen(&tx, snap.id, f.Pull, snap.decision.Value, records.Basis{}) // a push to its target may be the cure
	}
	plan := planRetry(why, j.Failing.Since, time.Now(), r.sweep, answered)
	return plan.carryOut(ctx, j, &tx, log, func() error { return r.showError(ctx, j, snap, f, why) })
}

// afterStored is for a look whose decision is stored, and not wholly on the forge.
func (r *retrier) afterStored(ctx context.Context, why error, d *decision) error {
	var tx store.Tx
	if cutOff(ctx, why) {
		// What it was sending may yet land on top of a newer look's writes.
		d.snap.id.Post(&tx, records.Note{At: time.Now(), Inspect: true})
		return errors.Join(why, records.CommitAnyway(ctx, r.store, &tx))
	}
	failing := &d.journal.Failing
	failing.Since = cmp.Or(failing.Since, d.snap.now)
	plan := planRetry(why, failing.Since, time.Now(), r.sweep, false)
	return plan.carryOut(ctx, d.journal, &tx, r.report(why, d.snap, d.facts), func() error {
		// Only a red verdict without its card is shown as an error. In other cases
		// the status either can't be written, or is all that anyone needs.
		if _, noCard := errors.AsType[commentError](why); !noCard || d.outcome.Record.State.Green() {
			return nil
		}
		failing.Card = cmp.Or(failing.Card, describe(why))
		_, err := r.publisher.postStatus(ctx, d, nil)
		return err
	})
}

// report counts and logs a failure, and returns the log for that pull request.
func (r *retrier) report(why error, snap *snapshot, f *facts) *slog.Logger {
	r.metrics.Failures.WithLabelValues(snap.id.Forge).Inc()
	log := r.log.With("repository", f.repo.FullName(), "number", snap.id.Number)
	log.Warn("a pull request could not be brought up to date; trying again", "error", why)
	return log
}

// retryPlan is what to do about a failure.
type retryPlan struct {
	show bool      // in the status
	next time.Time // when to try again
	soon time.Time // replaces next if showing fails, so that the status is tried again soon

	limitedUntil time.Time // next, if the failure is a rate limit
}

// planRetry plans for a failure that began at since. apiWorks says that a rate
// limit may be git's alone, and so leave room for a status.
func planRetry(why error, since, now time.Time, sweep time.Duration, apiWorks bool) retryPlan {
	age, slowest := now.Sub(since), time.Minute
	if retry.Hopeless(why) || lacksBase(why) {
		slowest = max(slowest, sweep)
	}
	soon := now.Add(retry.Backoff(age, firstRetry, slowest))
	plan := retryPlan{show: age >= lasting || lacksBase(why), next: soon, soon: soon}
	if errors.Is(why, store.ErrConflict) {
		plan.next = now.Add(firstRetry) // nothing is broken: another job has just stored something
	}
	if live.NeedsPush(why) {
		plan.show, plan.next = true, now.Add(sweep)
	}
	if limit, ok := errors.AsType[*forge.LimitedError](why); ok {
		if limit.Until.After(plan.next) {
			plan.next = limit.Until
		}
		plan.show, plan.limitedUntil = apiWorks && plan.next.Sub(since) >= lasting, plan.next
	}
	return plan
}

// carryOut calls show if the plan says so, and ends the job with tx.
func (p retryPlan) carryOut(ctx context.Context, j *records.Journal, tx *store.Tx, log *slog.Logger, show func() error) error {
	if p.show {
		if err := show(); err != nil {
			log.Warn("the failure can't be shown either", "error", err)
			p.next = p.soon
		}
	}
	j.Failing.LimitedUntil = p.limitedUntil
	j.ID.Job().Schedule(tx, p.next)
	return j.Finish(ctx, tx)
}

// showError turns the status of a pull request that can't be judged into an error that says why.
func (r *retrier) showError(ctx context.Context, j *records.Journal, snap *snapshot, f *facts, failure error) error {
	if f.Pull.Number == 0 {
		f.Pull = snap.guess()
	}
	j.Failing.Shown = causeToShow(j.Failing, failure, f.Pull.Head, time.Now())
	why := j.Failing.Shown.Text
	v := newVerdict(snap, f, gate.Record{}, r.publisher.links.Pull(f.repo, snap.id.Number))
	if f.findings != nil {
		v.Shown = f.findings.Shown
	}
	if f.Pull.Head != "" && !f.Pull.Closed && f.Policy.Gates(f.Pull.Target, f.repo.DefaultBranch) {
		v.Status = cantJudge(why, v.Link)
		// mode: observe blocks nothing. But a policy that can't be read now may have gone back to enforce.
		defer f.release()
		if snap.base.Missing == nil && f.applied().Observes() && r.gatherer.fetchPolicy(ctx, snap, f) == nil && f.applied().Observes() && f.PolicyProblem == "" {
			v.State, v.Status = gate.Clear, gate.NewStatus(gate.Success, "Observing only; can't judge this: "+why, v.Link)
		}
		v.Policy = f.Policy
	}
	j.Statuses = v.AddStatuses(j.Statuses)
	if err := j.Save(ctx, &store.Tx{}); err != nil {
		return err
	}
	result, err := r.publisher.statuses.Publish(ctx, j, v)
	return errors.Join(err, result.Unfinished)
}

func cantJudge(why, link string) gate.Status {
	return gate.NewStatus(gate.Error, "Can't judge this: "+why, link)
}
