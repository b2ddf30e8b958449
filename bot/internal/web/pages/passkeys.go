package pages

import (
	"errors"
	"net/http"

	"github.com/go-webauthn/webauthn/protocol"

	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/records"
)

type passkeysPage struct {
	Passkeys []records.Passkey
	Invite   string // the link's secret, if it is good
	Usable   bool
	MaxName  int
	Notice   *notice
}

func (p *Pages) passkeys(r *request) (err error) {
	page, status := passkeysPage{Usable: p.Keys.Usable(), MaxName: passkeys.MaxName}, http.StatusOK
	if page.Passkeys, err = p.Keys.Of(r.ctx, r.visitor.Account); err != nil {
		return err
	}
	if secret := r.QueryParam("invite"); !page.Usable {
		page.Notice = &notice{"bad", string(passkeys.ErrNoHostName)}
	} else if secret != "" {
		err := p.Keys.CheckInvite(r.ctx, r.visitor.Account, secret)
		if refusal, ok := errors.AsType[passkeys.Refusal](err); ok {
			page.Notice, status = &notice{"bad", string(refusal)}, http.StatusForbidden
		} else if err != nil {
			return err
		} else {
			page.Invite = secret
		}
	}
	return p.render(r, status, "passkeys", "Passkeys", page)
}

// lacksPasskey says why the visitor can't sign, or returns "".
func (p *Pages) lacksPasskey(r *request) (string, error) {
	if !p.Keys.Usable() {
		return "This gate takes a passkey. " + string(passkeys.ErrNoHostName), nil
	}
	keys, err := p.Keys.Of(r.ctx, r.visitor.Account)
	if err != nil || len(keys) > 0 {
		return "", err
	}
	return "This gate takes a passkey, and you have none. Ask the operator to run `humangate passkey invite " + r.visitor.Login + "`.", nil
}

// vouch gives the page's script what a passkey must sign to allow another.
func (p *Pages) vouch(r *request) error {
	options, err := p.Keys.Challenge(r.ctx, r.visitor.Account, passkeys.Vouching)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, options)
}

func (p *Pages) beginEnrolment(r *request) (err error) {
	var options *protocol.CredentialCreation
	if signed := r.field("assertion"); signed != "" {
		options, err = p.Keys.BeginVouched(r.ctx, r.visitor.Account, signed)
	} else {
		options, err = p.Keys.BeginInvited(r.ctx, r.visitor.Account, r.field("invite"))
	}
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, options)
}

func (p *Pages) enrol(r *request) error {
	if err := p.Keys.Enrol(r.ctx, r.visitor.Account, r.field("name"), r.field("credential")); err != nil {
		return err
	}
	return p.redirect(r, "/passkeys")
}

// revoke takes no passkey, since a lost one could never be revoked, and tightening is safe.
func (p *Pages) revoke(r *request) error {
	if id := r.field("id"); id != "" {
		if _, err := p.Keys.Revoke(r.ctx, r.visitor.Account, id, &r.visitor.Person); err != nil {
			return err
		}
	}
	return p.redirect(r, "/passkeys")
}
