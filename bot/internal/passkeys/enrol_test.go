package passkeys_test

import (
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
)

const notInvited = "This invitation is for another account"

func TestAnInvitationMakesOnePasskey(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	permit := s.invite(maintainer)
	check(t, s.CheckInvite(t.Context(), maintainer, permit.Invite))
	first, second := s.begin(maintainer, permit), s.begin(maintainer, permit)
	check(t, s.finish(maintainer, first))
	wantRefusal(t, s.finish(maintainer, second), notInvited)
	wantRefusal(t, s.tryBegin(maintainer, permit), notInvited)
	s.has(maintainer, 1)
}

func TestAnInvitationIsForOneLoginOnOneForge(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	wantRefusal(t, s.tryBegin(maintainer, passkeys.Permit{}), notInvited)
	permit := s.invite(maintainer)
	s.invite(writer)
	wantRefusal(t, s.tryBegin(maintainer, passkeys.Permit{}), notInvited)
	wantRefusal(t, s.tryBegin(writer, permit), notInvited)
	wantRefusal(t, s.tryBegin(namesake, permit), notInvited)
	wantRefusal(t, s.finish(writer, s.begin(maintainer, permit)), "used before")

	capitals := maintainer
	capitals.Login = "Maintainer"
	check(t, s.CheckInvite(t.Context(), capitals, permit.Invite))
}

func TestAnInvitationThatIsVoidedEndsAnEnrolmentUnderWay(t *testing.T) {
	t.Parallel()
	for name, void := range map[string]func(*server){
		"by another": func(s *server) { s.invite(maintainer) },
		"by the operator": func(s *server) {
			if was, err := s.Uninvite(s.t.Context(), maintainer); err != nil || !was {
				s.t.Fatalf("got %t and %v", was, err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			permit := s.invite(maintainer)
			challenge := s.begin(maintainer, permit)
			void(s)
			wantRefusal(t, s.tryBegin(maintainer, permit), notInvited)
			wantRefusal(t, s.finish(maintainer, challenge), notInvited)

			// The same at the last moment: the first commit uses the challenge up, and the second keeps the passkey.
			challenge = s.begin(maintainer, s.invite(maintainer))
			s.store.before = []func(){nil, func() { void(s) }}
			wantRefusal(t, s.finish(maintainer, challenge), "changed meanwhile")
			s.has(maintainer, 0)
		})
	}
}

func TestAnInvitationLastsADay(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		permit := s.invite(maintainer)
		time.Sleep(24*time.Hour - time.Second)
		challenge := s.begin(maintainer, permit)
		time.Sleep(time.Second)
		wantRefusal(t, s.finish(maintainer, challenge), notInvited)
	})
}

func TestACopyOfTheStoreHoldsNoInvitation(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	permit := s.invite(maintainer)
	s.begin(maintainer, permit)
	file, err := os.ReadFile(s.path)
	check(t, err)
	if !strings.Contains(string(file), "maintainer") || strings.Contains(string(file), permit.Invite) {
		t.Error("the store should have the login, and not the link's secret")
	}
}

func TestAPasskeyVouchesForOneMoreWhileItIsEnrolled(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	first := s.enrol(maintainer)
	permit := s.vouch(maintainer, first)
	challenge := s.begin(maintainer, permit)
	check(t, s.finish(maintainer, challenge))
	wantRefusal(t, s.finish(maintainer, challenge), "used before")
	wantRefusal(t, s.tryBegin(maintainer, permit), "used before")

	challenge = s.begin(maintainer, s.vouch(maintainer, first))
	s.revoke(maintainer, s.has(maintainer, 2)[0].ID)
	wantRefusal(t, s.finish(maintainer, challenge), "a passkey that you still have")
	s.has(maintainer, 1)
}

func TestNothingElseAllowsAFurtherPasskey(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	d := s.enrol(maintainer)
	wantRefusal(t, s.tryBegin(maintainer, s.vouch(maintainer, newDevice(t))), "not accepted")
	wantRefusal(t, s.tryBegin(maintainer, passkeys.Permit{Vouched: d.sign(s.challenge(maintainer, approving))}), "another decision")
	// A session alone can get the challenge of a signature.
	wantRefusal(t, s.finish(maintainer, s.challenge(maintainer, passkeys.Vouching)), "needs an invitation")
	s.has(maintainer, 1)
}

