package pages

import (
	"errors"
	"net/http"

	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/records"
)

type passkeysPage struct {
	Passkeys []records.Passkey
	Invite   string // the secret from an invitation's link, if it is valid
	Usable   bool
	MaxName  int
	Notice   *notice
}

// passkeyHandler lets visitors list, enrol and revoke their own passkeys.
type passkeyHandler struct{ keys *passkeys.Keys }

func (h passkeyHandler) show(r *request) (err error) {
	page, status := passkeysPage{Usable: h.keys.Usable(), MaxName: passkeys.MaxName}, http.StatusOK
	if page.Passkeys, err = h.keys.Of(r.ctx, r.visitor.Account); err != nil {
		return err
	}
	if secret := r.QueryParam("invite"); !page.Usable {
		page.Notice = &notice{"bad", string(passkeys.ErrNoHostName)}
	} else if secret != "" {
		err := h.keys.CheckInvite(r.ctx, r.visitor.Account, secret)
		if refusal, ok := errors.AsType[passkeys.Refusal](err); ok {
			page.Notice, status = &notice{"bad", string(refusal)}, http.StatusForbidden
		} else if err != nil {
			return err
		} else {
			page.Invite = secret
		}
	}
	return r.render(status, "passkeys", "Passkeys", page)
}

// challenge gives the page's script what a passkey must sign to allow another.
func (h passkeyHandler) challenge(r *request) error {
	options, err := h.keys.Challenge(r.ctx, r.visitor.Account, passkeys.Vouching)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, options)
}

func (h passkeyHandler) beginEnrolment(r *request) error {
	options, err := h.keys.BeginEnrolment(r.ctx, r.visitor.Account, passkeys.Permit{Invite: r.field("invite"), Vouched: r.field("assertion")})
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, options)
}

func (h passkeyHandler) enrol(r *request) error {
	if err := h.keys.Enrol(r.ctx, r.visitor.Account, r.field("name"), r.field("credential")); err != nil {
		return err
	}
	return r.redirect("/passkeys")
}

// revoke asks for no signature: a lost passkey could not give one, and revoking approves nothing.
func (h passkeyHandler) revoke(r *request) error {
	if id := r.field("id"); id != "" {
		if _, err := h.keys.Revoke(r.ctx, r.visitor.Account, id, &r.visitor.Person); err != nil {
			return err
		}
	}
	return r.redirect("/passkeys")
}
