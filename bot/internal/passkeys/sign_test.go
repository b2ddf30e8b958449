package passkeys_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncose"

	"humangate/bot/internal/passkeys"
	"humangate/gate"
)

var (
	theGate   = &gate.Gate{ID: "5f0c", Hash: "9b74"}
	approve   = gate.Command{Verb: gate.Approve, Digest: "9296"}
	approving = passkeys.Deciding(theGate, approve)
)

func approvingOnly(paths ...gate.Path) passkeys.Purpose {
	return passkeys.Deciding(theGate, gate.Command{Verb: gate.Approve, Digest: "9296", Paths: paths})
}

func delegatingTo(login string) passkeys.Purpose {
	return passkeys.Deciding(theGate, gate.Command{Verb: gate.Delegate, Digest: "9296", To: login})
}

func TestTheEvidenceCanBeCheckedAsTheDocsSay(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	d := s.enrol(maintainer)
	const gateLines = "gate_id 5f0c\ndiff_sha256 9b74\ndigest \"9296\"\n"
	for purpose, lines := range map[passkeys.Purpose]string{
		approving:               "decision approve\n" + gateLines,
		approvingOnly("b", "a"): "decision approve\n" + gateLines + fmt.Sprintf("only_sha256 %x\n", sha256.Sum256([]byte("a\x00b\x00"))),
		delegatingTo("writer"):  "decision delegate\n" + gateLines + "to \"writer\"\n",
	} {
		raw, err := s.Verify(t.Context(), maintainer, purpose, d.sign(s.challenge(maintainer, purpose)))
		check(t, err)
		var e struct {
			Passkey, Statement string
			Signature          protocol.URLEncodedBase64
			PublicKey          protocol.URLEncodedBase64 `json:"public_key"`
			ClientData         protocol.URLEncodedBase64 `json:"client_data_json"`
			AuthenticatorData  protocol.URLEncodedBase64 `json:"authenticator_data"`
		}
		check(t, json.Unmarshal(raw, &e))
		if !regexp.MustCompile("^humangate-passkey-v1\naccount gitea/7\n" + lines + "nonce [A-Z2-7]{26,}\n$").MatchString(e.Statement) {
			t.Errorf("the statement is\n%s\nwant it to have\n%s", e.Statement, lines)
		}
		var client protocol.CollectedClientData
		check(t, json.Unmarshal(e.ClientData, &client))
		if sum := sha256.Sum256([]byte(e.Statement)); client.Challenge != b64(sum[:]) {
			t.Error("the challenge is not the statement's hash")
		}
		key, err := webauthncose.ParsePublicKey(e.PublicKey)
		check(t, err)
		if valid, err := webauthncose.VerifySignature(key, signedBytes(e.AuthenticatorData, e.ClientData), e.Signature); err != nil || !valid {
			t.Errorf("the signature doesn't hold (%v)", err)
		}
		if used := s.has(maintainer, 1)[0]; e.Passkey != used.ID || used.UsedAt.IsZero() {
			t.Errorf("the evidence names %s; passkey %s was used at %s", e.Passkey, used.ID, used.UsedAt)
		}
	}
}

func TestASignatureIsForOneDecisionOnOneGate(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	d := s.enrol(maintainer)
	purposes := []passkeys.Purpose{
		approving,
		passkeys.Deciding(&gate.Gate{ID: "another", Hash: theGate.Hash}, approve),
		passkeys.Deciding(&gate.Gate{ID: theGate.ID, Hash: "another"}, approve),
		passkeys.Deciding(theGate, gate.Command{Verb: gate.Approve, Digest: "another"}),
		passkeys.Deciding(theGate, gate.Command{Verb: gate.Deny, Digest: approve.Digest}),
		approvingOnly("a", "b"), approvingOnly("ab"), approvingOnly("a"),
		delegatingTo("writer"), delegatingTo("admin"),
		passkeys.Vouching,
	}
	for i, signed := range purposes {
		for j, claimed := range purposes {
			if err := s.verify(maintainer, claimed, d.sign(s.challenge(maintainer, signed))); (err == nil) != (i == j) {
				t.Errorf("signed\n%sand claimed\n%sgot %v", signed, claimed, err)
			}
		}
	}
	wantRefusal(t, s.verify(maintainer, approving, d.sign(s.begin(maintainer, s.invite(maintainer)))), "another decision")
}

