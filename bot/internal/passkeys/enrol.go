package passkeys

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/gate"
)

const (
	mostPasskeys = 20 // for one person
	// MaxName is how many characters a passkey's name may have.
	MaxName = 60
)

var errFull = Refusal(fmt.Sprintf("You have %d passkeys, which is the most. Revoke one first.", mostPasskeys))

// Permit is what allows a new passkey. Invite counts only if Vouched is empty.
type Permit struct {
	Invite  string // the secret from an invitation's link
	Vouched string // a browser's answer to a challenge for [Vouching]
}

// BeginEnrolment returns what a browser needs to make a passkey, if permit allows one.
func (k *Keys) BeginEnrolment(ctx context.Context, who records.Account, permit Permit) (*protocol.CredentialCreation, error) {
	var c records.Challenge
	if permit.Vouched != "" {
		e, err := k.verify(ctx, who, Vouching, permit.Vouched)
		if err != nil {
			return nil, err
		}
		c.Voucher = e.Passkey
	} else {
		if err := k.CheckInvite(ctx, who, permit.Invite); err != nil {
			return nil, err
		}
		c.Invite = sum(permit.Invite)
	}
	r, err := k.usableRing(ctx, who)
	if err != nil {
		return nil, err
	} else if len(r.Passkeys) >= mostPasskeys {
		return nil, errFull
	}
	known := webauthn.Credentials(r.WebAuthnCredentials()).CredentialDescriptors()
	options, session, err := k.party.BeginRegistration(r, webauthn.WithExclusions(known))
	if err != nil {
		return nil, err
	}
	c.Session = *session
	return options, keepChallenge(ctx, k.store, who, c)
}

// Enrol keeps the passkey in a browser's answer to [Keys.BeginEnrolment], if
// the invitation or the passkey that allowed it is still valid.
func (k *Keys) Enrol(ctx context.Context, who records.Account, name, answer string) error {
	if name = cmp.Or(strings.TrimSpace(name), "Passkey"); utf8.RuneCountInString(name) > MaxName {
		return Refusal(fmt.Sprintf("The name has over %d characters. Choose a shorter one.", MaxName))
	}
	parsed, err := protocol.ParseCredentialCreationResponseBytes([]byte(answer))
	if err != nil {
		return errUnreadable
	}
	asked, err := takeChallenge(ctx, k.store, who, parsed.Response.CollectedClientData.Challenge)
	if err != nil {
		return err
	}
	r, err := k.usableRing(ctx, who)
	if err != nil {
		return err
	} else if len(r.Passkeys) >= mostPasskeys { // another enrolment may have ended since this one began
		return errFull
	}
	var tx store.Tx
	how := "vouched for by passkey " + asked.Voucher
	if asked.Invite != "" {
		if err := spendInvite(ctx, k.store, &tx, who, asked.Invite); err != nil {
			return err
		}
		how = "on an invitation"
	} else if r.index(asked.Voucher) < 0 {
		return Refusal("A new passkey needs an invitation, or a passkey that you still have. Ask the operator for an invitation.")
	}
	credential, err := k.party.CreateCredential(r, asked.Session, parsed)
	if err != nil {
		return notAccepted(err)
	}
	p := records.Passkey{ID: shortID(credential), Name: name, EnrolledAt: time.Now(), Credential: *credential}
	if r.index(p.ID) >= 0 {
		return Refusal("That passkey is enrolled already. Use another device.")
	}
	r.Passkeys = append(r.Passkeys, p)
	audit(&tx, who.Forge, EventEnrolled, &who.Person, describe(who, p)+", "+how)
	return r.save(ctx, k.store, &tx)
}

// Revoke removes one of who's passkeys, or all if id is empty, and returns
// them. What they signed completes no quorum from then on. by is the person who
// asks, or nil for the operator.
func (k *Keys) Revoke(ctx context.Context, who records.Account, id string, by *gate.Person) (revoked []records.Passkey, err error) {
	r, err := loadRing(ctx, k.store, who)
	if err != nil {
		return nil, err
	}
	var tx store.Tx
	r.Passkeys = slices.DeleteFunc(r.Passkeys, func(p records.Passkey) bool {
		if id != "" && p.ID != id {
			return false
		}
		revoked = append(revoked, p)
		audit(&tx, who.Forge, EventRevoked, by, describe(who, p))
		return true
	})
	if len(revoked) == 0 {
		return nil, nil
	}
	if err := recount(ctx, k.store, &tx, who); err != nil {
		return nil, err
	}
	return revoked, r.save(ctx, k.store, &tx)
}

// All returns the passkeys of everyone on a forge.
func (k *Keys) All(ctx context.Context, forge string) ([]records.Keyring, error) {
	holders, err := records.Keyholders.Range(ctx, k.store, store.Span{After: forge + "/", Before: forge + "0"})
	if err != nil {
		return nil, err
	}
	rings := make([]records.Keyring, len(holders))
	for i, holder := range holders {
		if rings[i], err = holder.Value.Keyring().Get(ctx, k.store); err != nil {
			return nil, err
		}
	}
	return rings, nil
}
