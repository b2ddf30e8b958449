package rest

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// writeLimits are GitHub's secondary limits on writes, which no header counts
// down. The last few of each are kept for [Urgent] ones.
var writeLimits = []struct {
	per        time.Duration
	most, kept int
}{{time.Minute, 80, 5}, {time.Hour, 500, 25}}

const (
	// travel allows for a write reaching GitHub, which counts it from then.
	travel = 2 * time.Second
	// writeBatch is how many writes are free again when callers are told to come
	// back, so that not all of them return for each single one.
	writeBatch = 40

	// An endpoint takes 900 points a minute, and a read costs one. Reads are spread
	// out after a burst, so that a sweep delays a command by moments and not by a
	// minute. A write costs five, but the limits on writes are lower.
	readBurst      = 280
	readsPerSecond = 10
)

type urgentKey struct{}

// Urgent marks a write that must not wait behind others. It is sent whatever the
// count of writes, so that only the forge itself can refuse it.
func Urgent(ctx context.Context) context.Context { return context.WithValue(ctx, urgentKey{}, true) }

// pace keeps one credential within GitHub's secondary limits. A refusal there
// would stop all its calls, and GitHub bans clients that keep meeting one.
type pace struct {
	mu      sync.Mutex
	limited bool        // the forge is a GitHub, and has its limits switched on
	writes  []time.Time // the latest, oldest first
	reads   map[string]*rate.Limiter
}

// note learns from a reply whether there are limits. An Enterprise server may have none.
func (p *pace) note(resp *http.Response) {
	if resp.StatusCode < http.StatusBadRequest {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.limited = resp.Header.Get("X-Ratelimit-Resource") != ""
	}
}

// admit counts a request. A read waits for its turn. A write that is over a limit
// is a [*LimitedError], since what it says may be out of date by then. For a
// write that is counted, it returns the time to give to [pace.refund].
func (p *pace) admit(req *http.Request) (counted time.Time, err error) {
	name := endpoint(req)
	switch {
	case req.Method == http.MethodGet, IsGraphQL(req): // no query of ours writes
		return counted, p.admitRead(req.Context(), name)
	case strings.HasPrefix(name, "app/"): // getting a token creates no content
		return counted, nil
	}
	return p.admitWrite(req.Context().Value(urgentKey{}) != nil)
}

func (p *pace) admitRead(ctx context.Context, endpoint string) error {
	turns := p.turns(endpoint)
	if turns == nil {
		return nil
	}
	turn := turns.Reserve()
	err := sleep(ctx, turn.Delay())
	if err != nil {
		turn.Cancel()
	}
	return err
}

// turns returns what spreads out the reads of an endpoint, or nil if nothing need.
func (p *pace) turns(endpoint string) *rate.Limiter {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.limited {
		return nil
	}
	if p.reads == nil {
		p.reads = map[string]*rate.Limiter{}
	}
	if p.reads[endpoint] == nil {
		p.reads[endpoint] = rate.NewLimiter(readsPerSecond, readBurst)
	}
	return p.reads[endpoint]
}

func (p *pace) admitWrite(urgent bool) (counted time.Time, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now, made := time.Now(), len(p.writes)
	var until time.Time
	for _, limit := range writeLimits {
		oldest := made - (limit.most - limit.kept)
		if oldest < 0 || now.Sub(p.writes[oldest]) >= limit.per+travel {
			continue
		}
		if free := p.writes[oldest+writeBatch-1].Add(limit.per + travel); free.After(until) {
			until = free
		}
	}
	if p.limited && !urgent && !until.IsZero() {
		return counted, &LimitedError{Until: until}
	}
	p.writes = append(p.writes, now)
	p.writes = p.writes[max(len(p.writes)-writeLimits[len(writeLimits)-1].most, 0):]
	return now, nil
}

// refund takes back a write that the forge never got to. Otherwise the tries of
// a short outage would hold up every status for an hour after it.
func (p *pace) refund(counted time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.writes, counted.Equal); i >= 0 {
		p.writes = slices.Delete(p.writes, i, i+1)
	}
}

// IsGraphQL reports whether a request is for GitHub's GraphQL, which has rate limits of its own.
func IsGraphQL(req *http.Request) bool {
	return req.Method == http.MethodPost && strings.HasSuffix(req.URL.Path, "/graphql")
}

// endpoint names the route of a request by its first word and its depth, such as
// "pulls/*". Routes that are alike in both share a name, which errs on the safe side.
func endpoint(req *http.Request) string {
	path := req.URL.EscapedPath()
	if _, below, enterprise := strings.Cut(path, "/api/v3/"); enterprise && !strings.HasPrefix(path, "/repos/") {
		path = below
	}
	words := strings.Split(strings.Trim(path, "/"), "/")
	if len(words) > 3 && words[0] == "repos" {
		words = words[3:]
	}
	return strings.Join(append(words[:1], slices.Repeat([]string{"*"}, min(len(words)-1, 3))...), "/")
}

// sleep waits, unless ctx ends first.
func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