func TestASignatureIsOneAccountsUnderAnyLogin(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	own, writers := s.enrol(maintainer), s.enrol(writer)
	_, err := s.Challenge(t.Context(), namesake, approving)
	wantRefusal(t, err, "no passkey yet")
	wantRefusal(t, s.verify(maintainer, approving, writers.sign(s.challenge(maintainer, approving))), "not accepted")

	answer := own.sign(s.challenge(maintainer, approving))
	wantRefusal(t, s.verify(writer, approving, answer), "used before")
	wantRefusal(t, s.verify(namesake, approving, answer), "used before")
	renamed := maintainer
	renamed.Login = "renamed"
	check(t, s.verify(renamed, approving, answer))
}

func TestAChallengeGetsOneAnswer(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	d := newDevice(t)
	d.counts = false // so that no counter catches a replay
	check(t, s.Enrol(t.Context(), maintainer, "", d.create(s.begin(maintainer, s.invite(maintainer)))))

	answer := d.sign(s.challenge(maintainer, approving))
	check(t, s.verify(maintainer, approving, answer))
	wantRefusal(t, s.verify(maintainer, approving, answer), "used before")

	// Two requests bring it at once.
	answer = d.sign(s.challenge(maintainer, approving))
	s.store.before = []func(){func() { check(t, s.verify(maintainer, approving, answer)) }}
	wantRefusal(t, s.verify(maintainer, approving, answer), "used before")

	// A wrong answer uses it up too.
	challenge := s.challenge(maintainer, approving)
	wantRefusal(t, s.verify(maintainer, approving, newDevice(t).sign(challenge)), "not accepted")
	wantRefusal(t, s.verify(maintainer, approving, d.sign(challenge)), "used before")
}

func TestAChallengeLastsFiveMinutes(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		d := s.enrol(maintainer)
		first, second := s.challenge(maintainer, approving), s.challenge(maintainer, approving)
		time.Sleep(5*time.Minute - time.Second)
		check(t, s.verify(maintainer, approving, d.sign(first)))
		time.Sleep(time.Second)
		wantRefusal(t, s.verify(maintainer, approving, d.sign(second)), "came too late")
	})
}

func TestABadSignatureIsRefused(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	d := s.enrol(maintainer)
	sign := func(d device) error {
		return s.verify(maintainer, approving, d.sign(s.challenge(maintainer, approving)))
	}
	for name, misbehave := range misbehaviours {
		bad := *d
		misbehave(&bad)
		err := sign(bad)
		t.Run(name, func(t *testing.T) { wantRefusal(t, err, "not accepted") })
	}
	otherKey := *d
	otherKey.key = newDevice(t).key
	wantRefusal(t, sign(otherKey), "not accepted")
	wantRefusal(t, s.verify(maintainer, approving, "{}"), "can't be read")
	wantRefusal(t, s.verify(maintainer, approving, d.sign([]byte("a challenge that nobody put"))), "used before")

	// Two copies of a passkey count alike.
	check(t, sign(*d))
	wantRefusal(t, sign(*d), "counter went backwards")
}

func TestARevokedPasskeySignsNothing(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	first, second := s.enrol(maintainer), s.enrol(maintainer)
	keys := s.has(maintainer, 2)

	answer := first.sign(s.challenge(maintainer, approving))
	s.revoke(maintainer, keys[0].ID)
	wantRefusal(t, s.verify(maintainer, approving, answer), "not accepted")
	check(t, s.verify(maintainer, approving, second.sign(s.challenge(maintainer, approving))))

	// The first commit uses the challenge up, and the second comes once the signature has been checked.
	answer = second.sign(s.challenge(maintainer, approving))
	s.store.before = []func(){nil, func() { s.revoke(maintainer, keys[1].ID) }}
	wantRefusal(t, s.verify(maintainer, approving, answer), "changed meanwhile")
	s.has(maintainer, 0)
}
