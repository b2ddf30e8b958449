package bot

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/records"
	"humangate/bot/internal/web/operator"
)

// PasskeyQuestion is what the operator's routes "passkey-invite",
// "passkey-list" and "passkey-revoke" take.
type PasskeyQuestion struct {
	Login string `json:"login,omitempty"` // a list without one is of everybody
	ID    string `json:"id,omitempty"`    // to revoke only that passkey
}

// PasskeyAnswer is what those routes answer.
type PasskeyAnswer struct {
	Link      string    `json:"link,omitempty"`
	Until     time.Time `json:"until,omitzero"`
	Passkeys  []Passkey `json:"passkeys"`            // that there are, or that were revoked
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

var loginPattern = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$`)

// passkeyDesk answers the operator about one forge's passkeys.
type passkeyDesk struct {
	*site
	keys *passkeys.Keys
}

func (d passkeyDesk) mount(e *echo.Echo) {
	for name, answer := range map[string]func(context.Context, PasskeyQuestion) (PasskeyAnswer, error){
		"passkey-invite": d.invite, "passkey-list": d.list, "passkey-revoke": d.revoke,
	} {
		operator.Handle(d.operatorRoutes(e), name, func(ctx context.Context, q PasskeyQuestion) (PasskeyAnswer, error) {
			if !loginPattern.MatchString(q.Login) && (q.Login != "" || name != "passkey-list") {
				return PasskeyAnswer{}, operator.Refusef("%.100q is no login; name one account on the forge", q.Login)
			}
			a, err := answer(ctx, q)
			if refusal, ok := errors.AsType[passkeys.Refusal](err); ok {
				err = operator.Refusef("%s", refusal)
			}
			return a, err
		})
	}
}

func (d passkeyDesk) invite(ctx context.Context, q PasskeyQuestion) (a PasskeyAnswer, err error) {
	if d.pages == "" {
		return a, operator.Refusef("nobody can sign in to enrol; give the bot HUMANGATE_%s_CLIENT_ID and its secret", strings.ToUpper(d.forge.Name()))
	}
	a.Link, a.Until, err = d.keys.Invite(ctx, d.forge.Name(), q.Login)
	return a, err
}

func (d passkeyDesk) list(ctx context.Context, q PasskeyQuestion) (PasskeyAnswer, error) {
	return d.collect(ctx, q.Login, func(ring records.Keyring) ([]records.Passkey, error) { return ring.Passkeys, nil })
}

func (d passkeyDesk) revoke(ctx context.Context, q PasskeyQuestion) (a PasskeyAnswer, err error) {
	uninvited := false
	if q.ID == "" { // first, or the link could be used in between
		if uninvited, err = d.keys.Uninvite(ctx, d.forge.Name(), q.Login); err != nil {
			return a, err
		}
	}
	a, err = d.collect(ctx, q.Login, func(ring records.Keyring) ([]records.Passkey, error) {
		return d.keys.Revoke(ctx, ring.Account, q.ID, nil)
	})
	a.Uninvited = uninvited
	return a, err
}

// collect gathers what pick returns for the passkeys of login, or of everybody if that is empty.
func (d passkeyDesk) collect(ctx context.Context, login string, pick func(records.Keyring) ([]records.Passkey, error)) (a PasskeyAnswer, err error) {
	rings, err := d.keys.All(ctx, d.forge.Name())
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
		for _, p := range picked {
			a.Passkeys = append(a.Passkeys, Passkey{who.Forge, who.Login, who.ID, p.ID, p.Name, p.EnrolledAt, p.UsedAt})
		}
	}
	return a, nil
}
