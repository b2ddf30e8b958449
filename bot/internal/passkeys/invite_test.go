package passkeys_test

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
)

func TestALinkThatAnEarlierReleaseStoredUnderItsLoginWorksOnceUnlessVoided(t *testing.T) {
	t.Parallel()
	permit := passkeys.Permit{Invite: "the link's secret"}
	for name, end := range map[string]func(*server){
		"used":     func(s *server) { check(s.t, s.finish(maintainer, s.begin(maintainer, permit))) },
		"replaced": func(s *server) { s.invite(maintainer) },
		"revoked": func(s *server) {
			if was, err := s.Uninvite(s.t.Context(), maintainer); err != nil || !was {
				s.t.Fatalf("got %t and %v", was, err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			var tx store.Tx
			records.InviteFor("gitea", "maintainer").Put(&tx, records.Invite{Sum: fmt.Sprintf("%x", sha256.Sum256([]byte(permit.Invite)))})
			check(t, s.store.Commit(t.Context(), &tx))
			check(t, s.CheckInvite(t.Context(), maintainer, permit.Invite))
			end(s)
			wantRefusal(t, s.tryBegin(maintainer, permit), notInvited)
		})
	}
}