func TestABadEnrolmentIsRefusedAndLeavesTheInvitation(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	enrolled := s.enrol(maintainer)
	permit := s.invite(maintainer)
	enrol := func(name string, d *device) error {
		return s.Enrol(t.Context(), maintainer, name, d.create(s.begin(maintainer, permit)))
	}
	for name, misbehave := range misbehaviours {
		d := newDevice(t)
		misbehave(d)
		err := enrol("", d)
		t.Run(name, func(t *testing.T) { wantRefusal(t, err, "not accepted") })
	}
	wantRefusal(t, enrol("", enrolled), "enrolled already")
	wantRefusal(t, enrol(strings.Repeat("é", 61), newDevice(t)), "over 60 characters")
	wantRefusal(t, s.Enrol(t.Context(), maintainer, "", "{}"), "can't be read")

	name := strings.Repeat("é", 60)
	check(t, enrol(" "+name+" ", newDevice(t)))
	if keys := s.has(maintainer, 2); keys[0].Name != "Passkey" || keys[1].Name != name {
		t.Errorf("the names are %q and %q", keys[0].Name, keys[1].Name)
	}
}

func TestAPersonMayHaveTwenty(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	for range 18 {
		s.enrol(maintainer)
	}
	d := s.enrol(maintainer)
	first, second := s.begin(maintainer, s.vouch(maintainer, d)), s.begin(maintainer, s.vouch(maintainer, d))
	check(t, s.finish(maintainer, first))
	wantRefusal(t, s.finish(maintainer, second), "Revoke one first")
	wantRefusal(t, s.tryBegin(maintainer, s.invite(maintainer)), "Revoke one first")
	s.has(maintainer, 20)
}

func TestListingAndRevokingKeepToTheirPersonAndForge(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	for _, who := range []records.Account{maintainer, maintainer, maintainer, writer, namesake} {
		s.enrol(who)
	}
	id := s.has(maintainer, 3)[1].ID
	if others, own, rest := s.revoke(writer, id), s.revoke(maintainer, id), s.revoke(maintainer, ""); others != 0 || own != 1 || rest != 2 {
		t.Errorf("revoked %d, %d and %d, want 0, 1 and 2", others, own, rest)
	}
	s.has(namesake, 1)
	if all, err := s.All(t.Context(), "gitea"); err != nil || len(all) != 1 || all[0].Account.Key() != writer.Key() || len(all[0].Passkeys) != 1 {
		t.Errorf("got %+v and %v, want the writer's one passkey", all, err)
	}
}

func TestEveryChangeIsAuditedWithWhoMadeIt(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		tick := func() { time.Sleep(time.Second) } // the trail is in the order of time
		permit := s.invite(maintainer)
		tick()
		check(t, s.Enrol(t.Context(), maintainer, "laptop", newDevice(t).create(s.begin(maintainer, permit))))
		tick()
		passkey := "passkey " + s.has(maintainer, 1)[0].ID + " (`laptop`) of `maintainer`, user 7"
		_, err := s.Revoke(t.Context(), maintainer, "", &maintainer.Person)
		check(t, err)
		if was, err := s.Uninvite(t.Context(), maintainer); err != nil || was {
			t.Errorf("got %t and %v for an invitation that was used", was, err)
		}

		trail, err := records.Audit.Range(t.Context(), s.store, store.Span{})
		check(t, err)
		var got []string
		for _, item := range trail {
			e, by := item.Value, item.Value.Source
			if e.Actor != nil {
				by += e.Actor.Login
			}
			got = append(got, string(e.Type)+" by "+by+": "+e.Why)
		}
		if diff := cmp.Diff([]string{
			"passkey_invited by operator: `maintainer` may enrol one passkey",
			"passkey_enrolled by maintainer: " + passkey + ", on an invitation",
			"passkey_revoked by maintainer: " + passkey,
		}, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestWithoutAHostNamePasskeysCanOnlyBeRevoked(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.enrol(maintainer)
	for address, usable := range map[string]bool{"http://localhost:8080": true, "http://127.0.0.1:8080": false, "http://[::1]": false, "": false} {
		if passkeys.New(s.store, address).Usable() != usable {
			t.Errorf("%q: want usable to be %t", address, usable)
		}
	}
	s.Keys = passkeys.New(s.store, "http://127.0.0.1:8080")
	_, _, err := s.Invite(t.Context(), writer)
	wantRefusal(t, err, "need a host name")
	_, err = s.Challenge(t.Context(), maintainer, approving)
	wantRefusal(t, err, "need a host name")
	s.revoke(maintainer, "")
	s.has(maintainer, 0)
}
