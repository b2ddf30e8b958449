package standin

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Fate is what has become of a delivery.
type Fate string

// The fates.
const (
	Sending Fate = "sending"
	Sent    Fate = "sent" // once; whatever the reply, GitHub doesn't try again
	Held    Fate = "held"
	Dropped Fate = "dropped"
)

// Delivery is one event for a webhook, and its latest attempt.
type Delivery struct {
	ID      string // X-GitHub-Delivery
	Event   string // X-GitHub-Event
	Action  string
	Pull    int    // the pull request that it is about, or 0
	Payload []byte // JSON

	Fate    Fate
	Header  http.Header
	SentAt  time.Time
	Latency time.Duration
	Status  int   // of the reply
	Err     error // why there was none
}

// Webhook sends a repository's events, side by side and so in any order.
type Webhook struct {
	s       *Server
	id      int64
	repoID  int64
	senders chan struct{}

	mu         sync.Mutex
	idle       sync.Cond
	inFlight   int
	url        string
	form       bool
	secret     *string // nil is the server's
	diversions []*diversion
	deliveries []*Delivery
}

type diversion struct {
	fate  Fate
	match func(Delivery) bool
}

func webhookClient() *http.Client {
	return &http.Client{
		Timeout:       10 * time.Second,
		Transport:     &http.Transport{MaxIdleConnsPerHost: 64},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Point aims the webhook at address. With an empty one, events go unrecorded.
func (h *Webhook) Point(address string, form bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.url, h.form = address, form
}

func (h *Webhook) active() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.url != ""
}

// Divert gives new deliveries that match a fate, Held or Dropped, until stop is
// called. A nil match takes all; any other must not call the stand-in.
func (h *Webhook) Divert(fate Fate, match func(Delivery) bool) (stop func()) {
	d := &diversion{fate, match}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.diversions = append(h.diversions, d)
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.diversions = slices.DeleteFunc(h.diversions, func(other *diversion) bool { return other == d })
	}
}

// Deliveries returns every delivery, in the order of the events.
func (h *Webhook) Deliveries() []Delivery {
	h.mu.Lock()
	defer h.mu.Unlock()
	all := make([]Delivery, len(h.deliveries))
	for i, d := range h.deliveries {
		all[i] = *d
	}
	return all
}

// Settle waits until no delivery is being sent.
func (h *Webhook) Settle() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for h.inFlight > 0 {
		h.idle.Wait()
	}
}

// Release starts sending every held delivery.
func (h *Webhook) Release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, d := range h.deliveries {
		if d.Fate == Held {
			h.start(d)
		}
	}
}

// Deliver sends one delivery now, whether it was held, dropped or sent before,
// and returns it with its reply.
func (h *Webhook) Deliver(id string) (Delivery, error) {
	h.mu.Lock()
	deliveries := h.deliveries
	h.mu.Unlock()
	for _, d := range deliveries {
		if d.ID == id {
			return h.send(d), nil
		}
	}
	return Delivery{}, fmt.Errorf("there is no delivery %q", id)
}

func (h *Webhook) add(d *Delivery) {
	d.ID = rand.Text()
	d.Header = http.Header{}
	d.Header.Set("User-Agent", "GitHub-Hookshot/standin")
	d.Header.Set("X-GitHub-Event", d.Event)
	d.Header.Set("X-GitHub-Delivery", d.ID)
	d.Header.Set("X-GitHub-Hook-ID", strconv.FormatInt(h.id, 10))
	kind, target := "integration", int64(AppID)
	if h.s.options.Token {
		kind, target = "repository", h.repoID
	}
	d.Header.Set("X-GitHub-Hook-Installation-Target-Type", kind)
	d.Header.Set("X-GitHub-Hook-Installation-Target-ID", strconv.FormatInt(target, 10))
	if observe := h.s.options.OnDelivery; observe != nil {
		observe(*d)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.deliveries = append(h.deliveries, d)
	for _, diverted := range h.diversions {
		if diverted.match == nil || diverted.match(*d) {
			d.Fate = diverted.fate
			return
		}
	}
	h.start(d)
}

// start expects h.mu to be held.
func (h *Webhook) start(d *Delivery) {
	d.Fate = Sending
	h.inFlight++
	h.s.sending.Go(func() {
		h.senders <- struct{}{}
		h.send(d)
		<-h.senders
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.inFlight--; h.inFlight == 0 {
			h.idle.Broadcast()
		}
	})
}

func (h *Webhook) send(d *Delivery) Delivery {
	h.mu.Lock()
	address, form, header, body := h.url, h.form, d.Header.Clone(), d.Payload
	h.mu.Unlock()

	header.Set("Content-Type", "application/json")
	if form {
		header.Set("Content-Type", "application/x-www-form-urlencoded")
		body = []byte(url.Values{"payload": {string(body)}}.Encode())
	}
	mac := hmac.New(sha256.New, h.signingKey())
	mac.Write(body)
	header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	began := time.Now()
	status, err := h.post(address, header, body)
	latency := time.Since(began)

	h.mu.Lock()
	defer h.mu.Unlock()
	d.Fate, d.Header, d.SentAt, d.Latency, d.Status, d.Err = Sent, header, began, latency, status, err
	return *d
}

func (h *Webhook) post(address string, header http.Header, body []byte) (int, error) {
	req, err := http.NewRequestWithContext(h.s.ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	req.Header = header
	resp, err := h.s.client.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	return resp.StatusCode, err
}
