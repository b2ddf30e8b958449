package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"humangate/forge"
	"humangate/internal/public"
)

// remote sends the requests of git's smart HTTP protocol for one repository.
//
// git fetch would spend three round trips and five processes where one request
// does, could neither stop at a size nor repeat one failed request, and would
// have to be handed the token.
type remote struct {
	forge.Remote
	client  *http.Client
	stall   time.Duration // how long the server may stay silent
	service service
}

// service is what a server says about a repository before any command.
type service struct {
	asked  string // the URL that was asked
	url    string // where commands go, after redirects
	format format
	filter bool // it can leave blobs out
}

const (
	maxTries     = 7
	maxRetryTime = 3 * time.Second
	maxStall     = 30 * time.Second
	maxFetchTime = 30 * time.Minute
)

var errStalled = public.Cause("the git server stopped answering")

func newClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: 16,
			IdleConnTimeout:     time.Minute,
		},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			first := via[0]
			if next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host || next.Method != first.Method || len(via) > 5 {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

// request sends a GET, or a POST if there is a body, and has read take in the
// reply. It tries again unless the error is a [backoff.Permanent].
func (r remote) request(ctx context.Context, address, body string, read func(*bufio.Reader, *url.URL) error) error {
	ctx, cancel := context.WithTimeout(ctx, maxFetchTime)
	defer cancel()
	pauses := &backoff.ExponentialBackOff{InitialInterval: 20 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: time.Second}
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, r.try(ctx, address, body, read) },
		backoff.WithBackOff(pauses), backoff.WithMaxTries(maxTries), backoff.WithMaxElapsedTime(maxRetryTime))
	return err
}

func (r remote) try(ctx context.Context, address, body string, read func(*bufio.Reader, *url.URL) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(r.stall, func() { cancel(errStalled) })
	defer watchdog.Stop()

	req, err := r.newRequest(ctx, address, body)
	if err != nil {
		return backoff.Permanent(err)
	}
	resp, err := r.client.Do(req)
	if err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("%w: %w", public.Cause("the git server can't be reached"), cmp.Or(errors.Unwrap(err), err)))
	}
	defer resp.Body.Close()
	reply := bufio.NewReader(watched{resp.Body, watchdog, r.stall})
	if err = statusError(resp); err == nil {
		if err = read(reply, resp.Request.URL); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	_, _ = reply.Discard(4 << 10) // only a reply that was read to its end leaves the connection open
	return err
}

func (r remote) newRequest(ctx context.Context, address, body string) (*http.Request, error) {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil || req.URL.Host == "" {
		return nil, errors.New("the repository's address is not an HTTP URL; check the forge's URL")
	}
	req.Header.Set("Git-Protocol", "version=2")
	req.Header.Set("User-Agent", "git/2 (humangate)")
	if body != "" {
		req.Header.Set("Content-Type", "application/x-git-upload-pack-request")
		req.Header.Set("Accept", "application/x-git-upload-pack-result")
	}
	if r.Password != "" {
		req.SetBasicAuth(r.User, r.Password)
	}
	return req, nil
}

func statusError(resp *http.Response) error {
	code := resp.StatusCode
	var err error = public.Cause(fmt.Sprintf("the git server answered %d %s", code, http.StatusText(code)))
	wait, unsaid := strconv.Atoi(resp.Header.Get("Retry-After"))
	switch {
	case code == http.StatusOK:
		return nil
	case code >= http.StatusInternalServerError:
		return err
	case code == http.StatusTooManyRequests || code == http.StatusForbidden && unsaid == nil:
		err = &forge.LimitedError{Until: time.Now().Add(time.Duration(cmp.Or(wait, 60)) * time.Second)}
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		err = fmt.Errorf("%w: %w; let the bot read the repository's contents", forge.ErrForbidden, err)
	case code == http.StatusNotFound:
		err = fmt.Errorf("%w: %w", forge.ErrNotFound, err)
	case code < http.StatusBadRequest:
		err = fmt.Errorf("%w, a redirect that the token may not follow; check the forge's URL", err)
	}
	return backoff.Permanent(err)
}

// watched restarts the watchdog's timer on each read, so that it fires only if the server stalls.
type watched struct {
	io.Reader
	watchdog *time.Timer
	stall    time.Duration
}

func (w watched) Read(p []byte) (int, error) {
	w.watchdog.Reset(w.stall)
	return w.Reader.Read(p)
}
