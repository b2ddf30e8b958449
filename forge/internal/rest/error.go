package rest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"humangate/forge"
	"humangate/gate"
)

// Error is a reply that reports a failure.
type Error struct {
	Status  int
	Message string // the forge's own words, made safe to show; may be empty
}

func newError(resp *http.Response) *Error {
	var reply struct {
		Message string `json:"message"`
	}
	if json.NewDecoder(resp.Body).Decode(&reply) != nil {
		return &Error{Status: resp.StatusCode} // a proxy's page says no more than its status
	}
	// Gitea can quote the token that it rejects.
	if _, secret, _ := strings.Cut(resp.Request.Header.Get("Authorization"), " "); secret != "" {
		reply.Message = strings.ReplaceAll(reply.Message, secret, "...")
	}
	return &Error{Status: resp.StatusCode, Message: gate.Visible(fmt.Sprintf("%.160s", strings.TrimSpace(reply.Message)))}
}

func (e *Error) Error() string {
	text := fmt.Sprintf("the forge answered %d %s", e.Status, http.StatusText(e.Status))
	if e.Message == "" || strings.EqualFold(e.Message, http.StatusText(e.Status)) {
		return text
	}
	return text + ": " + e.Message
}

// Unwrap returns the one of forge's errors that the status stands for, if any.
func (e *Error) Unwrap() error {
	switch {
	case e.Status == http.StatusNotFound, e.Status == http.StatusGone:
		return forge.ErrNotFound
	case e.Status == http.StatusUnauthorized, e.Status == http.StatusForbidden:
		return forge.ErrForbidden
	case e.Status/100 == 4 && e.Status != http.StatusRequestTimeout:
		return forge.ErrRefused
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

// Failed says what was being done when err happened, and is nil if err is. It
// drops the URLs that http.Client adds, since the text may end up in a status.
func Failed(doing string, err error) error {
	if err == nil {
		return nil
	}
	for {
		spent, ok := errors.AsType[*spentError](err)
		if !ok {
			return fmt.Errorf("%s: %w", doing, err)
		}
		err = spent.error
	}
}
