// Package pages is what people see of the bot: the inbox, a gate with its diff,
// statistics and passkeys. The pages decide nothing. A button posts a command to
// the pull request's inbox, as a comment does, and shows the answer.
package pages

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"time"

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

// Pages is what the pages need. Mount gives each group of them only its own part.
type Pages struct {
	PublicURL string
	Store     store.Store
	Sessions  signin.Sessions
	Keys      *passkeys.Keys
	Forges    map[string]Forge // by the name of each provider
	Log       *slog.Logger
}

const (
	// maxForm leaves room for a tick on every other file of a huge change.
	maxForm = 1 << 20
	// diffsAtOnce bounds the diffs in memory, so that visitors leave enough for the workers.
	diffsAtOnce = 4
	// lookupsAtOnce bounds one page's calls to the forge.
	lookupsAtOnce = 8
	// lookupTimeout is how long a page waits for what the forge says of one repository.
	lookupTimeout = 15 * time.Second

	resendRoute = "/gates/:id/resend"
)

// route is a page or a form for those who are signed in.
type route struct {
	method, path string
	handle       handler
}

// Mount adds the routes.
func (p *Pages) Mount(e *echo.Echo) error {
	public, err := url.Parse(p.PublicURL)
	if err != nil {
		return err
	}
	templates, err := parseTemplates(public.EscapedPath())
	if err != nil {
		return err
	}
	auth := &authHandler{sessions: p.Sessions, publicURL: p.PublicURL}
	if err := auth.origins.AddTrustedOrigin(public.Scheme + "://" + public.Host); err != nil {
		return err
	}
	serve := func(handle handler) echo.HandlerFunc {
		return func(c echo.Context) error {
			r := &request{Context: c, ctx: c.Request().Context(), cookies: cookies{secure: public.Scheme == "https"},
				base: public.EscapedPath(), templates: templates, log: p.Log}
			return r.answerError(handle(r), auth.offerSignIn)
		}
	}
	gates := gateHandler{p.Store, p.Keys, differ{p.Store, make(chan struct{}, diffsAtOnce)}}
	overview, decisions, keys := overviewHandler{p.Store, p.Forges}, decisionHandler{p.Store, p.Keys, p.Forges}, passkeyHandler{p.Keys}

	e.GET("/static/*", serveStatic, securityHeaders)
	e.GET("/auth/:forge", serve(auth.startSignIn), securityHeaders)
	e.GET("/auth/:forge/callback", serve(auth.finishSignIn), securityHeaders)
	e.POST("/gates/:id", serve(auth.keepingForm(auth.signedIn(decisions.decide))), securityHeaders)
	for _, route := range slices.Concat(p.inboxRoutes(), p.markRoutes(), []route{
		{http.MethodPost, "/auth/signout", auth.signOut},
		{http.MethodGet, "/stats", overview.stats},
		{http.MethodGet, "/gates/:id", withGate(p.Store, p.Forges, gates.show)},
		{http.MethodGet, "/gates/:id/lines", withGate(p.Store, p.Forges, gates.diffs.showMore)},
		{http.MethodGet, resendRoute, decisions.resend},
		{http.MethodPost, "/gates/:id/challenge", withGate(p.Store, p.Forges, decisions.challenge)},
		{http.MethodGet, "/passkeys", keys.show},
		{http.MethodPost, "/passkeys", keys.enrol},
		{http.MethodPost, "/passkeys/challenge", keys.challenge},
		{http.MethodPost, "/passkeys/options", keys.beginEnrolment},
		{http.MethodPost, "/passkeys/revoke", keys.revoke},
	}) {
		e.Add(route.method, route.path, serve(auth.signedIn(route.handle)), securityHeaders)
	}
	return nil
}

// securityHeaders lets a page run nothing but its own script, and keeps it out of frames and caches.
func securityHeaders(next echo.HandlerFunc) echo.HandlerFunc {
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

// readable returns a repository under its current name, if the bot looks after
// it and the visitor can read it.
func readable(ctx context.Context, s store.Store, forges map[string]Forge, v *signin.Visitor, id records.RepoID) (repo forge.Repo, ok bool, err error) {
	if id.Forge != v.Forge {
		return repo, false, nil
	}
	known, err := id.Repo().Load(ctx, s)
	if err != nil || !known.Found() {
		return repo, false, err
	}
	ok, err = forges[v.Forge].CanRead(ctx, v, known.Value.Repo)
	return known.Value.Repo, ok, err
}
