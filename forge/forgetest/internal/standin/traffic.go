package standin

import (
	"context"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"
)

// The routes of git requests.
const (
	GitAdvertise = "git info/refs"
	GitListRefs  = "git ls-refs"
	GitFetch     = "git fetch"
	GitPush      = "git push"
)

// Request is a REST, GraphQL or git request.
type Request struct {
	Method string
	Route  string // such as "GET /repos/{owner}/{repo}/pulls/{pull_number}" or GitFetch; empty if unknown
	Path   string // with its query
	Body   string // unless it is git's
	Git    bool
	Status int       // 0 if it got no reply, or has none yet
	At     time.Time // when it arrived
	Points int       // what a GraphQL query has cost
}

// GraphQL is the route of every GraphQL query.
const GraphQL = "POST /graphql"

// Paid reports whether the request counts against an hourly quota, REST's or
// GraphQL's. Git's don't, nor does a 304, a rejected token or the call for a new one.
func (r Request) Paid() bool {
	return !r.Git && r.Status != http.StatusNotModified && r.Status != http.StatusUnauthorized && r.Route != newToken
}

// Fault is a failure to inject.
type Fault struct {
	Match    func(Request) bool // nil matches every request, git's too
	Everyone bool               // people's requests too, and not only the bot's
	Times    int                // how many requests it strikes; 0 is until it is cleared
	Fraction float64            // the share of matching requests that it strikes; 0 is all
	Seed     uint64             // for Fraction

	After  bool // the request takes effect first, and only its reply suffers
	Hold   bool // wait until the fault is cleared; never cleared, it is a hang
	Status int  // answer with this, such as 502; 0 is the true reply
	Cut    bool // break the connection instead of answering
}

// Injection is a [Fault] in force.
type Injection struct {
	fault   Fault
	struck  chan struct{}
	cleared context.Context
	clear   context.CancelFunc

	mu     sync.Mutex
	random *rand.Rand
	hits   int
	first  sync.Once
}

// Clear ends the fault, and lets the requests that it holds go on.
func (in *Injection) Clear() { in.clear() }

// Struck is closed once the fault has struck: with After, once that request took effect.
func (in *Injection) Struck() <-chan struct{} { return in.struck }

// Hits returns how many requests the fault has struck.
func (in *Injection) Hits() int {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.hits
}

func (in *Injection) strikes(req Request, bot bool) bool {
	f := in.fault
	if in.cleared.Err() != nil || !bot && !f.Everyone || f.Match != nil && !f.Match(req) {
		return false
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if f.Times > 0 && in.hits >= f.Times || f.Fraction > 0 && in.random.Float64() >= f.Fraction {
		return false
	}
	in.hits++
	return true
}

// Traffic watches and disturbs requests: all of a server's, or those about one
// repository, its organization and its installation.
type Traffic struct {
	mu         sync.Mutex
	delay      time.Duration
	unlimited  bool
	limit      Limit
	limitEnds  time.Time
	injections []*Injection
	log        []Request
}

// SetDelay makes every API and git request wait that long before it is handled.
func (t *Traffic) SetDelay(delay time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.delay = delay
}

// Inject puts a fault in force. A request suffers only the first that strikes it.
func (t *Traffic) Inject(fault Fault) *Injection {
	in := &Injection{fault: fault, struck: make(chan struct{}), random: rand.New(rand.NewPCG(fault.Seed, 0))}
	in.cleared, in.clear = context.WithCancel(context.Background())
	t.mu.Lock()
	defer t.mu.Unlock()
	t.injections = append(t.injections, in)
	return in
}

// Requests returns the bot's finished requests, in the order of their replies.
func (t *Traffic) Requests() []Request {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.log)
}

// ResetRequests empties the list that Requests returns.
func (t *Traffic) ResetRequests() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.log = nil
}

// scopes returns the traffic that the call is part of.
func (c *call) scopes() []*Traffic {
	about := c.repo
	org := c.s.logins[c.params["org"]]
	if in := c.s.installationByID(number(c.params["installation_id"])); in != nil {
		org = in.org
	} else if c.who.installation != nil {
		org = c.who.installation.org
	}
	if about == nil && org != nil {
		about = org.home
	}
	if about == nil {
		return []*Traffic{c.s.Traffic}
	}
	return []*Traffic{about.Traffic, c.s.Traffic}
}

// shape runs serve with the delays and faults in force, and logs the request.
func (s *Server) shape(w http.ResponseWriter, c *call, req Request, serve func(http.ResponseWriter)) {
	req.Method, req.Path, req.At = c.req.Method, c.req.URL.RequestURI(), time.Now()
	unlock := s.lock()
	scopes, bot := c.scopes(), c.who.user == s.bot
	unlock()
	if !req.Git {
		defer c.enter()()
	}
	if bot {
		logged := &loggingWriter{ResponseWriter: w, request: req, scopes: scopes}
		defer logged.log(0)
		w = logged
	}

	var delay time.Duration
	var injections []*Injection
	for _, t := range scopes {
		t.mu.Lock()
		delay, injections = delay+t.delay, append(injections, t.injections...)
		t.mu.Unlock()
	}
	if delay > 0 {
		waitFor(c, time.After(delay))
	}
	for _, in := range injections {
		if in.strikes(req, bot) {
			in.apply(w, c, serve)
			return
		}
	}
	serve(w)
}

func (in *Injection) apply(w http.ResponseWriter, c *call, serve func(http.ResponseWriter)) {
	if in.fault.After {
		kept := httptest.NewRecorder()
		serve(kept)
		serve = func(w http.ResponseWriter) { send(w, kept.Code, kept.Header(), kept.Body.Bytes()) }
	}
	in.first.Do(func() { close(in.struck) })
	if in.fault.Hold {
		waitFor(c, in.cleared.Done())
	}
	switch {
	case in.fault.Cut:
		panic(http.ErrAbortHandler)
	case in.fault.Status != 0:
		// What fails in front of GitHub's API doesn't answer in JSON.
		http.Error(w, http.StatusText(in.fault.Status), in.fault.Status)
	default:
		serve(w)
	}
}

// waitFor waits on done, and abandons the request if either side hangs up first.
func waitFor[T any](c *call, done <-chan T) {
	select {
	case <-done:
		return
	case <-c.req.Context().Done():
	case <-c.s.ctx.Done():
	}
	panic(http.ErrAbortHandler)
}

// loggingWriter logs a request before its caller can see the reply.
type loggingWriter struct {
	http.ResponseWriter
	request Request
	scopes  []*Traffic
}

func (w *loggingWriter) WriteHeader(status int) {
	w.log(status)
	w.ResponseWriter.WriteHeader(status)
}

func (w *loggingWriter) log(status int) {
	w.request.Status = status
	for _, t := range w.scopes {
		t.mu.Lock()
		t.log = append(t.log, w.request)
		t.mu.Unlock()
	}
	w.scopes = nil
}
