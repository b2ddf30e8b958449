// Package fanout works through a repository's inbox: pushes to branches, forged
// statuses, denials, merge queues and rechecks. Mostly that means finding the
// pull requests that such a note concerns, and queueing them. It judges none.
//
// A note that fails holds up no other, and is tried again at its own pace, for an
// hour at most. After that, the sweep repairs whatever it concerned.
package fanout

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"humangate/bot/internal/basepolicy"
	"humangate/bot/internal/live"
	"humangate/bot/internal/mergequeue"
	"humangate/bot/internal/metrics"
	"humangate/bot/internal/records"
	"humangate/bot/internal/retry"
	"humangate/bot/internal/status"
	"humangate/bot/internal/store"
	"humangate/bot/internal/tamper"
	"humangate/forge"
)

// announcementWait lets a group's own delivery come first, which needs no proof of what is in it.
const announcementWait = 3 * time.Second

// Dispatcher works on the inboxes of one forge's repositories.
type Dispatcher struct {
	Traits   forge.Traits
	Source   *live.Source
	Statuses status.Publisher
	Queues   mergequeue.Tracker
	Bases    *basepolicy.Bases
	Store    store.Store
	Metrics  *metrics.Metrics
	Log      *slog.Logger
}

// Run does a repository's job: it deals with every note that is due.
func (d Dispatcher) Run(ctx context.Context, job *store.Job, id records.RepoID) error {
	repo, err := id.Repo().Get(ctx, d.Store)
	if err != nil {
		return err
	}
	inbox, err := id.RepoInbox().Range(ctx, d.Store, store.Span{})
	if err != nil {
		return err
	}
	var end store.Tx
	for _, item := range inbox {
		if item.Value.At.After(time.Now()) {
			records.Job{Repo: id, Task: records.TaskRepo}.Schedule(&end, item.Value.At)
			break
		}
		var tx store.Tx
		if err := d.dispatch(ctx, job, &tx, repo, item.Value); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			d.Metrics.Failures.WithLabelValues(id.Forge).Inc()
			d.Log.Warn("an event of a repository could not be dealt with", "repository", repo.Repo.FullName(), "error", err)
			tx = store.Tx{}
			postpone(&tx, id, item.Value, err)
		}
		tx.Hold(job.Lock)
		id.RepoInbox().Remove(&tx, item.Key)
		if err := d.Store.Commit(ctx, &tx); err != nil {
			return err
		}
	}
	return records.Finish(ctx, d.Store, job, &end)
}

// postpone posts a note again, for later, if it is worth another try after that failure.
func postpone(tx *store.Tx, id records.RepoID, note records.RepoNote, failure error) {
	note.Since = cmp.Or(note.Since, note.At)
	age, patience, slowest := time.Since(note.Since), time.Hour, time.Minute
	switch refused := retry.Hopeless(failure); {
	case note.Groups && refused: // each sweep posts another of these, and they must not pile up
		return
	case note.Groups:
		patience = time.Minute
	case refused:
		slowest = patience
	}
	if age < patience {
		id.PostRepoNote(tx, note, time.Now().Add(retry.Backoff(age, time.Second, slowest)))
	}
}

func (d Dispatcher) dispatch(ctx context.Context, job *store.Job, tx *store.Tx, repo records.Repo, note records.RepoNote) error {
	switch id := repo.ID(); {
	case id.ID == 0: // the repository has been forgotten
	case note.Verify != nil:
		return d.Statuses.Verify(ctx, job, repo, *note.Verify)
	case note.Inspect != 0:
		id.Pull(note.Inspect).InspectNow(tx, time.Now())
	case note.Denied != "":
		return d.spreadDenial(ctx, tx, id, note.Denied)
	case note.Event.Kind == forge.BranchMoved:
		return d.branchMoved(ctx, tx, repo, note)
	case note.Event.Kind == forge.StatusPosted:
		return d.statusPosted(ctx, job, tx, repo, note.Event)
	case note.Event.Kind == forge.RepoChanged:
		records.Job{Repo: id, Task: records.TaskSweep}.Schedule(tx, time.Now())
		return d.Bases.Reread(ctx, repo.Repo)
	default:
		return d.Queues.Update(ctx, job, tx, repo, note)
	}
	return nil
}

