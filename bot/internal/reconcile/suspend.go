package reconcile

import (
	"context"
	"time"

	"humangate/bot/internal/comments"
	"humangate/bot/internal/records"
	"humangate/bot/internal/retry"
	"humangate/bot/internal/store"
	"humangate/gate"
	"humangate/internal/public"
)

// Why a pull request is suspended. Its gate then leaves the lists, and it has no job
// until a sweep or a delivery brings one. But its record, inbox, claims and budget stay as
// they are, so that a repository that comes back has lost nothing.
const (
	errArchived   public.Cause = "the repository is archived"
	errOutOfReach public.Cause = "the repository is out of reach"
	errForgotten  public.Cause = "the bot no longer looks after the repository"
)

// suspension returns why a look that failed is not worth another try, or "".
func suspension(snap *snapshot, f *facts) public.Cause {
	switch {
	case f.Pull.Number == 0 && snap.outOfReach:
		return errOutOfReach
	case f.repo.Archived:
		return errArchived
	}
	return ""
}

// suspend ends the job of a pull request that can't be judged until its repository is back.
func (r *retrier) suspend(ctx context.Context, why public.Cause, snap *snapshot, f *facts) error {
	j, err := r.journal(ctx, snap.job, snap.id)
	if err != nil {
		return err
	}
	var tx store.Tx
	// No timer will run, so a green must not stand where the forge still takes a status.
	j.Failing = records.Failing{}
	if err := r.showError(ctx, j, snap, f, why); err != nil && !retry.Hopeless(err) {
		snap.id.Job().Schedule(&tx, time.Now().Add(r.sweep))
	}
	listOpen(&tx, snap.id, f.Pull, snap.decision.Value, records.Basis{}) // so that it is looked at again, even if it is closed by then
	return r.finishSuspended(ctx, j, &tx, why)
}

// suspendForgotten is suspend for a repository that the forge is no longer asked about.
func (r *retrier) suspendForgotten(ctx context.Context, job *store.Job, id records.PullID) error {
	j, err := r.journal(ctx, job, id)
	if err != nil {
		return err
	}
	return r.finishSuspended(ctx, j, &store.Tx{}, errForgotten)
}

func (r *retrier) journal(ctx context.Context, job *store.Job, id records.PullID) (*records.Journal, error) {
	published, err := id.Published().Get(ctx, r.store)
	return &records.Journal{Published: published, ID: id, Job: job, Store: r.store}, err
}

// finishSuspended shows the gate as ended, and ends the job with tx.
func (r *retrier) finishSuspended(ctx context.Context, j *records.Journal, tx *store.Tx, why public.Cause) error {
	record, err := j.ID.Decision().Get(ctx, r.store)
	if err != nil {
		return err
	}
	if record.Gate != nil && !j.Suspended {
		shown, err := records.GateByID(record.Gate.ID).Get(ctx, r.store)
		if err != nil {
			return err
		}
		now := time.Now()
		shown.PullID, shown.Record, shown.Title = j.ID, record, j.Title
		shown.Record.Gate.EndedAt, shown.Record.Gate.EndedWhy = now, string(why)
		shown.Save(tx)
		event := gateEvent(record, gate.EventSuspended, string(why), now)
		shown.Place.Record(tx, now, event)
		r.metrics.Audited(event)
		r.log.Info(string(event.Type), "repository", shown.Repository, "number", j.ID.Number, "gate", event.GateID, "why", event.Why)
	}
	j.ID.NoteMissed(tx, time.Now()) // whatever is said meanwhile may not be delivered
	setAside(j)
	j.Suspended = true
	return j.Finish(ctx, tx)
}

// setAside readies a journal for a look that may come much later, or never.
func setAside(j *records.Journal) {
	j.Failing, j.Outbox = records.Failing{}, comments.RefuseMerges(j.Outbox, pullChanged)
}

// resumed returns the event for a suspended gate that a look takes up again, if there is a gate.
func resumed(snap *snapshot) []gate.Event {
	if record := snap.decision.Value; record.Gate != nil {
		return []gate.Event{gateEvent(record, gate.EventResumed, "the repository is back", snap.now)}
	}
	return nil
}

func gateEvent(r gate.Record, what gate.EventType, why string, at time.Time) gate.Event {
	return gate.Event{At: at, Type: what, From: r.State, To: r.State, GateID: r.Gate.ID, Hash: r.Gate.Hash, Head: r.Pull.Head, Target: r.Pull.Target, Why: why}
}
