package reconcile

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/records"
	"humangate/bot/internal/status"
	"humangate/bot/internal/tamper"
	"humangate/forge"
	"humangate/gate"
)

// The first look at a pull request after a restore compares the backup with the forge.
// Where the two agree, all goes on as it was. Where they don't, the rules are told that
// the record was set back, and ask again.

const (
	// strangersFor is how long after a restore a pull request without a record may be one
	// that was closed before it, and has a card. Finding that out costs calls for every new one.
	strangersFor = 30 * 24 * time.Hour
	// inFlight is how long a comment's delivery may still be on its way.
	inFlight = 3 * time.Second
)

// noteRestore returns the latest restore, and marks the findings if this is the first look since.
func noteRestore(snap *snapshot, f *facts) records.Restore {
	latest := lo.LastOrEmpty(snap.restores)
	trace := latest.Trace(snap.now)
	if len(snap.restores) == 0 || snap.deleted || f.findings.Traces.Restore.Of == trace.Of {
		return latest
	}
	if f.findings.Traces.Restore = trace; snap.decision.Found() || snap.now.Sub(latest.At) < strangersFor {
		f.findings.ExpectRestored()
	}
	return latest
}

// compareWithBackup reports whether the pull request has moved on since the backup.
func (i *inspector) compareWithBackup(ctx context.Context, snap *snapshot, f *facts, restore records.Restore, listed []forge.Comment) (moved bool, err error) {
	card, moved := f.findings.AdoptCard(listed)
	if !moved { // the status goes out before the card does
		if moved, err = i.turnedRed(ctx, snap, f); err != nil {
			return false, err
		}
	}
	if snap.decision.Value.Merge != nil && slices.ContainsFunc(listed, func(c forge.Comment) bool { return commandOrReplySince(c, restore.BackupAt) }) {
		f.Wish.Obstacle = "the bot's store was restored from a backup, and it may have been cancelled since. To have it merged all the same, ask again"
	}
	if err := i.doubtLeftStatuses(ctx, snap, f); err != nil || !moved {
		return false, err
	}
	trial, err := decide(snap, f)
	marker, _ := gate.ReadMarker(card.Body)
	f.SetBack = !i.showsGreen(f, trial.Record, marker)
	if f.Pull.Merged && marker.State == "merged" {
		// The card is now the only word of who approved, so it stays.
		trial, err = decide(snap, f)
		f.findings.Card.Shows = tamper.BodySum(trial.Record.Card(gate.View{}))
	}
	return true, err
}

func commandOrReplySince(c forge.Comment, t time.Time) bool {
	_, command := gate.ParseCommand(c.Body)
	_, _, reply := gate.ReadReply(c.Body)
	return (command || reply) && !c.Created.Before(t.Truncate(time.Second))
}

func (i *inspector) statusOf(f *facts, record gate.Record) gate.Status {
	if record.State == "" {
		return gate.Status{}
	}
	return record.Status(i.links.Decide(f.repo, f.Pull.Number, lo.FromPtr(record.Gate).ID))
}

// turnedRed reports whether the head has a verdict of the bot's against it that the backup doesn't explain.
func (i *inspector) turnedRed(ctx context.Context, snap *snapshot, f *facts) (bool, error) {
	shown := lo.FromPtr(f.findings.Shown)
	red := shown.Signal == gate.Failure || shown.Signal == gate.Error && strings.HasPrefix(shown.Description, cantComment)
	if !red || shown == i.statusOf(f, snap.decision.Value) {
		return false, nil
	}
	shared, err := snap.id.SharedStatus(status.ID(f.repo, f.Pull.Head, f.Pull.Target)).Get(ctx, i.store)
	return shown != shared.Posted, err
}

// showsGreen reports whether the bot's own last word on the forge is the green that the
// backup leads to, as after a rebase. Then no hold and no denial can have been lost.
func (i *inspector) showsGreen(f *facts, record gate.Record, card gate.Marker) bool {
	return record.State.Green() && lo.FromPtr(f.findings.Shown) == i.statusOf(f, record) &&
		card.State == record.State && card.GateID == lo.FromPtr(record.Gate).ID
}

// doubtLeftStatuses has the statuses taken back that the pull request is about to leave.
// They may have turned green since the backup, and no inspection reads them.
func (i *inspector) doubtLeftStatuses(ctx context.Context, snap *snapshot, f *facts) error {
	for _, on := range snap.published.Statuses {
		if f.Pull.Merged || f.Judged() && on.StatusID == status.ID(f.repo, f.Pull.Head, f.Pull.Target) {
			continue
		}
		shared, err := snap.id.SharedStatus(on.StatusID).Load(ctx, i.store)
		if err != nil {
			return err
		}
		shared.Value.Doubt()
		shared.Expect(&f.learned)
		shared.Update(&f.learned, shared.Value)
	}
	return nil
}

// markAnswered keeps the commands that the lost store has dealt with from acting, or being
// answered, again: those with a reply, and if the pull request has moved on, all that
// don't tighten. A 👍 can't be read back.
func (i *inspector) markAnswered(ctx context.Context, snap *snapshot, f *facts, restore records.Restore, written []forge.Comment, moved bool) error {
	if reader, ok := i.forge.(forge.ReviewReader); ok && moved {
		inReviews, err := reader.Reviews(ctx, f.repo, snap.id.Number)
		if err != nil {
			return err
		}
		written = slices.Concat(written, inReviews)
	}
	inputs, until := f.findings.Answered(written), lo.Latest(restore.At, snap.now.Add(-inFlight))
	for _, c := range written {
		if command, ok := tamper.ReadCommand(c); ok && moved && !command.Tightens() && !c.Created.After(until) {
			inputs = append(inputs, records.InputID(c))
		}
	}
	for _, id := range inputs {
		snap.id.Seen(id).Put(&f.learned, records.Seen{})
	}
	return nil
}
