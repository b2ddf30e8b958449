package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"humangate/bot/internal/comments"
	"humangate/bot/internal/people"
	"humangate/bot/internal/status"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
	"humangate/internal/rest"
)

// inspector is the part of gathering that compares the forge with what the bot knows.
type inspector struct {
	forge  Forge
	people *people.Directory
	store  store.Store
	links  Links
	sweep  time.Duration
}

// inspect reads the forge's status, comments and reviews, to find tampering, and
// commands that no delivery brought. That costs calls, so it is done only when the inbox
// asks for it, before a merge, or when the pull request may have a past that the store has lost.
func (i *inspector) inspect(ctx context.Context, snap *snapshot, f *facts) error {
	found, restore := f.findings, noteRestore(snap, f)
	deniable := snap.decision.Value.Change.Hash != "" && !snap.reviewed().IsZero() // even if it is closed
	if f.CanMerge && slices.ContainsFunc(found.Inputs, asksForMerge) {
		found.InspectStrictly() // now, since an approval that comes with it supersedes what is found later
	}
	if !found.Inspect && (snap.swept || snap.decision.Found()) || !f.Judged() && found.Card.ID == 0 && !deniable && !found.Restored {
		return nil
	}
	if f.Judged() {
		if err := i.inspectStatus(ctx, snap, f); err != nil {
			return err
		}
	}
	thread := comments.Thread{Forge: i.forge, Repo: f.repo, Number: snap.id.Number}
	listed, err := thread.List(ctx)
	if err != nil {
		return err
	}

	// No delivery tells that a voter has lost the right, and the card must not go on showing their vote.
	witnesses, err := i.people.RolesOf(ctx, f.repo, snap.decision.Value.Witnesses())
	if err != nil {
		return err
	}
	f.Members = append(f.Members, witnesses...)

	var movedOn bool
	if found.Restored {
		if movedOn, err = i.compareWithBackup(ctx, snap, f, restore, listed); err == nil {
			err = i.markAnswered(ctx, snap, f, restore, listed, movedOn)
		}
		if err != nil {
			return err
		}
	}
	unexplained, forgotten := found.AddComments(listed)
	f.Forgotten = forgotten || f.SetBack
	if err := i.deleteDoubles(ctx, snap.job, f.repo, found.Doubles(listed)); err != nil {
		return err
	}
	if err := i.addLostCommands(ctx, snap, f, listed, unexplained || forgotten || movedOn || !snap.decision.Found()); err != nil || !forgotten {
		return err
	}
	trial, err := decide(snap, f)
	found.DoubtClear(trial.Record, i.links.Pull(f.repo, snap.id.Number))
	return err
}

func asksForMerge(in gate.Input) bool {
	return in.Command != nil && slices.ContainsFunc(in.Command.Sequence(), func(c gate.Command) bool { return c.Verb == gate.Merge })
}

func (i *inspector) inspectStatus(ctx context.Context, snap *snapshot, f *facts) error {
	id := status.ID(f.repo, f.Pull.Head, f.Pull.Target)
	shown, err := i.forge.Status(ctx, f.repo, id.Commit, id.Context)
	if err != nil {
		return err
	}
	forgery := f.findings.AddStatus(id, shown)
	if forgery == nil {
		return nil
	}
	shared, err := snap.id.SharedStatus(id).Get(ctx, i.store)
	for _, twin := range shared.Claims {
		if twin.Number != snap.id.Number {
			snap.id.Pull(twin.Number).Post(&f.learned, *forgery)
		}
	}
	return err
}

// deleteDoubles is the one write to the forge that comes before the decision. It
// depends on no verdict, and a false card must be gone before its note is used up.
func (i *inspector) deleteDoubles(ctx context.Context, job *store.Job, repo forge.Repo, ids []int64) error {
	ctx = rest.Urgent(ctx) // a denial may be waiting for it
	for _, id := range ids {
		var stillOurs store.Tx
		stillOurs.Hold(job.Lock)
		if err := i.store.Commit(ctx, &stillOurs); err != nil {
			return err
		}
		if err := i.forge.DeleteComment(ctx, repo, id); err != nil && !errors.Is(err, forge.ErrNotFound) {
			return fmt.Errorf("deleting a doubled comment: %w", err)
		}
	}
	return nil
}
