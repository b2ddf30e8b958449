package reconcile

import (
	"context"
	"log/slog"
	"slices"

	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/people"
	"humangate/bot/internal/store"
	"humangate/gate"
)

// rightsReader is the part of gather that completes who may decide, and whose passkeys still count.
type rightsReader struct {
	people *people.Directory
	store  store.Store
	log    *slog.Logger
}

// readRevoked finds what was signed by a passkey that has since been revoked.
func (r rightsReader) readRevoked(ctx context.Context, snap *snapshot, f *facts) (err error) {
	f.Revoked, err = passkeys.Revoked(ctx, r.store, &f.learned, snap.id, snap.decision.Value, f.findings.Inputs)
	return err
}

// readBackers adds the roles of those whose answers stand on the gate, if these may have to be counted again.
func (r rightsReader) readBackers(ctx context.Context, snap *snapshot, f *facts) error {
	record := snap.decision.Value
	if record.Gate == nil || !f.Judged() {
		return nil
	}
	pushed := record.Gate.Terms.BarPushers && (f.Pushes.Asked || len(f.Pushes.Delivered) > 0)
	if len(f.Revoked)+len(record.Gate.Overrides) == 0 && !pushed && !asks(f.findings.Inputs, gate.Withdraw, gate.Override) {
		return nil
	}
	unread := slices.DeleteFunc(record.Backers(), func(who gate.Person) bool {
		return slices.ContainsFunc(f.Members, func(m gate.Member) bool { return m.ID == who.ID })
	})
	members, err := r.people.RolesOf(ctx, f.repo, unread)
	f.Members = append(f.Members, members...)
	return err
}

// readWriters finds whom an override is to mention. It must not fail for want of them.
func (r rightsReader) readWriters(ctx context.Context, snap *snapshot, f *facts) error {
	if snap.decision.Value.Gate == nil || !asks(f.findings.Inputs, gate.Override) {
		return nil
	}
	var err error
	if f.Writers, err = r.people.RecentWriters(ctx, f.repo, f.Policy.Teams()); err != nil {
		r.log.Warn("an override mentions only the approvers whom the policy names", "repository", f.repo.FullName(), "number", f.Pull.Number, "error", err)
	}
	return ctx.Err()
}

// completePeople adds what only the policy makes worth asking: teams, and earlier logins.
func (r rightsReader) completePeople(ctx context.Context, _ *snapshot, f *facts) (err error) {
	directory := r.people.On(f.kept)
	if f.Pull.Author.Formerly, err = directory.TrackLogins(ctx, &f.learned, f.Pull.Author); err != nil {
		return err
	}
	return directory.AddAllTeams(ctx, f.repo, f.Members, f.Policy.Teams())
}
