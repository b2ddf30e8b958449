package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"humangate/bot/internal/comments"
	"humangate/bot/internal/records"
	"humangate/bot/internal/status"
	"humangate/bot/internal/store"
	"humangate/bot/internal/tamper"
	"humangate/forge"
	"humangate/gate"
)

// inspect reads the forge's status and comments, to find tampering, and commands
// whose delivery was lost. That costs calls, so it is done only when the inbox
// asks for it, or the pull request may have a past that the store has lost.
func (g *gatherer) inspect(ctx context.Context, snap *snapshot, f *facts) error {
	found := f.findings
	if !found.Inspect && (snap.swept || snap.decision.Found()) || !f.Judged() && found.Card.ID == 0 {
		return nil
	}
	if f.Judged() {
		if err := g.inspectStatus(ctx, snap, f); err != nil {
			return err
		}
	}
	thread := comments.Thread{Forge: g.forge, Repo: f.repo, Number: snap.id.Number}
	listed, err := thread.List(ctx)
	if err != nil {
		return err
	}

	unexplained, forgotten := found.AddComments(listed)
	if err := g.deleteDoubles(ctx, snap.job, f.repo, found.Doubles(listed)); err != nil {
		return err
	}
	if err := g.addLostCommands(ctx, snap, f, listed, unexplained || forgotten || !snap.decision.Found()); err != nil || !forgotten {
		return err
	}
	trial, err := decide(snap, f)
	found.DoubtClear(trial.Record, g.links.Pull(f.repo, snap.id.Number))
	return err
}

func (g *gatherer) inspectStatus(ctx context.Context, snap *snapshot, f *facts) error {
	id := status.ID(f.repo, f.Pull.Head, f.Pull.Target)
	shown, err := g.forge.Status(ctx, f.repo, id.Commit, id.Context)
	if err != nil {
		return fmt.Errorf("reading the status: %w", err)
	}
	forgery := f.findings.AddStatus(id, shown)
	if forgery == nil {
		return nil
	}
	shared, err := snap.id.SharedStatus(id).Get(ctx, g.store)
	for _, twin := range shared.Claims {
		if twin.Number != snap.id.Number {
			snap.id.Pull(twin.Number).Post(&f.learned, *forgery)
		}
	}
	return err
}

// deleteDoubles is the one write to the forge that comes before the decision. It
// depends on no verdict, and a false card must be gone before its note is used up.
func (g *gatherer) deleteDoubles(ctx context.Context, job *store.Job, repo forge.Repo, ids []int64) error {
	for _, id := range ids {
		var stillOurs store.Tx
		stillOurs.Hold(job.Lock)
		if err := g.store.Commit(ctx, &stillOurs); err != nil {
			return err
		}
		if err := g.forge.DeleteComment(ctx, repo, id); err != nil && !errors.Is(err, forge.ErrNotFound) {
			return fmt.Errorf("deleting a doubled comment: %w", err)
		}
	}
	return nil
}

// addLostCommands takes in, once each, the commands that no delivery brought.
// pastLost says that they may have been applied by a store that is gone, so only
// those that tighten count.
func (g *gatherer) addLostCommands(ctx context.Context, snap *snapshot, f *facts, listed []forge.Comment, pastLost bool) error {
	var lost []gate.Input
	for _, in := range f.findings.Overdue(listed, snap.decision.Value.DecidedAt, min(g.sweep, 2*time.Minute), pastLost) {
		if delivered, err := records.Delivered(snap.id.RepoID, in.Comment).Load(ctx, g.store); err != nil {
			return err
		} else if delivered.Found() {
			continue
		}
		if fresh, err := records.FirstTime(ctx, g.store, &f.learned, snap.id.Seen(in.ID), 0); err != nil {
			return err
		} else if fresh && (!pastLost || tamper.Tightens(*in.Command)) {
			lost = append(lost, in)
		}
	}
	members, err := g.people.Roles(ctx, f.repo, snap.decision.Value, lost)
	f.findings.Inputs, f.Members = append(f.findings.Inputs, lost...), append(f.Members, members...)
	return err
}
