package operator

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/records"
)

// PasskeyQuestion is what the operator's routes "passkey-invite",
// "passkey-list" and "passkey-revoke" take.
type PasskeyQuestion struct {
	Login string `json:"login,omitempty"` // a list without one is of everybody
	ID    string `json:"id,omitempty"`    // to revoke only that passkey
}

// PasskeyAnswer is what those routes answer. P is [Passkey] here, and package
// bot's exported copy of that for clients.
type PasskeyAnswer[P any] struct {
	Link      string    `json:"link,omitempty"`
	Until     time.Time `json:"until,omitzero"`
	Passkeys  []P       `json:"passkeys"`            // that there are, or that were revoked
	Uninvited bool      `json:"uninvited,omitempty"` // an unused link was revoked too
}

// Passkey is a passkey as the operator sees it.
type Passkey struct {
	Forge      string    `json:"forge"`
	Login      string    `json:"login"` // as it was when they last used or changed their passkeys
	UserID     int64     `json:"user_id"`
	ID         string    `json:"id"`
	Name       string    `json:"name"`
	EnrolledAt time.Time `json:"enrolled_at"`
	UsedAt     time.Time `json:"used_at,omitzero"`
}

type passkeyAnswer = PasskeyAnswer[Passkey]

var loginPattern = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$`)

// Passkeys answers the operator about one forge's passkeys.
type Passkeys struct {
	Forge  string // its name
	Keys   *passkeys.Keys
	SignIn bool // people can sign in with it
}

// Mount adds the routes.
func (p Passkeys) Mount(routes Routes) {
	for name, answer := range map[string]func(context.Context, PasskeyQuestion) (passkeyAnswer, error){
		"passkey-invite": p.invite, "passkey-list": p.list, "passkey-revoke": p.revoke,
	} {
		Handle(routes, name, func(ctx context.Context, q PasskeyQuestion) (passkeyAnswer, error) {
			if !loginPattern.MatchString(q.Login) && (q.Login != "" || name != "passkey-list") {
				return passkeyAnswer{}, Refusef("%.100q is no login; name one account on the forge", q.Login)
			}
			a, err := answer(ctx, q)
			if refusal, ok := errors.AsType[passkeys.Refusal](err); ok {
				err = Refusef("%s", refusal)
			}
			return a, err
		})
	}
}

func (p Passkeys) invite(ctx context.Context, q PasskeyQuestion) (a passkeyAnswer, err error) {
	if !p.SignIn {
		return a, Refusef("nobody can sign in to enrol; %s", signInAdvice(p.Forge))
	}
	a.Link, a.Until, err = p.Keys.Invite(ctx, p.Forge, q.Login)
	return a, err
}

func (p Passkeys) list(ctx context.Context, q PasskeyQuestion) (passkeyAnswer, error) {
	return p.collect(ctx, q.Login, func(ring records.Keyring) ([]records.Passkey, error) { return ring.Passkeys, nil })
}

func (p Passkeys) revoke(ctx context.Context, q PasskeyQuestion) (a passkeyAnswer, err error) {
	uninvited := false
	if q.ID == "" { // first, or the link could be used in between
		if uninvited, err = p.Keys.Uninvite(ctx, p.Forge, q.Login); err != nil {
			return a, err
		}
	}
	a, err = p.collect(ctx, q.Login, func(ring records.Keyring) ([]records.Passkey, error) {
		return p.Keys.Revoke(ctx, ring.Account, q.ID, nil)
	})
	a.Uninvited = uninvited
	return a, err
}

// collect gathers what pick returns for the passkeys of login, or of everybody if that is empty.
func (p Passkeys) collect(ctx context.Context, login string, pick func(records.Keyring) ([]records.Passkey, error)) (a passkeyAnswer, err error) {
	rings, err := p.Keys.All(ctx, p.Forge)
	if err != nil {
		return a, err
	}
	for _, ring := range rings {
		who := ring.Account
		if login != "" && !strings.EqualFold(login, who.Login) {
			continue
		}
		picked, err := pick(ring)
		if err != nil {
			return a, err
		}
		for _, key := range picked {
			a.Passkeys = append(a.Passkeys, Passkey{who.Forge, who.Login, who.ID, key.ID, key.Name, key.EnrolledAt, key.UsedAt})
		}
	}
	return a, nil
}
