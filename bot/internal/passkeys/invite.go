package passkeys

import (
	"context"
	"crypto/rand"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/gate"
)

const inviteLifetime = 24 * time.Hour

const errNotInvited Refusal = "This invitation is for another account, has been used or replaced, or has expired. Ask the operator for a new one."

// Invite returns a link that lets who enrol one passkey, under any login, and
// until when. It voids their earlier link.
func (k *Keys) Invite(ctx context.Context, who records.Account) (link string, until time.Time, err error) {
	if !k.Usable() {
		return "", until, ErrNoHostName
	}
	secret := rand.Text()
	var tx store.Tx
	who.Invite().PutFor(&tx, records.Invite{Sum: sum(secret)}, inviteLifetime)
	records.InviteFor(who.Forge, who.Login).PutFor(&tx, records.Invite{UserID: who.ID}, inviteLifetime)
	audit(&tx, who.Forge, EventInvited, nil, gate.Code(who.Login)+" may enrol one passkey")
	return k.publicURL + "/passkeys?invite=" + secret, time.Now().Add(inviteLifetime), k.store.Commit(ctx, &tx)
}

// CheckInvite refuses a link's secret unless who can enrol with it. It doesn't use it up.
func (k *Keys) CheckInvite(ctx context.Context, who records.Account, secret string) error {
	return spendInvite(ctx, k.store, &store.Tx{}, who, sum(secret))
}

// spendInvite uses up who's invitation in tx, or refuses unless sum is the hash of its secret.
func spendInvite(ctx context.Context, s store.Store, tx *store.Tx, who records.Account, sum string) error {
	for _, key := range []records.Key[records.Invite]{who.Invite(), records.InviteFor(who.Forge, who.Login)} {
		if invite, err := key.Load(ctx, s); err != nil {
			return err
		} else if invite.Value.Sum == sum {
			invite.Expect(tx)
			key.Delete(tx)
			return nil
		}
	}
	return errNotInvited
}

// Uninvite voids the invitation of who's account, and any that was made out to
// their login. It reports whether there was one. who needs no id.
func (k *Keys) Uninvite(ctx context.Context, who records.Account) (voided bool, err error) {
	byLogin := records.InviteFor(who.Forge, who.Login)
	named, err := byLogin.Get(ctx, k.store)
	if err != nil {
		return false, err
	}
	var tx store.Tx
	invited := records.Account{Forge: who.Forge, Person: gate.Person{ID: named.UserID}}
	for _, key := range []records.Key[records.Invite]{who.Invite(), invited.Invite(), byLogin} {
		invite, err := key.Get(ctx, k.store)
		if err != nil {
			return false, err
		}
		key.Delete(&tx)
		voided = voided || invite.Sum != ""
	}
	if !voided {
		return false, nil
	}
	audit(&tx, who.Forge, EventRevoked, nil, "the invitation of "+gate.Code(who.Login))
	return true, k.store.Commit(ctx, &tx)
}
