package passkeys_test

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/gate"
)

const (
	host      = "gate.test"
	origin    = "https://" + host
	publicURL = origin + "/bot"
)

var (
	maintainer = records.Account{Forge: "gitea", Person: gate.Person{ID: 7, Login: "maintainer"}}
	writer     = records.Account{Forge: "gitea", Person: gate.Person{ID: 8, Login: "writer"}}
	// namesake has the maintainer's id and login, on the other forge.
	namesake = records.Account{Forge: "github", Person: maintainer.Person}
)

// server is the passkeys of a bot on the embedded store.
type server struct {
	*passkeys.Keys
	t     *testing.T
	store *pausingStore
	path  string
}

// pausingStore lets a test act just before a commit, as another request could.
type pausingStore struct {
	store.Store
	before []func() // one for each of the next commits; nil for none
}

func (s *pausingStore) Commit(ctx context.Context, tx *store.Tx) error {
	if len(s.before) > 0 {
		act := s.before[0]
		if s.before = s.before[1:]; act != nil {
			act()
		}
	}
	return s.Store.Commit(ctx, tx)
}

func newServer(t *testing.T) *server {
	path := filepath.Join(t.TempDir(), "store.db")
	file, err := store.OpenFile(path)
	check(t, err)
	t.Cleanup(func() { check(t, file.Close()) })
	s := &pausingStore{Store: file}
	return &server{passkeys.New(s, publicURL), t, s, path}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRefusal(t *testing.T, err error, words string) {
	t.Helper()
	if refusal, ok := errors.AsType[passkeys.Refusal](err); !ok || !strings.Contains(string(refusal), words) {
		t.Fatalf("got %v, want a refusal with %q", err, words)
	}
}

func (s *server) invite(who records.Account) passkeys.Permit {
	s.t.Helper()
	link, _, err := s.Invite(s.t.Context(), who)
	check(s.t, err)
	secret, ok := strings.CutPrefix(link, publicURL+"/passkeys?invite=")
	if !ok {
		s.t.Fatalf("the link is %s", link)
	}
	return passkeys.Permit{Invite: secret}
}

func (s *server) vouch(who records.Account, d *device) passkeys.Permit {
	s.t.Helper()
	return passkeys.Permit{Vouched: d.sign(s.challenge(who, passkeys.Vouching))}
}

// begin returns the challenge of an enrolment.
func (s *server) begin(who records.Account, permit passkeys.Permit) []byte {
	s.t.Helper()
	options, err := s.BeginEnrolment(s.t.Context(), who, permit)
	check(s.t, err)
	return options.Response.Challenge
}

func (s *server) tryBegin(who records.Account, permit passkeys.Permit) error {
	_, err := s.BeginEnrolment(s.t.Context(), who, permit)
	return err
}

// finish answers the challenge of an enrolment with a new device.
func (s *server) finish(who records.Account, challenge []byte) error {
	return s.Enrol(s.t.Context(), who, "", newDevice(s.t).create(challenge))
}

func (s *server) enrol(who records.Account) *device {
	s.t.Helper()
	d := newDevice(s.t)
	check(s.t, s.Enrol(s.t.Context(), who, "", d.create(s.begin(who, s.invite(who)))))
	return d
}

// challenge returns the challenge of a signature.
func (s *server) challenge(who records.Account, purpose passkeys.Purpose) []byte {
	s.t.Helper()
	options, err := s.Challenge(s.t.Context(), who, purpose)
	check(s.t, err)
	return options.Response.Challenge
}

func (s *server) verify(who records.Account, purpose passkeys.Purpose, answer string) error {
	_, err := s.Verify(s.t.Context(), who, purpose, answer)
	return err
}

// has returns who's passkeys, which must be n.
func (s *server) has(who records.Account, n int) []records.Passkey {
	s.t.Helper()
	keys, err := s.Of(s.t.Context(), who)
	if err != nil || len(keys) != n {
		s.t.Fatalf("%s has %d passkeys (%v), want %d", who.Key(), len(keys), err, n)
	}
	return keys
}

// revoke is the operator's, and returns how many passkeys went.
func (s *server) revoke(who records.Account, id string) int {
	s.t.Helper()
	revoked, err := s.Revoke(s.t.Context(), who, id, nil)
	check(s.t, err)
	return len(revoked)
}
