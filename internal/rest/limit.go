package rest

import (
	"bytes"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// No limit lasts longer, so a wrong header can't stop the bot for good.
const longestLimit = time.Hour

// Limit is what replies have said about one credential's rate limits. The zero
// value lets everything through.
type Limit struct {
	mu                 sync.Mutex
	remaining, allowed int
	until              time.Time
	pace               pace
}

// Quota returns the calls left and allowed, or zeros if no reply gave them.
func (l *Limit) Quota() (remaining, allowed int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.remaining, l.allowed
}

// reached returns a [*LimitedError] while the forge wants no calls.
func (l *Limit) reached() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Now().Before(l.until) {
		return &LimitedError{Until: l.until}
	}
	return nil
}

// note reads a reply, and returns an error if it is a rate limit's refusal.
func (l *Limit) note(req *http.Request, resp *http.Response, body []byte) error {
	l.pace.note(resp)
	l.mu.Lock()
	defer l.mu.Unlock()
	remaining, counted := number(resp.Header, "X-Ratelimit-Remaining")
	if counted {
		l.remaining = remaining
		l.allowed, _ = number(resp.Header, "X-Ratelimit-Limit")
	}
	usedUp := counted && remaining == 0
	_, told := number(resp.Header, "Retry-After")
	refused := resp.StatusCode == http.StatusTooManyRequests ||
		resp.StatusCode == http.StatusForbidden && (usedUp || told || bytes.Contains(body, []byte("rate limit")))
	// GraphQL refuses with the status 200, and its reply may as well be the one that took the last point.
	if refused || usedUp && IsGraphQL(req) {
		if until := time.Now().Add(min(max(wait(resp.Header, usedUp), time.Second), longestLimit)); until.After(l.until) {
			l.until = until
		}
	}
	if !refused {
		// go-github would keep a second account of the limit, with errors of its own.
		resp.Header.Del("X-Ratelimit-Reset")
		return nil
	}
	return &LimitedError{Until: l.until}
}

// wait returns how long a refusal asks the client to stay away.
func wait(header http.Header, usedUp bool) time.Duration {
	if seconds, ok := number(header, "Retry-After"); ok {
		return time.Duration(min(seconds, int(longestLimit.Seconds()))) * time.Second
	}
	if reset, ok := number(header, "X-Ratelimit-Reset"); ok && usedUp {
		return time.Until(time.Unix(int64(reset), 0))
	}
	return time.Minute
}

func number(header http.Header, name string) (int, bool) {
	n, err := strconv.Atoi(header.Get(name))
	return n, err == nil
}
