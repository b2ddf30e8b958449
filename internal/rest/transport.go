// Package rest carries every call to a forge's API: the adapters', the commands'
// and sign-in's. It imports no other package of this module.
//
// A call passes through a [Transport], and each request that it takes goes out
// on a [Wire]. All callers get one policy:
//
//   - After a 5xx or a broken connection, a call is tried up to seven times in
//     about two seconds. One that is marked [Once] is not, if it may have arrived.
//   - At a rate limit the call fails with a [*LimitedError], as do those under the
//     same [Limit], unsent, for as long as the forge asks. A [Patient] one waits.
//   - GitHub's secondary limits are kept before it refuses: reads are spread out,
//     and a write that would be one too many is treated as if it had been refused.
//   - A redirect is followed only on the same origin, with the method and body.
//   - Any other reply but a 2xx or 304 is an [*Error], and no reply is a [*NoAnswerError].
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
	for {
		resp, err := t.try(req)
		if !WaitOut(req.Context(), err) {
			return resp, err
		}
	}
}

// try repeats a request for as long as its failures may pass in a moment.
func (t Transport) try(req *http.Request) (*http.Response, error) {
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
		return nil, &finalError{err}
	}
	return resp, nil
}

func worthRepeating(ctx context.Context, err error) bool {
	if _, final := errors.AsType[*finalError](err); final {
		return false
	}
	if broken, ok := errors.AsType[*NoAnswerError](err); ok {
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
		if !SameOrigin(req.URL, to) {
			return nil, &Error{Status: resp.StatusCode, movedTo: to.Scheme + "://" + to.Host}
		}
		req = req.Clone(req.Context())
		req.URL = to
	}
	return nil, errors.New("the forge redirects in a circle")
}

// isMove reports whether status is a redirect to follow. 302 and 303 lead to sign-in pages.
func isMove(status int) bool {
	return status == http.StatusMovedPermanently || status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
}
