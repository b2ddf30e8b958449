package passkeys_test

import (
	"errors"
	"testing"
	"time"

	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/gate"
)

func TestADecisionIsNotStoredIfItsPasskeyIsRevokedWhileItIsMade(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	d := s.enrol(maintainer)
	assertion, err := s.Verify(t.Context(), maintainer, approving, d.sign(s.challenge(maintainer, approving)))
	check(t, err)
	pull, inputs := records.RepoID{Forge: "gitea", ID: 1}.Pull(1), []gate.Input{{At: time.Now(), By: maintainer.Person, Assertion: assertion}}

	var decision store.Tx
	if revoked, err := passkeys.Revoked(t.Context(), s.store, &decision, pull, gate.Record{}, inputs); err != nil || len(revoked) > 0 {
		t.Fatalf("got %v and %v", revoked, err)
	}
	s.revoke(maintainer, "")
	pull.Decision().Put(&decision, gate.Record{State: gate.Approved})
	if err := s.store.Commit(t.Context(), &decision); !errors.Is(err, store.ErrConflict) {
		t.Errorf("storing the decision gave %v", err)
	}
	if revoked, err := passkeys.Revoked(t.Context(), s.store, &store.Tx{}, pull, gate.Record{}, inputs); err != nil || len(revoked) != 1 {
		t.Errorf("the next look gets %v and %v", revoked, err)
	}
}
