package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

// paced is a client of a forge that notes when each request arrives.
type paced struct {
	Client
	arrived []time.Time
}

func newPaced(header ...string) *paced {
	p, wire := &paced{}, NewWire(nil)
	wire.transport = script(func(req *http.Request) (*http.Response, error) {
		p.arrived = append(p.arrived, time.Now())
		return reply(req, http.StatusOK, header...)
	})
	p.Client = wire.Client("https://forge.invalid/api/v3", "")
	return p
}

func newGitHub() *paced { return newPaced("X-RateLimit-Resource", "core") }

func (p *paced) call(ctx context.Context, method, path string) error {
	_, err := p.Do(ctx, method, path, nil, nil)
	return err
}

func (p *paced) write(ctx context.Context) error {
	return p.call(ctx, http.MethodPost, "/repos/a/b/statuses/c")
}

// most returns the most requests that arrived within a span.
func (p *paced) most(span time.Duration) (most int) {
	first := 0
	for last, at := range p.arrived {
		for at.Sub(p.arrived[first]) >= span {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}

func always(time.Time) bool { return true }

func isLimit(err error) bool {
	_, limited := errors.AsType[*LimitedError](err)
	return limited
}

func TestWritesKeepToGitHubsLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, began := newGitHub(), time.Now()
		for range 1200 {
			if err := p.write(Patient(t.Context(), always)); err != nil {
				t.Fatal(err)
			}
		}
		if minute, hour := p.most(time.Minute), p.most(time.Hour); minute != 75 || hour != 475 || time.Since(began) > 130*time.Minute {
			t.Errorf("%d writes in a minute, %d in an hour, and all in %s", minute, hour, time.Since(began))
		}
	})
}

func TestOneWriteTooManyHoldsUpNoReadNorTokenNorUrgentWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, ctx := newGitHub(), t.Context()
		for p.write(ctx) == nil {
			if len(p.arrived) > 80 {
				t.Fatal("the writes are not counted")
			}
		}
		limit, limited := errors.AsType[*LimitedError](p.write(ctx))
		if !limited || len(p.arrived) != 75 {
			t.Fatalf("%d writes were sent, and the next is limited: %t", len(p.arrived), limited)
		}
		if err := errors.Join(p.call(ctx, http.MethodGet, "/repos/a/b"), p.call(ctx, http.MethodPost, "/app/installations/1/access_tokens"), p.write(Urgent(ctx))); err != nil {
			t.Error(err)
		}
		time.Sleep(time.Until(limit.Until))
		if err := p.write(ctx); err != nil {
			t.Error("at the time that it was told:", err)
		}
	})
}

func TestWritesThatAnOutageSwallowedHoldUpNoneAfterIt(t *testing.T) {
	for name, outage := range map[string]script{
		"errors":  func(req *http.Request) (*http.Response, error) { return reply(req, http.StatusBadGateway) },
		"no line": func(*http.Request) (*http.Response, error) { return nil, errors.New("connection reset") },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				down := false
				post, _ := caller(func(req *http.Request) (*http.Response, error) {
					if down {
						return outage(req)
					}
					return reply(req, http.StatusCreated, "X-RateLimit-Resource", "core")
				})
				first := post(t.Context())
				down = true
				for began := time.Now(); time.Since(began) < 10*time.Minute; time.Sleep(time.Second) {
					if post(t.Context()) == nil {
						t.Fatal("a write got through the outage")
					}
				}
				down = false
				if err := errors.Join(first, post(t.Context())); err != nil {
					t.Error(err)
				}
			})
		})
	}
}

func TestReadsKeepToThePointsOfEachEndpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newGitHub()
		for i := range 2000 {
			if err := p.call(t.Context(), http.MethodGet, fmt.Sprintf("/repos/a/b%d/pulls/%d", i, i)); err != nil {
				t.Fatal(err)
			}
		}
		if most := p.most(time.Minute); most > 900 || most < 800 {
			t.Errorf("%d reads in a minute", most)
		}
		began := time.Now()
		if err := p.call(t.Context(), http.MethodGet, "/repos/a/b/issues/1/comments"); err != nil || time.Since(began) > 0 {
			t.Errorf("another endpoint waited %s: %v", time.Since(began), err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if err := p.call(ctx, http.MethodGet, "/repos/a/b/pulls/1"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a read that waits past its deadline: %v", err)
		}
	})
}

func TestAForgeWithoutGitHubsLimitsIsNotPaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, began := newPaced(), time.Now()
		for range 1000 {
			if err := errors.Join(p.write(t.Context()), p.call(t.Context(), http.MethodGet, "/user")); err != nil || time.Since(began) > 0 {
				t.Fatalf("after %s: %v", time.Since(began), err)
			}
		}
	})
}

func TestAPatientCallWaitsOutARefusalUnlessItIsInterrupted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ends := time.Now().Add(time.Hour)
		post, sent := caller(func(req *http.Request) (*http.Response, error) {
			if time.Now().Before(ends) {
				return reply(req, http.StatusForbidden, "Retry-After", "3600")
			}
			return reply(req, http.StatusCreated)
		})
		if err := post(Patient(t.Context(), func(time.Time) bool { return false })); !isLimit(err) {
			t.Errorf("a wait that is not approved: %v", err)
		}
		ctx, interrupt := context.WithCancel(t.Context())
		time.AfterFunc(time.Minute, interrupt)
		if err := post(context.WithoutCancel(Patient(ctx, always))); !isLimit(err) || time.Until(ends) != 59*time.Minute {
			t.Errorf("an interrupt, with %s to go: %v", time.Until(ends), err)
		}
		if err := post(Once(Patient(t.Context(), always))); err != nil || *sent != 2 {
			t.Errorf("after %d requests: %v", *sent, err)
		}
	})
}
