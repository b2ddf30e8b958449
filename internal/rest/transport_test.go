package rest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// These tests run on synctest's clock, and with a script in place of the network.

type script func(*http.Request) (*http.Response, error)

func (s script) RoundTrip(req *http.Request) (*http.Response, error) { return s(req) }

func reply(req *http.Request, status int, header ...string) (*http.Response, error) {
	resp := &http.Response{Request: req, StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader("{}"))}
	for i := 0; i < len(header); i += 2 {
		resp.Header.Set(header[i], header[i+1])
	}
	return resp, nil
}

// caller returns a function that posts, and a count of the requests sent.
func caller(network script) (post func(context.Context) error, sent *int) {
	sent = new(int)
	var mu sync.Mutex
	wire, limit := NewWire(func(string, int) { mu.Lock(); *sent++; mu.Unlock() }), new(Limit)
	wire.transport = network
	transport := Transport{Send: func(req *http.Request) (*http.Response, error) { return wire.Send(req, limit) }}
	return func(ctx context.Context) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://forge.invalid/old", strings.NewReader("body"))
		if err != nil {
			return err
		}
		resp, err := transport.RoundTrip(req)
		if err != nil {
			return err
		}
		return resp.Body.Close()
	}, sent
}

func TestHowOftenAndHowLongACallIsTried(t *testing.T) {
	t.Parallel()
	status := func(code int) script {
		return func(req *http.Request) (*http.Response, error) { return reply(req, code) }
	}
	failing := func(op string) script {
		return func(*http.Request) (*http.Response, error) { return nil, &net.OpError{Op: op, Err: io.ErrClosedPipe} }
	}
	silent := func(req *http.Request) (*http.Response, error) {
		<-req.Context().Done()
		return nil, req.Context().Err()
	}
	for name, c := range map[string]struct {
		network script
		once    bool
		tries   int
		within  time.Duration
	}{
		"502":                        {status(502), false, 7, 2 * time.Second},
		"502, once":                  {status(502), true, 1, 0},
		"404":                        {status(404), false, 1, 0},
		"422":                        {status(422), false, 1, 0},
		"a broken connection":        {failing("read"), false, 7, 2 * time.Second},
		"a broken connection, once":  {failing("read"), true, 1, 0},
		"no connection at all, once": {failing("dial"), true, 7, 2 * time.Second},
		"silence":                    {silent, false, 1, 20 * time.Second},
		"silence, once":              {silent, true, 1, time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, began := t.Context(), time.Now()
			if c.once {
				ctx = Once(ctx)
			}
			post, sent := caller(c.network)
			if err := post(ctx); err == nil || *sent != c.tries || time.Since(began) > c.within {
				t.Errorf("%s: %d tries in %s, want %d within %s; %v", name, *sent, time.Since(began), c.tries, c.within, err)
			}
		})
	}
}

func TestARedirectKeepsTheWriteAndStaysOnTheForge(t *testing.T) {
	t.Parallel()
	for to, want := range map[string]string{
		"/new":                          "<nil>",
		"/old":                          "in a circle",
		"https://elsewhere.invalid/new": "redirects to https://elsewhere.invalid",
		"http://forge.invalid/new":      "redirects to http://forge.invalid",
	} {
		post, _ := caller(func(req *http.Request) (*http.Response, error) {
			if body, _ := io.ReadAll(req.Body); req.Method != http.MethodPost || string(body) != "body" || !strings.HasPrefix(req.URL.String(), "https://forge.invalid/") {
				t.Errorf("%s %s was sent with %q", req.Method, req.URL, body)
			}
			if req.URL.Path == "/old" {
				return reply(req, http.StatusMovedPermanently, "Location", to)
			}
			return reply(req, http.StatusCreated)
		})
		if got := fmt.Sprint(post(t.Context())); !strings.Contains(got, want) {
			t.Errorf("a redirect to %s gives %s, want %s", to, got, want)
		}
	}
}

func TestALimitLastsAsLongAsTheReplySays(t *testing.T) {
	t.Parallel()
	const inTenMinutes = "946685400" // synctest's clock starts with the year 2000
	for name, c := range map[string]struct {
		header []string
		wait   time.Duration
	}{
		"retry-after comes first": {[]string{"Retry-After", "30", "X-Ratelimit-Remaining", "0", "X-Ratelimit-Reset", inTenMinutes}, 30 * time.Second},
		"then the reset":          {[]string{"X-Ratelimit-Remaining", "0", "X-Ratelimit-Reset", inTenMinutes}, 10 * time.Minute},
		"not with calls left":     {[]string{"X-Ratelimit-Remaining", "9", "X-Ratelimit-Reset", inTenMinutes}, time.Minute},
		"no header":               {nil, time.Minute},
		"a reset in the past":     {[]string{"X-Ratelimit-Remaining", "0", "X-Ratelimit-Reset", "1"}, time.Second},
		"an absurd wait":          {[]string{"Retry-After", "9000000000000000000"}, time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			post, sent := caller(func(req *http.Request) (*http.Response, error) {
				return reply(req, http.StatusTooManyRequests, c.header...)
			})
			for i, pause := range []time.Duration{0, c.wait - time.Millisecond, time.Millisecond} {
				time.Sleep(pause)
				if _, limited := errors.AsType[*LimitedError](post(t.Context())); !limited || *sent != 1+i/2 {
					t.Errorf("%s: by call %d, %d requests were sent; limited: %t", name, i+1, *sent, limited)
				}
			}
		})
	}
}

func TestAtMostAHundredRequestsAreInFlight(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		arrived, answer := make(chan struct{}, 150), make(chan struct{})
		post, _ := caller(func(req *http.Request) (*http.Response, error) {
			arrived <- struct{}{}
			<-answer
			return reply(req, http.StatusCreated)
		})
		for range cap(arrived) {
			go func() {
				if err := post(t.Context()); err != nil {
					t.Error(err)
				}
			}()
		}
		synctest.Wait()
		atOnce := len(arrived)
		close(answer)
		if synctest.Wait(); atOnce != 100 || len(arrived) != 150 {
			t.Errorf("%d requests at once and %d in all", atOnce, len(arrived))
		}
	})
}
