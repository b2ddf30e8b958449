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
	"humangate/bot/internal/signin"
)

// handler answers a request, or returns an error for [request.answerError] to show.
type handler func(*request) error

// request is one request, who made it, and the means to answer it.
type request struct {
	echo.Context
	ctx     context.Context
	visitor *signin.Visitor // nil until someone is signed in
	resend  bool            // its form could not be taken, and the browser holds it to be sent again
	unheld  string          // the text of a form that could neither be taken nor held, for its writer to copy

	cookies   cookies
	base      string // the path of the public URL, which a proxy takes off
	templates *template.Template
	log       *slog.Logger
}

func (r *request) redirect(path string) error {
	return r.Redirect(http.StatusSeeOther, r.base+path)
}

// problem is an error that a person is meant to read.
type problem struct {
	Status int    `json:"-"`
	Title  string `json:"-"`
	Text   string `json:"message"`
	Back   string `json:"-"` // the path that the page's link leads back to
	Resend bool   `json:"-"` // that link sends the form again
	Unheld string `json:"-"` // as in [request]
}

func (p *problem) Error() string { return p.Text }

func refuse(status int, title, format string, args ...any) error {
	return &problem{Status: status, Title: title, Text: fmt.Sprintf(format, args...)}
}

// answerError shows err, if any: as JSON to the page's script, and otherwise as a page.
func (r *request) answerError(err error, offerSignIn handler) error {
	if err == nil || r.Response().Committed {
		return nil // once the answer has begun, all that can fail is a browser that has left
	}
	trouble := r.explain(err)
	trouble.Back, trouble.Resend, trouble.Unheld = r.back(), r.resend, r.unheld
	switch {
	case r.Request().Header.Get("Accept") == echo.MIMEApplicationJSON:
		return r.JSON(trouble.Status, trouble)
	case errors.Is(err, signin.ErrSignedOut):
		return offerSignIn(r)
	}
	return r.render(trouble.Status, "problem", trouble.Title, trouble)
}

// explain words an error for the visitor. The cause of an unexpected one goes only to the log.
func (r *request) explain(err error) problem {
	if meant, ok := errors.AsType[*problem](err); ok {
		return *meant
	}
	if refusal, ok := errors.AsType[passkeys.Refusal](err); ok {
		return problem{Status: http.StatusForbidden, Title: "Nothing was changed", Text: string(refusal)}
	}
	if errors.Is(err, signin.ErrSignedOut) {
		return problem{Status: http.StatusUnauthorized, Text: "Your session has ended. Reload the page, and sign in again."}
	}
	r.warn("a page could not be shown", err)
	return problem{Status: http.StatusServiceUnavailable, Title: "That didn't work",
		Text: "The forge or the bot's store doesn't answer. Try again in a moment. The bot's log has the cause."}
}

// warn logs a failure, unless the browser has left, which may be its cause.
func (r *request) warn(what string, err error) {
	if r.ctx.Err() == nil {
		r.log.Warn(what, "route", r.Path(), "error", err)
	}
}

// back returns where to go on after a failure: to send a form again, to the page
// that it was on, or else to the inbox.
func (r *request) back() string {
	gatePath := "/gates/" + url.PathEscape(r.Param("id"))
	switch {
	case r.resend:
		return gatePath + "/resend"
	case r.Path() == resendRoute:
		return gatePath
	case r.Request().Method != http.MethodPost, r.Path() == "/auth/signout":
		return "/"
	case r.Param("id") != "" && r.field(groupParam) != "":
		return gatePath + groupQuery
	case r.Param("id") != "":
		return gatePath
	}
	return "/passkeys"
}
