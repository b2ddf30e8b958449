// Package passkeys proves that a person decided. It enrols and revokes
// passkeys, and checks that one has signed exactly one decision, once.
//
// Nothing here can be done with a forge's token, and a session alone can only
// revoke: a first passkey takes the operator's invitation, and a further one
// another invitation or a passkey.
package passkeys

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"time"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/gate"
)

// Refusal is an error whose text tells a person why not, and what to do.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// ErrNoHostName is why a server at an IP address has no passkeys.
const ErrNoHostName Refusal = "Passkeys need a host name, and HUMANGATE_PUBLIC_URL has none. The operator can set one, such as localhost."

const (
	errUnreadable Refusal = "The passkey's answer can't be read. Try again."
	errSpent      Refusal = "The passkey's answer was used before, or came too late. Try again."
	errRaced      Refusal = "The passkeys changed meanwhile. Try again."
)

// Keys is the passkeys of one server.
type Keys struct {
	store     store.Store
	party     *webauthn.WebAuthn // WebAuthn's relying party; nil without a host name
	publicURL string
}

// New returns the passkeys of the server at publicURL. They are bound to its host name.
func New(s store.Store, publicURL string) *Keys {
	k := &Keys{store: s, publicURL: publicURL}
	u, err := url.Parse(publicURL)
	if err != nil || u.Hostname() == "" {
		return k
	}
	timeout := webauthn.TimeoutConfig{Enforce: true, Timeout: challengeLifetime}
	// Only a bad host name can fail here. It leaves party nil, which Usable reports.
	k.party, _ = webauthn.New(&webauthn.Config{
		RPID: u.Hostname(), RPDisplayName: "humangate", RPOrigins: []string{u.Scheme + "://" + u.Host},
		Timeouts: webauthn.TimeoutsConfig{Login: timeout, Registration: timeout},
		AuthenticatorSelection: protocol.AuthenticatorSelection{
			UserVerification: protocol.VerificationRequired, ResidentKey: protocol.ResidentKeyRequirementPreferred,
		},
		// Browsers and password managers add outputs of their own, and none is read.
		ExtensionsUnsolicitedOutputPolicy: protocol.UnsolicitedOutputPolicyIgnore,
	})
	return k
}

// Usable reports whether the server's address allows passkeys.
func (k *Keys) Usable() bool { return k.party != nil }

// Of returns a person's passkeys, the oldest first.
func (k *Keys) Of(ctx context.Context, who records.Account) ([]records.Passkey, error) {
	ring, err := who.Keyring().Get(ctx, k.store)
	return ring.Passkeys, err
}

// usableRing loads the passkeys for a signature or an enrolment, which need a host name.
func (k *Keys) usableRing(ctx context.Context, who records.Account) (*ring, error) {
	if !k.Usable() {
		return nil, ErrNoHostName
	}
	return loadRing(ctx, k.store, who)
}

// notAccepted turns a failed check of go-webauthn's into a refusal.
func notAccepted(err error) Refusal {
	return Refusal(fmt.Sprintf("The passkey was not accepted (%.200s). Use one that asks for your PIN, fingerprint or face.", gate.Visible(err.Error())))
}

func sum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func shortID(c *webauthn.Credential) string { return sum(string(c.ID))[:12] }

// The types of audit event about passkeys.
const (
	EventInvited  gate.EventType = "passkey_invited"
	EventEnrolled gate.EventType = "passkey_enrolled"
	EventRevoked  gate.EventType = "passkey_revoked"
)

// audit records what by did, or the operator if by is nil.
func audit(tx *store.Tx, forge string, what gate.EventType, by *gate.Person, why string) {
	e := gate.Event{At: time.Now(), Type: what, Actor: by, Why: why}
	if by == nil {
		e.Source = "operator"
	}
	records.Place{PullID: records.RepoID{Forge: forge}.Pull(0)}.Record(tx, e.At, e)
}

func describe(who records.Account, p records.Passkey) string {
	return fmt.Sprintf("passkey %s (%s) of %s, user %d", p.ID, gate.Code(p.Name), gate.Code(who.Login), who.ID)
}
