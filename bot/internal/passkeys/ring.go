package passkeys

import (
	"context"
	"errors"
	"slices"

	"github.com/go-webauthn/webauthn/webauthn"
	"github.com/samber/lo"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
)

// ring is a person's passkeys as loaded, to be used or changed and then saved. It is a [webauthn.User].
type ring struct {
	records.Keyring
	loaded records.Loaded[records.Keyring]
}

func loadRing(ctx context.Context, s store.Store, who records.Account) (*ring, error) {
	loaded, err := who.Keyring().Load(ctx, s)
	return &ring{records.Keyring{Account: who, Passkeys: loaded.Value.Passkeys}, loaded}, err
}

func (r *ring) WebAuthnID() []byte          { return []byte(r.Account.Key()) }
func (r *ring) WebAuthnName() string        { return r.Account.Login }
func (r *ring) WebAuthnDisplayName() string { return r.Account.Login + " on " + r.Account.Forge }

func (r *ring) WebAuthnCredentials() []webauthn.Credential {
	return lo.Map(r.Passkeys, func(p records.Passkey, _ int) webauthn.Credential { return p.Credential })
}

func (r *ring) index(id string) int {
	return slices.IndexFunc(r.Passkeys, func(p records.Passkey) bool { return p.ID == id })
}

// save commits tx with the ring, unless that has changed since it was loaded. So a
// signature fails if its passkey is revoked while it is being checked.
func (r *ring) save(ctx context.Context, s store.Store, tx *store.Tx) error {
	r.loaded.Expect(tx)
	if len(r.Passkeys) == 0 {
		r.Account.Keyring().Delete(tx)
		records.Keyholders.Remove(tx, r.Account.Key())
	} else {
		r.Account.Keyring().Put(tx, r.Keyring)
		records.Keyholders.Add(tx, r.Account.Key(), r.Account)
	}
	err := s.Commit(ctx, tx)
	if errors.Is(err, store.ErrConflict) {
		return errRaced
	}
	return err
}
