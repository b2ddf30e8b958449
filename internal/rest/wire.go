package rest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/hashicorp/go-cleanhttp"
	"golang.org/x/sync/semaphore"
)

const (
	maxInFlight = 100 // GitHub's limit
	// maxReply holds a page of 100 comments of the greatest length.
	maxReply = 32 << 20
	// roomOnTrust is how much is set aside for a reply on the word of its header.
	roomOnTrust = 1 << 20
	timeout     = 20 * time.Second
	// A merge can be slow, and giving up on it leaves the outcome unknown.
	onceTimeout = time.Minute
)

// Wire sends single requests to one forge, over shared connections.
type Wire struct {
	transport http.RoundTripper
	slots     *semaphore.Weighted
	observe   func(method string, status int)
}

// NewWire returns a wire that reports each request to observe, which may be nil.
func NewWire(observe func(method string, status int)) *Wire {
	transport := cleanhttp.DefaultPooledTransport()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = maxInFlight, maxInFlight
	if observe == nil {
		observe = func(string, int) {}
	}
	return &Wire{transport: transport, slots: semaphore.NewWeighted(maxInFlight), observe: observe}
}

// Transport returns a transport that adds no credentials, under a rate limit of its own.
func (w *Wire) Transport() Transport {
	limit := new(Limit)
	return Transport{Send: func(req *http.Request) (*http.Response, error) { return w.Send(req, limit) }}
}

// Send makes one request under limit. The reply's body is already in memory, so
// one that breaks off is a failure here, and none needs closing.
func (w *Wire) Send(req *http.Request, limit *Limit) (*http.Response, error) {
	if err := limit.reached(); err != nil {
		return nil, err
	}
	counted, err := limit.pace.admit(req)
	if err != nil {
		return nil, err
	}
	resp, err := w.sendAdmitted(req, limit)
	if err != nil || resp.StatusCode >= http.StatusInternalServerError {
		limit.pace.refund(counted)
	}
	return resp, err
}

func (w *Wire) sendAdmitted(req *http.Request, limit *Limit) (*http.Response, error) {
	if err := w.slots.Acquire(req.Context(), 1); err != nil {
		return nil, err
	}
	defer w.slots.Release(1)
	if err := limit.reached(); err != nil { // while this request waited
		return nil, err
	}
	resp, body, err := w.exchange(req)
	if err != nil {
		w.observe(req.Method, 0)
		return nil, &NoAnswerError{err}
	}
	w.observe(req.Method, resp.StatusCode)
	if err := limit.note(req, resp, body); err != nil {
		return nil, err
	}
	if len(body) > maxReply {
		return nil, fmt.Errorf("the forge's reply is over %d MiB", maxReply>>20)
	}
	if req.Method == http.MethodGet && resp.StatusCode == http.StatusOK && len(bytes.TrimSpace(body)) == 0 {
		return nil, &NoAnswerError{errors.New("the reply is empty")} // go-github would read it as an empty list
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

func (w *Wire) exchange(req *http.Request) (*http.Response, []byte, error) {
	allowed := timeout
	if isOnce(req.Context()) {
		allowed = onceTimeout
	}
	ctx, cancel := context.WithTimeout(req.Context(), allowed)
	defer cancel()
	req = req.WithContext(ctx)
	if req.GetBody != nil {
		var err error
		if req.Body, err = req.GetBody(); err != nil {
			return nil, nil, err
		}
	}
	resp, err := w.transport.RoundTrip(req)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	var body bytes.Buffer
	body.Grow(int(min(max(resp.ContentLength, 0), roomOnTrust)) + bytes.MinRead)
	_, err = body.ReadFrom(io.LimitReader(resp.Body, maxReply+1))
	return resp, body.Bytes(), err
}
