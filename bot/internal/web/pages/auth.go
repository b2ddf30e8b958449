package pages

import (
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"humangate/bot/internal/signin"
	"humangate/forge"
)

const (
	sessionCookie = "humangate-session"
	// flowCookie holds a nonce and the page to come back to, so that nobody
	// makes the store grow before they have signed in.
	flowCookie   = "humangate-signin"
	flowLifetime = 15 * time.Minute
)

// ownPage matches the pages that a sign-in may lead back to.
var ownPage = regexp.MustCompile(`^/(stats|passkeys|gates/[0-9a-f]{32})?(\?[\w=&%-]{0,200})?$`)

// cookieName keeps a sibling host from setting the cookie, where HTTPS allows that.
func (p *Pages) cookieName(name string) string {
	if p.secure {
		return "__Host-" + name
	}
	return name
}

func (p *Pages) cookie(r *request, name string) string {
	c, err := r.Cookie(p.cookieName(name))
	if err != nil {
		return ""
	}
	return c.Value
}

// setCookie is Lax and not Strict, since people arrive by links from the forge.
func (p *Pages) setCookie(r *request, name, value string, life time.Duration) {
	r.SetCookie(&http.Cookie{Name: p.cookieName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: p.secure, SameSite: http.SameSiteLaxMode})
}

func (p *Pages) clearCookie(r *request, name string) { p.setCookie(r, name, "", -time.Second) }

// signedIn lets only a session through, and a form only from that session's own pages.
func (p *Pages) signedIn(handle func(*request) error) func(*request) error {
	return func(r *request) (err error) {
		secret := p.cookie(r, sessionCookie)
		if secret == "" {
			return signin.ErrSignedOut
		}
		if r.visitor, err = p.Sessions.Resume(r.ctx, secret); err != nil {
			r.visitor = nil
			return err
		}
		if req := r.Request(); req.Method == http.MethodPost {
			req.Body = http.MaxBytesReader(r.Response(), req.Body, maxForm)
			if req.ParseForm() != nil {
				return refuse(http.StatusBadRequest, "Nothing was changed", "The form is too large, or can't be read. Go back, and try again.")
			}
			if p.origins.Check(req) != nil || !hmac.Equal([]byte(r.field("csrf")), []byte(r.csrf())) {
				return refuse(http.StatusForbidden, "Nothing was changed", "That form came from another site, or from an earlier sign-in. Open the page again.")
			}
		}
		return handle(r)
	}
}

func (r *request) csrf() string { return r.visitor.Proof("csrf") }

// field reads the form's body, and never the URL.
func (r *request) field(name string) string { return r.Request().PostForm.Get(name) }

type signInOffer struct{ Title, URL string }

// offerSignIn is the same for every address, so it doesn't tell which gates exist.
func (p *Pages) offerSignIn(r *request) error {
	r.visitor = nil
	next, posted := r.Request().URL.RequestURI(), r.Request().Method == http.MethodPost
	if posted {
		next = r.back()
	}
	var offers []signInOffer
	for _, provider := range p.Sessions.Providers {
		// The whole address, since the forge sends people back to that host and no other.
		offers = append(offers, signInOffer{provider.Title, p.PublicURL + "/auth/" + provider.Name + "?next=" + url.QueryEscape(next)})
	}
	return p.render(r, http.StatusUnauthorized, "signin", "Sign in", struct {
		Offers []signInOffer
		Posted bool
	}{offers, posted})
}

var errNoProvider = refuse(http.StatusNotFound, "No such sign-in", "This bot signs nobody in with that forge.")

func (p *Pages) startSignIn(r *request) error {
	provider := p.Sessions.Provider(r.Param("forge"))
	if provider == nil {
		return errNoProvider
	}
	nonce := rand.Text()
	p.setCookie(r, flowCookie, nonce+":"+ownPage.FindString(r.QueryParam("next")), flowLifetime)
	return r.Redirect(http.StatusSeeOther, provider.AuthURL(nonce))
}

func (p *Pages) finishSignIn(r *request) error {
	const title = "You are not signed in"
	provider := p.Sessions.Provider(r.Param("forge"))
	if provider == nil {
		return errNoProvider
	}
	nonce, next, _ := strings.Cut(p.cookie(r, flowCookie), ":")
	if nonce == "" || !hmac.Equal([]byte(r.QueryParam("state")), []byte(provider.State(nonce))) {
		return refuse(http.StatusBadRequest, title, "That sign-in was begun in another browser or tab, or took too long. Try again.")
	}
	p.clearCookie(r, flowCookie)
	if r.QueryParam("code") == "" {
		return refuse(http.StatusForbidden, title, "%s did not grant the sign-in. Try again, and allow it there.", provider.Title)
	}
	secret, err := p.Sessions.Begin(r.ctx, provider, nonce, r.QueryParam("code"))
	if errors.Is(err, forge.ErrRefused) {
		p.warn(r, "the forge refused a sign-in", err)
		return refuse(http.StatusForbidden, title, "%s refused the sign-in. Try again; if that fails too, the operator should check the OAuth client id and secret.", provider.Title)
	} else if err != nil {
		return err
	}
	if old := p.cookie(r, sessionCookie); old != "" {
		if err := p.Sessions.End(r.ctx, old); err != nil {
			return err
		}
	}
	p.setCookie(r, sessionCookie, secret, signin.Lifetime)
	if !ownPage.MatchString(next) {
		next = "/"
	}
	return p.redirect(r, next)
}

func (p *Pages) signOut(r *request) error {
	if err := p.Sessions.End(r.ctx, p.cookie(r, sessionCookie)); err != nil {
		return err
	}
	p.clearCookie(r, sessionCookie)
	return p.redirect(r, "/")
}
