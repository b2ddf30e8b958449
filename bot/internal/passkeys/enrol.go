package passkeys

import (
	"cmp"
	"context"
	"crypto/rand"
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
	inviteLifetime = 24 * time.Hour
	mostPasskeys   = 20 // for one person
	// MaxName is how many characters a passkey's name may have.
	MaxName = 60
)

const errNotInvited Refusal = "This invitation is for another account, has been used or replaced, or has expired. Ask the operator for a new one."

var errFull = Refusal(fmt.Sprintf("You have %d passkeys, which is the most. Revoke one first.", mostPasskeys))

// Invite returns a link that lets login enrol one passkey, and until when. It
// voids that login's earlier link.
func (k *Keys) Invite(ctx context.Context, forge, login string) (link string, until time.Time, err error) {
	if !k.Usable() {
		return "", until, ErrNoHostName
	}
	secret := rand.Text()
	var tx store.Tx
	records.InviteFor(forge, login).PutFor(&tx, records.Invite{Sum: sum(secret)}, inviteLifetime)
	audit(&tx, forge, EventInvited, nil, gate.Code(login)+" may enrol one passkey")
	return k.publicURL + "/passkeys?invite=" + secret, time.Now().Add(inviteLifetime), k.store.Commit(ctx, &tx)
}

// CheckInvite refuses a link's secret unless who can enrol with it. It doesn't use it up.
func (k *Keys) CheckInvite(ctx context.Context, who records.Account, secret string) error {
	_, err := loadInvite(ctx, k.store, who, sum(secret))
	return err
}

// loadInvite returns who's invitation, or a refusal unless sum is the hash of its secret.
func loadInvite(ctx context.Context, s store.Store, who records.Account, sum string) (records.Loaded[records.Invite], error) {
	invite, err := records.InviteFor(who.Forge, who.Login).Load(ctx, s)
	if err == nil && (!invite.Found() || invite.Value.Sum != sum) {
		err = errNotInvited
	}
	return invite, err
}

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
		invite, err := loadInvite(ctx, k.store, who, asked.Invite)
		if err != nil {
			return err
		}
		invite.Expect(&tx)
		records.InviteFor(who.Forge, who.Login).Delete(&tx)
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
// them. by is the person who asks, or nil for the operator.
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
	return revoked, r.save(ctx, k.store, &tx)
}

// Uninvite voids a login's invitation, and reports whether there was one.
func (k *Keys) Uninvite(ctx context.Context, forge, login string) (bool, error) {
	key := records.InviteFor(forge, login)
	invite, err := key.Load(ctx, k.store)
	if err != nil || !invite.Found() {
		return false, err
	}
	var tx store.Tx
	key.Delete(&tx)
	audit(&tx, forge, EventRevoked, nil, "the invitation of "+gate.Code(login))
	return true, k.store.Commit(ctx, &tx)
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
