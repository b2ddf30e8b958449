package reconcile

import (
	"context"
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
}

// readRevoked finds what was signed by a passkey that has since been revoked. The
// votes that are left are then counted again, which takes their voters' roles.
func (r rightsReader) readRevoked(ctx context.Context, snap *snapshot, f *facts) (err error) {
	record := snap.decision.Value
	if f.Revoked, err = passkeys.Revoked(ctx, r.store, &f.learned, snap.id, record, f.findings.Inputs); err != nil || len(f.Revoked) == 0 {
		return err
	}
	unread := slices.DeleteFunc(record.Witnesses(), func(who gate.Person) bool {
		return slices.ContainsFunc(f.Members, func(m gate.Member) bool { return m.ID == who.ID })
	})
	members, err := r.people.RolesOf(ctx, f.repo, unread)
	f.Members = append(f.Members, members...)
	return err
}

// completePeople adds what only the policy makes worth asking: teams, and earlier logins.
func (r rightsReader) completePeople(ctx context.Context, _ *snapshot, f *facts) (err error) {
	if f.Pull.Author.Formerly, err = r.people.TrackLogins(ctx, &f.learned, f.Pull.Author); err != nil {
		return err
	}
	return r.people.AddAllTeams(ctx, f.repo, f.Members, f.Policy.Teams())
}
