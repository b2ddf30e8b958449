// Package pages is what people see of the bot: the inbox, a gate with its diff,
// statistics and passkeys. The pages decide nothing. A button posts a command to
// the pull request's inbox, as a comment does, and shows the answer.
package pages

import (
	"context"
	"errors"
	"fmt"
	"html/template"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/records"
	"humangate/bot/internal/signin"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/forge/git"
	"humangate/gate"
)

// Forge is what the pages need of the bot on one forge.
type Forge interface {
	// CanRead reports whether the visitor can read the repository on the forge now.
	CanRead(ctx context.Context, v *signin.Visitor, repo forge.Repo) (bool, error)
	// Member returns a person's live rights, and which of teams they are in.
	Member(ctx context.Context, repo forge.Repo, who gate.Person, teams []string) (gate.Member, error)
	// Policy returns the policy under which the repository's pull requests were last judged.
	Policy(ctx context.Context, repo forge.Repo) (gate.Policy, error)
	// Patch returns up to limit bytes of the diffs of files of the commit head.
	Patch(ctx context.Context, repo forge.Repo, head string, files []gate.File, limit int) (git.Patch, error)
	PullURL(repo forge.Repo, number int) string
	CompareURL(repo forge.Repo, base, head string) string
}

// Pages is the pages of one server.
type Pages struct {
	PublicURL string
	Store     store.Store
	Sessions  signin.Sessions
	Keys      *passkeys.Keys
	Forges    map[string]Forge // by the name of each provider
	Log       *slog.Logger

	base      string // the path of PublicURL, which a proxy takes off
	secure    bool
	origins   http.CrossOriginProtection
	templates *template.Template
	diffing   chan struct{}
}

const (
	// maxForm leaves room for a tick on every other file of a huge change.
	maxForm = 1 << 20
	// diffsAtOnce keeps readers from taking the memory that verdicts need.
	diffsAtOnce = 4
	// lookupsAtOnce bounds one page's calls to the forge.
	lookupsAtOnce = 8
)

// Mount adds the routes.
func (p *Pages) Mount(e *echo.Echo) error {
	public, err := url.Parse(p.PublicURL)
	if err != nil {
		return err
	}
	p.base, p.secure, p.diffing = public.EscapedPath(), public.Scheme == "https", make(chan struct{}, diffsAtOnce)
	if err := p.origins.AddTrustedOrigin(public.Scheme + "://" + public.Host); err != nil {
		return err
	}
	if p.templates, err = parseTemplates(p.base); err != nil {
		return err
	}
	e.GET("/static/*", serveStatic, guard)
	e.GET("/auth/:forge", p.open(p.startSignIn), guard)
	e.GET("/auth/:forge/callback", p.open(p.finishSignIn), guard)
	for _, route := range []struct {
		method, path string
		handle       func(*request) error
	}{
		{http.MethodPost, "/auth/signout", p.signOut},
		{http.MethodGet, "/", p.inbox},
		{http.MethodGet, "/stats", p.stats},
		{http.MethodGet, "/gates/:id", p.gate},
		{http.MethodPost, "/gates/:id", p.decide},
		{http.MethodPost, "/gates/:id/challenge", p.challenge},
		{http.MethodGet, "/passkeys", p.passkeys},
		{http.MethodPost, "/passkeys", p.enrol},
		{http.MethodPost, "/passkeys/challenge", p.vouch},
		{http.MethodPost, "/passkeys/options", p.beginEnrolment},
		{http.MethodPost, "/passkeys/revoke", p.revoke},
	} {
		e.Add(route.method, route.path, p.open(p.signedIn(route.handle)), guard)
	}
	return nil
}

// guard lets a page run nothing but its own script, and keeps it out of frames and caches.
func guard(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		h := c.Response().Header()
		h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "+
			"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
		h.Set("X-Frame-Options", "DENY")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		return next(c)
	}
}

// request is one request, and who made it.
type request struct {
	echo.Context
	ctx     context.Context
	visitor *signin.Visitor // nil until someone is signed in
}

func (p *Pages) redirect(r *request, path string) error {
	return r.Redirect(http.StatusSeeOther, p.base+path)
}

// problem is an error that a person is meant to read.
type problem struct {
	Status int    `json:"-"`
	Title  string `json:"-"`
	Text   string `json:"message"`
	Back   string `json:"-"` // a path to go on from
}

func (p *problem) Error() string { return p.Text }

func refuse(status int, title, format string, args ...any) error {
	return &problem{Status: status, Title: title, Text: fmt.Sprintf(format, args...)}
}

// open answers a handler's errors.
func (p *Pages) open(handle func(*request) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := &request{Context: c, ctx: c.Request().Context()}
		err := handle(r)
		if err == nil || c.Response().Committed {
			return nil // all that can fail by then is a browser that has left
		}
		trouble := p.explain(r, err)
		switch {
		case c.Request().Header.Get("Accept") == echo.MIMEApplicationJSON:
			return c.JSON(trouble.Status, trouble)
		case errors.Is(err, signin.ErrSignedOut):
			return p.offerSignIn(r)
		}
		return p.render(r, trouble.Status, "problem", trouble.Title, trouble)
	}
}

func (p *Pages) explain(r *request, err error) problem {
	if meant, ok := errors.AsType[*problem](err); ok {
		return problem{meant.Status, meant.Title, meant.Text, r.back()}
	}
	if refusal, ok := errors.AsType[passkeys.Refusal](err); ok {
		return problem{http.StatusForbidden, "Nothing was changed", string(refusal), r.back()}
	}
	if errors.Is(err, signin.ErrSignedOut) {
		return problem{Status: http.StatusUnauthorized, Text: "Your session has ended. Reload the page, and sign in again."}
	}
	p.warn(r, "a page could not be shown", err)
	return problem{http.StatusServiceUnavailable, "That didn't work",
		"The forge or the bot's store doesn't answer. Try again in a moment. The bot's log has the cause.", r.back()}
}

func (p *Pages) warn(r *request, what string, err error) {
	if r.ctx.Err() == nil {
		p.Log.Warn(what, "route", r.Path(), "error", err)
	}
}

// back returns the page that a form was on, or else the inbox.
func (r *request) back() string {
	switch {
	case r.Request().Method != http.MethodPost, r.Path() == "/auth/signout":
		return "/"
	case r.Param("id") != "":
		return "/gates/" + url.PathEscape(r.Param("id"))
	}
	return "/passkeys"
}

// readable returns a repository under its name of today, if the bot looks after
// it and the visitor can read it.
func (p *Pages) readable(ctx context.Context, v *signin.Visitor, id records.RepoID) (repo forge.Repo, ok bool, err error) {
	if id.Forge != v.Forge {
		return repo, false, nil
	}
	known, err := id.Repo().Load(ctx, p.Store)
	if err != nil || !known.Found() {
		return repo, false, err
	}
	ok, err = p.Forges[v.Forge].CanRead(ctx, v, known.Value.Repo)
	return known.Value.Repo, ok, err
}
