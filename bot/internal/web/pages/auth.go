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
	// flowCookie holds a sign-in that is under way: its nonce, and the page to come
	// back to. Were they in the store, anyone could make it grow.
	flowCookie   = "humangate-signin"
	flowLifetime = 15 * time.Minute
)

// ownPage matches the pages that a sign-in may lead back to.
var ownPage = regexp.MustCompile(`^/(stats|passkeys|gates/[0-9a-f]{32})?(\?[\w=&%-]{0,200})?$`)

// authHandler signs people in and out, and stands before every other page.
type authHandler struct {
	sessions  signin.Sessions
	publicURL string
	cookies   cookies
	origins   http.CrossOriginProtection
}

// cookies reads and writes the bot's cookies. secure says that it is served over HTTPS.
type cookies struct{ secure bool }

// fullName keeps a sibling host from setting the cookie, where HTTPS allows that.
func (c cookies) fullName(name string) string {
	if c.secure {
		return "__Host-" + name
	}
	return name
}

func (c cookies) get(r *request, name string) string {
	cookie, err := r.Cookie(c.fullName(name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// set makes a cookie that is Lax and not Strict, since people arrive by links from the forge.
func (c cookies) set(r *request, name, value string, life time.Duration) {
	r.SetCookie(&http.Cookie{Name: c.fullName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: c.secure, SameSite: http.SameSiteLaxMode})
}

func (c cookies) clear(r *request, name string) { c.set(r, name, "", -time.Second) }

// signedIn lets only a session through, and a form only from that session's own pages.
func (h *authHandler) signedIn(handle handler) handler {
	return func(r *request) (err error) {
		secret := h.cookies.get(r, sessionCookie)
		if secret == "" {
			return signin.ErrSignedOut
		}
		if r.visitor, err = h.sessions.Resume(r.ctx, secret); err != nil {
			r.visitor = nil
			return err
		}
		if req := r.Request(); req.Method == http.MethodPost {
			req.Body = http.MaxBytesReader(r.Response(), req.Body, maxForm)
			if req.ParseForm() != nil {
				return refuse(http.StatusBadRequest, "Nothing was changed", "The form is too large, or can't be read. Go back, and try again.")
			}
			if h.origins.Check(req) != nil || !hmac.Equal([]byte(r.field("csrf")), []byte(r.csrf())) {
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
func (h *authHandler) offerSignIn(r *request) error {
	r.visitor = nil
	next, posted := r.Request().URL.RequestURI(), r.Request().Method == http.MethodPost
	if posted {
		next = r.back()
	}
	var offers []signInOffer
	for _, provider := range h.sessions.Providers {
		// The whole address, since the forge sends people back to that host and no other.
		offers = append(offers, signInOffer{provider.Title, h.publicURL + "/auth/" + provider.Name + "?next=" + url.QueryEscape(next)})
	}
	return r.render(http.StatusUnauthorized, "signin", "Sign in", struct {
		Offers []signInOffer
		Posted bool
	}{offers, posted})
}

var errNoProvider = refuse(http.StatusNotFound, "No such sign-in", "This bot signs nobody in with that forge.")

func (h *authHandler) startSignIn(r *request) error {
	provider := h.sessions.Provider(r.Param("forge"))
	if provider == nil {
		return errNoProvider
	}
	nonce := rand.Text()
	h.cookies.set(r, flowCookie, nonce+":"+ownPage.FindString(r.QueryParam("next")), flowLifetime)
	return r.Redirect(http.StatusSeeOther, provider.AuthURL(nonce))
}

func (h *authHandler) finishSignIn(r *request) error {
	const title = "You are not signed in"
	provider := h.sessions.Provider(r.Param("forge"))
	if provider == nil {
		return errNoProvider
	}
	nonce, next, _ := strings.Cut(h.cookies.get(r, flowCookie), ":")
	if nonce == "" || !hmac.Equal([]byte(r.QueryParam("state")), []byte(provider.State(nonce))) {
		return refuse(http.StatusBadRequest, title, "That sign-in was begun in another browser or tab, or took too long. Try again.")
	}
	h.cookies.clear(r, flowCookie)
	if r.QueryParam("code") == "" {
		return refuse(http.StatusForbidden, title, "%s did not grant the sign-in. Try again, and allow it there.", provider.Title)
	}
	secret, err := h.sessions.Begin(r.ctx, provider, nonce, r.QueryParam("code"))
	if errors.Is(err, forge.ErrRefused) {
		r.warn("the forge refused a sign-in", err)
		return refuse(http.StatusForbidden, title, "%s refused the sign-in. Try again; if that fails too, the operator should check the OAuth client id and secret.", provider.Title)
	} else if err != nil {
		return err
	}
	if old := h.cookies.get(r, sessionCookie); old != "" {
		if err := h.sessions.End(r.ctx, old); err != nil {
			return err
		}
	}
	h.cookies.set(r, sessionCookie, secret, signin.Lifetime)
	if !ownPage.MatchString(next) {
		next = "/"
	}
	return r.redirect(next)
}

func (h *authHandler) signOut(r *request) error {
	if err := h.sessions.End(r.ctx, h.cookies.get(r, sessionCookie)); err != nil {
		return err
	}
	h.cookies.clear(r, sessionCookie)
	return r.redirect("/")
}
