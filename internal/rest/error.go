package rest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"
)

// What an [*Error] wraps, by its status. Package forge exports these same values.
var (
	ErrNotFound  = errors.New("not found")
	ErrForbidden = errors.New("not allowed")
	ErrRefused   = errors.New("refused")
)

// Error is a reply that reports a failure.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"message"`           // the forge's own words, cut short and without the token; may be empty
	Manual  string `json:"documentation_url"` // which GitHub gives, and Gitea doesn't
	movedTo string // the other origin to which the reply redirects, if it does
}

func newError(resp *http.Response) *Error {
	var e Error
	_ = json.NewDecoder(resp.Body).Decode(&e) // a proxy's page says no more than its status
	// Gitea can quote the token that it rejects.
	if _, secret, _ := strings.Cut(resp.Request.Header.Get("Authorization"), " "); secret != "" {
		e.Message = strings.ReplaceAll(e.Message, secret, "...")
	}
	e.Status, e.Message = resp.StatusCode, fmt.Sprintf("%.300s", strings.TrimSpace(e.Message))
	return &e
}

func (e *Error) Error() string {
	if e.movedTo != "" {
		return fmt.Sprintf("the forge redirects to %s; if that is its address, configure it", e.movedTo)
	}
	text := fmt.Sprintf("the forge answered %d %s", e.Status, http.StatusText(e.Status))
	if e.Message == "" || strings.EqualFold(e.Message, http.StatusText(e.Status)) {
		return text
	}
	return text + ": " + e.Message
}

// Unwrap returns the error that the status stands for, or nil if trying later may help.
func (e *Error) Unwrap() error {
	switch {
	case e.Status == http.StatusNotFound, e.Status == http.StatusGone:
		return ErrNotFound
	case e.Status == http.StatusUnauthorized, e.Status == http.StatusForbidden:
		return ErrForbidden
	case e.Status/100 == 4 && e.Status != http.StatusRequestTimeout:
		return ErrRefused
	}
	return nil
}

// StatusOf returns the status of the reply behind err, or 0.
func StatusOf(err error) int {
	if reply, ok := errors.AsType[*Error](err); ok {
		return reply.Status
	}
	return 0
}

// LimitedError is a call that a rate limit turned away, so that it had no effect.
type LimitedError struct{ Until time.Time }

func (e *LimitedError) Error() string {
	return "the forge's rate limit is reached until " + e.Until.UTC().Format("15:04:05 UTC")
}

// NoAnswerError is a request that got no whole reply.
type NoAnswerError struct{ Err error }

func (e *NoAnswerError) Error() string { return "the forge did not answer: " + e.Err.Error() }
func (e *NoAnswerError) Unwrap() error { return e.Err }

// unsent reports whether the request is sure not to have reached the forge.
func (e *NoAnswerError) unsent() bool {
	op, ok := errors.AsType[*net.OpError](e.Err)
	return ok && op.Op == "dial"
}

// finalError is a call that has had all its tries. A call that depended on it,
// as all do on getting a token, is not repeated for its sake.
type finalError struct{ error }

func (e *finalError) Unwrap() error { return e.error }

// Cause returns the failure that a [Transport] met, without what http.Client or
// an SDK has wrapped around it, which holds the URL. Any other error stays as it is.
func Cause(err error) error {
	if final, ok := errors.AsType[*finalError](err); ok {
		return Cause(final.error)
	}
	return err
}
