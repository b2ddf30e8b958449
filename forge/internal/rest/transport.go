// Package rest carries both adapters' API calls. A call passes through a
// [Transport], which repeats it, follows renames and turns a failing reply into
// an error; each request that this takes goes out on a [Wire].
package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// With a fifth of all replies failing, seven tries lose one call in 78,000.
	// The pauses between them add up to about 1.3 s.
	maxTries   = 7
	firstPause = 20 * time.Millisecond
	// A forge that has used up this long is overloaded, and not asked again.
	patience     = 10 * time.Second
	maxRedirects = 5
)

type onceKey struct{}

// Once marks a call that must not happen twice. It is repeated only if the
// request never left.
func Once(ctx context.Context) context.Context { return context.WithValue(ctx, onceKey{}, true) }

func isOnce(ctx context.Context) bool { return ctx.Value(onceKey{}) != nil }

// Transport returns only 2xx and 304 replies. Any other is an [*Error], which
// gives the SDKs' callers a typed failure and leaves http.Client no redirect to
// follow in its own way.
type Transport struct {
	// Send makes one request. It must leave the request as it found it.
	Send func(*http.Request) (*http.Response, error)
}

// RoundTrip makes one call.
func (t Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		defer req.Body.Close() // each try reads a copy
	}
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = firstPause, 2
	resp, err := backoff.Retry(req.Context(), func() (*http.Response, error) {
		resp, err := t.follow(req)
		if err != nil && !worthRepeating(req.Context(), err) {
			return nil, backoff.Permanent(err)
		}
		return resp, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(maxTries), backoff.WithMaxElapsedTime(patience))
	if err != nil {
		return nil, &spentError{err}
	}
	return resp, nil
}

// spentError is a call that has had its tries. A call that depended on it, as
// all do on getting a token, doesn't multiply them.
type spentError struct{ error }

func (e *spentError) Unwrap() error { return e.error }

func worthRepeating(ctx context.Context, err error) bool {
	if _, spent := errors.AsType[*spentError](err); spent {
		return false
	}
	if broken, ok := errors.AsType[*brokenError](err); ok {
		return broken.unsent() || !isOnce(ctx)
	}
	return StatusOf(err) >= http.StatusInternalServerError && !isOnce(ctx)
}

// follow keeps the method and body across a rename's redirect, where
// http.Client would turn a write into a GET and report success.
func (t Transport) follow(req *http.Request) (*http.Response, error) {
	for range maxRedirects {
		resp, err := t.Send(req)
		if err != nil {
			return nil, err
		}
		if resp.StatusCode/100 == 2 || resp.StatusCode == http.StatusNotModified {
			return resp, nil
		}
		if !isMove(resp.StatusCode) {
			return nil, newError(resp)
		}
		to, err := resp.Location()
		if err != nil {
			return nil, fmt.Errorf("the forge sent a bad redirect: %w", err)
		}
		if to.Scheme != req.URL.Scheme || to.Host != req.URL.Host {
			return nil, fmt.Errorf("the forge redirects to %s://%s; if that is its address, configure it", to.Scheme, to.Host)
		}
		req = req.Clone(req.Context())
		req.URL = to
	}
	return nil, errors.New("the forge redirects in a circle")
}

// isMove leaves out 302 and 303, which lead to sign-in pages.
func isMove(status int) bool {
	return status == http.StatusMovedPermanently || status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
}