// branchMoved sees to the pull requests into a branch: no delivery of their own
// tells that their change has grown, or that the forge has retargeted them. The
// default branch has the policy, and so concerns them all; it may have a base
// policy too. A merge queue's branch may be the only word of its group.
//
// Package basis finds those whose verdict the push has outdated. Where git alone can't tell, all are queued.
func (d Dispatcher) branchMoved(ctx context.Context, tx *store.Tx, repo records.Repo, note records.RepoNote) error {
	id := repo.ID()
	if queue := d.Traits.QueueBranches; queue != "" && strings.HasPrefix(note.Event.Branch, queue) {
		id.PostRepoNote(tx, records.RepoNote{Groups: true}, time.Now().Add(announcementWait))
	}
	isDefault := note.Event.Branch == note.Event.Repo.DefaultBranch
	if isDefault {
		if err := d.Bases.Reread(ctx, note.Event.Repo); err != nil {
			return err
		}
	} else if mark, err := records.Targeted(id, note.Event.Branch).Load(ctx, d.Store); err != nil || !mark.Found() {
		return err
	}
	open, err := id.Open().Range(ctx, d.Store, store.Span{})
	if err != nil {
		return err
	}
	open = slices.DeleteFunc(open, func(o records.Item[records.Open]) bool { return !isDefault && o.Value.Target != note.Event.Branch })
	deleted := note.Event.Commit == ""
	// Git goes by the stored name, which may be another repository's by now.
	renamed := note.Event.Repo.FullName() != repo.Repo.FullName() || note.Event.Repo.DefaultBranch != repo.Repo.DefaultBranch
	if !deleted && !renamed && slices.ContainsFunc(open, func(o records.Item[records.Open]) bool { return o.Value.Basis != records.Basis{} }) {
		records.Job{Repo: id, Task: records.TaskBasis}.Schedule(tx, time.Now())
		return nil
	}
	for _, item := range open {
		id.Pull(item.Value.Number).Job().Schedule(tx, time.Now())
	}
	if len(open) > 0 && !isDefault && !note.Again && d.Traits.RetargetsSilently {
		id.ScheduleRechecks(tx, records.RepoNote{Event: note.Event, Again: true})
	}
	return nil
}

// spreadDenial queues the other pull requests with a denied change. It runs once
// the denial is stored, and so finds all that were decided without it.
func (d Dispatcher) spreadDenial(ctx context.Context, tx *store.Tx, id records.RepoID, key string) error {
	denial, err := records.Denial(id, key).Get(ctx, d.Store)
	if err != nil || denial == nil {
		return err
	}
	open, err := id.Open().Range(ctx, d.Store, store.Span{})
	for _, item := range open {
		if item.Value.DenialKey == key && item.Value.Number != denial.Number {
			id.Pull(item.Value.Number).Job().Schedule(tx, time.Now())
		}
	}
	return err
}

// statusPosted puts right a status that someone else has posted under one of the
// bot's contexts, and tells the pull requests that have the commit.
func (d Dispatcher) statusPosted(ctx context.Context, job *store.Job, tx *store.Tx, repo records.Repo, event forge.Event) error {
	if bot, err := d.Source.BotID(ctx); err != nil || event.Sender.ID == bot {
		return err
	}
	id := records.StatusID{Commit: event.Commit, Context: event.Context}
	if d.Traits.ContextsIgnoreCase {
		id.Context = strings.ToLower(id.Context)
	}
	// A context such as "humangate/build" is someone else's, unless a gated branch has that name.
	if shared, err := repo.ID().SharedStatus(id).Load(ctx, d.Store); err != nil || !shared.Found() && id.Context != "humangate" {
		return err
	}
	d.Log.Warn("a status was forged", "repository", repo.Repo.FullName(), "commit", id.Commit, "by", event.Sender.Login)
	claims, err := d.Statuses.Restore(ctx, job, repo, id)
	note := tamper.ForgeryNote(id, event.Sender, event.Created, time.Now())
	note.Trace.Delivered = true
	for _, claim := range claims {
		repo.ID().Pull(claim.Number).Post(tx, note)
	}
	if len(claims) > 0 && err != nil && ctx.Err() == nil {
		// The pull requests must hear of it now. But their looks post nothing if the store
		// failed before it learnt of the forgery, so the status is read again too.
		repo.ID().ScheduleRechecks(tx, records.RepoNote{Verify: &id})
		return nil
	}
	return err
}
