package rig

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Delivery is a webhook as its forge signed and sent it.
type Delivery struct {
	Header http.Header
	Body   []byte
}

// Deliver posts a delivery to one of the bot's routes, and returns the reply's status.
func (b *Bot) Deliver(path string, d Delivery) int {
	b.t.Helper()
	code, err := d.post(b.URL + path)
	if err != nil {
		b.t.Fatal(err)
	}
	return code
}

func (d Delivery) post(url string) (int, error) {
	req, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(d.Body))
	if err != nil {
		return 0, err
	}
	req.Header = d.Header.Clone()
	resp, err := probe.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	return resp.StatusCode, nil
}

// Relay stands between a forge and its bots, as a load balancer does. It keeps
// every delivery, and can lose them.
type Relay struct {
	t testing.TB

	mu   sync.Mutex
	to   []string
	seen []Delivery
}

// Relay sends the story's webhooks through a relay, which passes them to its bot.
func (s *Story) Relay() *Relay {
	s.t.Helper()
	r := &Relay{t: s.t}
	r.To(s.Bot)
	server := httptest.NewServer(r)
	s.t.Cleanup(server.Close)
	s.Repo.Hook(s.t, server.URL+"/hooks/"+s.Host.Name(), false)
	return r
}

// To has the bots take deliveries in turn. With none, deliveries are lost.
func (r *Relay) To(bots ...*Bot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.to = nil
	for _, bot := range bots {
		r.to = append(r.to, bot.URL)
	}
}

func (r *Relay) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return // the forge has hung up
	}
	d, code := Delivery{req.Header, body}, http.StatusBadGateway
	r.mu.Lock()
	to, turn := r.to, len(r.seen)
	r.mu.Unlock()
	if len(to) > 0 {
		if answer, err := d.post(to[turn%len(to)] + req.URL.Path); err == nil {
			code = answer
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen = append(r.seen, d)
	w.WriteHeader(code)
}

// Deliveries returns those that have been passed on or lost, oldest first.
func (r *Relay) Deliveries() []Delivery {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.seen)
}

// Wait returns the first delivery that holds text, once it has been passed on or lost.
func (r *Relay) Wait(text string) (found Delivery) {
	r.t.Helper()
	Until(r.t, "a delivery with "+text, func() bool {
		all := r.Deliveries()
		i := slices.IndexFunc(all, func(d Delivery) bool { return bytes.Contains(d.Body, []byte(text)) })
		if i >= 0 {
			found = all[i]
		}
		return i >= 0
	})
	return found
}
