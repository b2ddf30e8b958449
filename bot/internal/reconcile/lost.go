package reconcile

import (
	"context"
	"slices"
	"strings"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/tamper"
	"humangate/forge"
	"humangate/gate"
)

const (
	// clockSlack is how far the forge's clock, which keeps whole seconds, is taken to be ahead of the bot's.
	clockSlack = 2 * time.Second
	// clockDrift is the same, where the record also shows the command's effect.
	clockDrift = time.Minute
)

// addLostCommands takes in, once each, the commands that no delivery brought.
// pastLost says that they may have been applied by a store that is gone, so only
// those that tighten count.
func (i *inspector) addLostCommands(ctx context.Context, snap *snapshot, f *facts, listed []forge.Comment, pastLost bool) error {
	patience := tamper.Patience(i.sweep)
	inReviews, err := i.lostInReviews(ctx, snap, f, listed, patience, pastLost)
	if err != nil {
		return err
	}
	var lost []gate.Input
	for _, in := range append(f.findings.Overdue(listed, snap.decision.Value.DecidedAt, patience, pastLost), inReviews...) {
		if delivered, err := records.Delivered(snap.id.RepoID, in.Comment).Load(ctx, i.store); err != nil {
			return err
		} else if delivered.Found() {
			continue
		}
		if fresh, err := records.FirstTime(ctx, i.store, &f.learned, snap.id.Seen(in.ID), 0); err != nil {
			return err
		} else if fresh && (!pastLost || in.Command.Tightens()) {
			lost = append(lost, in)
		}
	}
	members, err := i.people.Roles(ctx, f.repo, snap.decision.Value, lost)
	f.findings.Inputs, f.Members = append(f.findings.Inputs, lost...), append(f.Members, members...)
	return err
}

// lostInReviews returns the overdue commands in reviews, less those that came under another id.
func (i *inspector) lostInReviews(ctx context.Context, snap *snapshot, f *facts, listed []forge.Comment, patience time.Duration, pastLost bool) (lost []gate.Input, err error) {
	reader, ok := i.forge.(forge.ReviewReader)
	if !ok {
		return nil, nil
	}
	written, err := reader.Reviews(ctx, f.repo, snap.id.Number)
	if err != nil {
		return nil, err
	}
	for _, found := range f.findings.OverdueInReviews(written, listed, patience, pastLost) {
		if i.superseded(snap, found, patience) {
			continue
		}
		heard, err := snap.id.LastHeard(ctx, i.store, found.By.ID, found.Command.Verb)
		if err != nil {
			return nil, err
		}
		if !found.Nameless || found.At.After(heard.Add(clockSlack)) && !applied(snap.decision.Value, found.Input) {
			lost = append(lost, found.Input)
		}
	}
	return lost, nil
}

// superseded reports whether a command is from before the last decision, and
// that decision has not merely overtaken it on its way to the bot.
func (i *inspector) superseded(snap *snapshot, found tamper.Remark, patience time.Duration) bool {
	if found.Command.Verb == gate.Withdraw { // the decision may rest on the vote
		return false
	}
	decided := snap.decision.Value.DecidedAt
	if found.Unsent && (found.Command.Verb == gate.Deny || found.Command.Verb == gate.Changes) { // it may have had to wait for a sweep
		decided = decided.Add(-2 * i.sweep)
	}
	if at := snap.reviewed(); !at.IsZero() && decided.After(at.Add(-patience)) {
		decided = at.Add(-patience)
	}
	return found.At.Before(decided.Truncate(time.Second))
}

// applied reports whether the record shows the effect of in: as a vote on its gate,
// a request for changes, or the hold that its last decision set.
func applied(record gate.Record, in gate.Input) bool {
	held := func(kind gate.HoldKind) bool {
		return !record.State.Green() && in.At.Before(record.DecidedAt.Add(clockDrift)) &&
			slices.Contains(record.Holds, gate.Hold{Kind: kind, By: in.By.Login, Note: in.Command.Reason})
	}
	switch in.Command.Verb {
	case gate.Deny:
		return held(gate.HoldDenied)
	case gate.Changes:
		return slices.ContainsFunc(record.Requests, func(r gate.Request) bool {
			return r.By.ID == in.By.ID && r.At.Sub(in.At).Abs() < clockDrift && slices.Equal(strings.Fields(r.Text), strings.Fields(in.Command.Reason))
		})
	case gate.Regate:
		return held(gate.HoldGated)
	case gate.Override:
		return record.Gate != nil && slices.ContainsFunc(record.Gate.Overrides, func(o gate.Overriding) bool { return o.By.ID == in.By.ID })
	}
	return record.Gate != nil && in.Command.Digest == record.Gate.Digest &&
		slices.ContainsFunc(record.Gate.Votes, func(v gate.Vote) bool { return v.By.ID == in.By.ID })
}

// reviewed returns when the oldest delivery about a review in the inbox came, or zero.
func (s *snapshot) reviewed() time.Time {
	for _, note := range s.inbox {
		if note.Value.Reviewed {
			return note.Value.At
		}
	}
	return time.Time{}
}
