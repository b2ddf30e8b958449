package standin

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/samber/lo"
)

// GitHub's rate limits, for each installation and each user.
const (
	callsPerHour    = 5000
	callsAtOnce     = 100
	writesPerMinute = 80
	writesPerHour   = 500
	// For each endpoint. A read costs one, a 304 too.
	pointsPerMinute = 900
	pointsPerWrite  = 5
	// GraphQL has as many points an hour as REST has calls, and counts them apart.
	queriesPerMinute = 2000
)

// Limit is a rate limit to trip.
type Limit struct {
	Secondary bool          // told by retry-after; otherwise by x-ratelimit-remaining and -reset
	Silent    bool          // a secondary limit that doesn't say when it ends
	Status    int           // 403 or 429; 0 is 403
	For       time.Duration // 0 lifts the limit
}

// SetRateLimits switches GitHub's own limits, and their headers, on or off.
// They start on, and are off where either the server or the repository says so.
func (t *Traffic) SetRateLimits(on bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unlimited = !on
}

// TripLimit refuses the bot's API calls for a while, whatever its quota.
func (t *Traffic) TripLimit(limit Limit) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.limit, t.limitEnds = limit, time.Now().Add(limit.For)
}

// hourly is what is used of a primary limit.
type hourly struct {
	used   int
	resets time.Time
}

type quota struct {
	core, graph hourly
	inFlight    int
	writes      []time.Time            // of the last hour
	points      map[string][]time.Time // of the last minute, by route
}

// quota returns what the call is counted against, or nil.
func (c *call) quota() *quota {
	switch {
	case c.who.installation != nil:
		return &c.who.installation.quota
	case c.who.user != nil && !c.who.app:
		return &c.who.user.quota
	}
	return nil
}

func (c *call) isGraphQL() bool { return c.route.pattern == GraphQL }

// hourly returns the primary limit of a call that has a quota.
func (c *call) hourly() *hourly {
	if c.isGraphQL() {
		return &c.quota().graph
	}
	return &c.quota().core
}

// enter counts the call as in flight, until leave.
func (c *call) enter() (leave func()) {
	add := func(n int) {
		defer c.s.lock()()
		if q := c.quota(); q != nil {
			q.inFlight += n
		}
	}
	add(1)
	return func() { add(-1) }
}

// charge takes the call's price from its hourly limit, or refuses it as over a limit.
func (c *call) charge(price int) error {
	q, at := c.quota(), time.Now()
	if q == nil {
		return nil
	}
	h := c.hourly()
	if at.After(h.resets) {
		*h = hourly{resets: at.Add(time.Hour)}
	}
	unlimited := false
	for _, t := range c.scopes() {
		t.mu.Lock()
		limit, ends := t.limit, t.limitEnds
		unlimited = unlimited || t.unlimited
		t.mu.Unlock()
		if c.who.user == c.s.bot && at.Before(ends) {
			return c.limited(limit, ends)
		}
	}
	if unlimited {
		return nil
	}
	if h.used+price > callsPerHour {
		return c.limited(Limit{}, h.resets)
	}
	if q.inFlight > callsAtOnce {
		return c.limited(Limit{Secondary: true}, at.Add(time.Minute))
	}
	cost, most, writes := 1, pointsPerMinute, c.req.Method != http.MethodGet && !c.isGraphQL()
	if writes {
		cost = pointsPerWrite
	} else if c.isGraphQL() {
		most = queriesPerMinute
	}
	if free := q.spend(c.route.pattern, cost, most, at); free.After(at) {
		return c.limited(Limit{Secondary: true}, free)
	}
	if writes {
		if free := q.nextWrite(at); free.After(at) {
			return c.limited(Limit{Secondary: true}, free)
		}
		q.writes = append(q.writes, at)
	}
	h.used += price
	c.tellQuota(h.used, h.resets)
	return nil
}

// spend takes points of a route and returns at, or else when there will be enough.
func (q *quota) spend(route string, cost, most int, at time.Time) time.Time {
	spent := slices.DeleteFunc(q.points[route], func(t time.Time) bool { return at.Sub(t) >= time.Minute })
	if q.points == nil {
		q.points = map[string][]time.Time{}
	}
	if over := len(spent) + cost - most; over > 0 {
		q.points[route] = spent
		return spent[over-1].Add(time.Minute)
	}
	q.points[route] = append(spent, slices.Repeat([]time.Time{at}, cost)...)
	return at
}

// nextWrite returns when the limits on content writes allow another.
func (q *quota) nextWrite(at time.Time) time.Time {
	q.writes = slices.DeleteFunc(q.writes, func(t time.Time) bool { return at.Sub(t) >= time.Hour })
	switch n := len(q.writes); {
	case n >= writesPerHour:
		return q.writes[n-writesPerHour].Add(time.Hour)
	case n >= writesPerMinute:
		return q.writes[n-writesPerMinute].Add(time.Minute)
	}
	return at
}

// refund makes a 304 free.
func (c *call) refund() {
	defer c.s.lock()()
	if c.header.Get("X-RateLimit-Used") != "" {
		h := c.hourly()
		h.used--
		c.tellQuota(h.used, h.resets)
	}
}

func (c *call) limited(limit Limit, ends time.Time) error {
	status := cmp.Or(limit.Status, http.StatusForbidden)
	if !limit.Secondary {
		if c.tellQuota(callsPerHour, ends); c.isGraphQL() {
			return &graphError{Type: "RATE_LIMITED", Message: "API rate limit exceeded"}
		}
		return refuse(status, "API rate limit exceeded")
	}
	c.tellQuota(c.hourly().used, c.hourly().resets)
	if !limit.Silent {
		c.header.Set("Retry-After", strconv.Itoa(int(math.Ceil(time.Until(ends).Seconds()))))
	}
	return &refusal{status, "You have exceeded a secondary rate limit", secondaryDocs}
}

// secondaryDocs is how clients tell a secondary limit from a lack of rights.
const secondaryDocs = "/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits"

func (c *call) tellQuota(used int, resets time.Time) {
	c.header.Set("X-RateLimit-Limit", strconv.Itoa(callsPerHour))
	c.header.Set("X-RateLimit-Used", strconv.Itoa(used))
	c.header.Set("X-RateLimit-Remaining", strconv.Itoa(callsPerHour-used))
	c.header.Set("X-RateLimit-Reset", strconv.FormatInt(resets.Add(time.Second-1).Unix(), 10))
	c.header.Set("X-RateLimit-Resource", lo.Ternary(c.isGraphQL(), "graphql", "core"))
}
