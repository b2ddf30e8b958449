package bot

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"humangate/bot/internal/live"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/bot/internal/worker"
	"humangate/forge"
	"humangate/gate"
)

// run is one look at one pull request. Its job's lock makes it the only one.
type run struct {
	*site
	job *store.Job
	id  records.PullID
	now time.Time

	stored               // what the store had
	repo    forge.Repo   // as the store had it, and then as the forge has it
	facts   gate.Facts   // Pull.Number is 0 until the forge has answered
	inputs  []gate.Input // from the inbox, and from inspecting
	mirror  *live.Mirror
	posting records.Posting
	tx      store.Tx      // what gathering has found, to be stored with the decision
	shown   *gate.Status  // the status on the forge, if this run has looked
	out     *gate.Outcome // nil until the decision is stored

	commenting bool // the status is out, and the comments are not yet
	merged     bool // the forge has been asked to merge

	// Failures that are tried again, but keep neither the card nor the answers back.
	leftGreen    error // why a commit that it has left may still be green
	rightsUnread error // why it isn't known whether a twin's author has a say
}

// reconcile is the whole path of an event: gather the truth, decide, store the
// decision, and only then tell the forge whatever differs.
func (r *run) reconcile(ctx context.Context) error {
	if err := r.gather(ctx); err != nil {
		return err
	}
	if err := r.inspect(ctx); err != nil {
		return err
	}
	if err := r.decide(ctx); err != nil {
		return err
	}
	if err := r.postStatus(ctx); err != nil {
		return err
	}
	err := r.postComments(ctx)
	return errors.Join(err, r.leftGreen, r.rightsUnread)
}

// runTimeout ends a run before its job's time is up, so that the job can still show why.
const runTimeout = 14 * time.Minute

// attempt is reconcile, with a panic or a run that never ends as a failure like
// any other. Else an earlier green would stand for as long as it recurs.
func (r *run) attempt(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a fault in the bot, which its log has\npanic: %v\n%s", cause, debug.Stack())
		}
	}()
	if err = r.reconcile(ctx); err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("it took over %.0f minutes: %w", runTimeout.Minutes(), err)
	}
	return err
}

func (s *site) pullJob(ctx context.Context, job *store.Job, id records.PullID) error {
	r := &run{site: s, job: job, id: id, now: time.Now()}
	defer r.release()
	if err := r.load(ctx); err != nil {
		return err
	}
	if r.repo.ID == 0 {
		return s.finish(ctx, job, &store.Tx{}) // the repository has been forgotten
	}
	err := r.attempt(ctx)
	if err == nil {
		err = r.done(ctx)
	}
	s.quota(r.repo)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil || errors.Is(err, store.ErrLockLost):
		return errors.Join(err, r.recall(ctx))
	}
	return r.failed(ctx, err)
}

func (r *run) release() {
	if r.mirror != nil {
		r.mirror.Release()
		r.mirror = nil
	}
}

// done ends the job, and schedules the next look that needs no webhook.
func (r *run) done(ctx context.Context) error {
	var tx store.Tx
	r.posting.Failing = records.Failing{}
	r.id.Posting().Put(&tx, r.posting)
	if r.facts.Pull.Closed {
		r.id.Open().Remove(&tx, openKey(r.id.Number))
	}
	job, now := r.id.Job(), time.Now()
	if wake := r.out.Wake; !wake.IsZero() {
		job.Schedule(&tx, wake)
	}
	if r.out.NeedsOpinion {
		unanswered := 2 * time.Minute
		if g := r.out.Record.Gate; g != nil {
			unanswered = now.Sub(g.OpenedAt)
		}
		job.Schedule(&tx, now.Add(worker.Backoff(unanswered, 3*time.Second, 5*time.Minute)))
	}
	// Just after an event the API may still show what was before it.
	said, live := r.posting.Announced.Pull, r.facts.Pull
	lags := said.Head != live.Head || said.Target != live.Target || said.Closed != live.Closed || said.Draft != live.Draft
	if age := now.Sub(r.posting.Announced.At); lags && age < time.Minute {
		job.Schedule(&tx, now.Add(max(age, 500*time.Millisecond)))
	}
	// Until its decision was stored, a push to its target could not find it.
	if was := r.decision.Value.Pull; !live.Closed && (was.Closed || was.Target != live.Target) {
		if outrun, err := r.outrun(ctx); err != nil {
			return err
		} else if outrun {
			job.Schedule(&tx, now)
		}
	}
	if r.interrupted {
		watch(&tx, r.id.RepoID, records.News{Check: r.id.Number})
	}
	if r.merged {
		job.Schedule(&tx, now) // whether or not the forge tells of the bot's own merge
	}
	return r.finish(ctx, r.job, &tx)
}

// keep stores the posting, and fails if the job is no longer this worker's.
func (r *run) keep(ctx context.Context) error {
	var tx store.Tx
	tx.Hold(r.job.Lock)
	r.id.Posting().Put(&tx, r.posting)
	return r.store.Commit(ctx, &tx)
}

// recall is for a run that was cut off after deciding. What it was sending may
// yet land on top of a newer run's, so someone must look at the forge again.
func (r *run) recall(ctx context.Context) error {
	if r.out == nil {
		return nil
	}
	var tx store.Tx
	r.id.Post(&tx, records.Note{At: time.Now(), Check: true})
	return r.commitAnyway(ctx, &tx)
}

// commitAnyway commits tx though ctx may have ended.
func (b *bot) commitAnyway(ctx context.Context, tx *store.Tx) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	return b.store.Commit(ctx, tx)
}

// keepsJob fails if the job is no longer this worker's.
func (r *run) keepsJob(ctx context.Context) error {
	var tx store.Tx
	tx.Hold(r.job.Lock)
	return r.store.Commit(ctx, &tx)
}
