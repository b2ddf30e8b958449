package web

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"humangate/bot/internal/metrics"
	"humangate/forge"
)

// pipes is a listener in memory, on which a write returns only when the server has read it.
type pipes struct {
	net.Listener
	conns chan net.Conn
}

func (p pipes) Close() error { close(p.conns); return nil }

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p.conns; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

// anySigner is a forge that takes every body for signed.
type anySigner struct{ forge.Site }

func (anySigner) Name() string                                   { return "gitea" }
func (anySigner) Parse(http.Header, []byte) (forge.Event, error) { return forge.Event{}, nil }

// site is a server with a hook, under a budget.
type site struct {
	t        *testing.T
	budget   *budget
	pipes    pipes
	received atomic.Int64 // deliveries
}

func onSite(t *testing.T, limit int, test func(*testing.T, *site)) {
	synctest.Test(t, func(t *testing.T) {
		s := &site{t: t, pipes: pipes{conns: make(chan net.Conn)}}
		s.budget = &budget{Listener: s.pipes, limit: limit}
		m, log := metrics.New(), slog.New(slog.DiscardHandler)
		e := New(func() bool { return true }, m, log)
		Hook{Forge: anySigner{}, Metrics: m, Log: log, Receive: func(context.Context, forge.Event, []byte) error {
			s.received.Add(1)
			return nil
		}}.Mount(e)
		var running sync.WaitGroup
		t.Cleanup(func() { running.Wait(); time.Sleep(time.Minute) })
		running.Go(func() { _ = serve(t.Context(), s.budget, e, log) })
		test(t, s)
	})
}

// sender is a connection, and what it has sent.
type sender struct {
	net.Conn
	sent   int
	closed atomic.Bool
}

func (s *site) connect() *sender {
	ours, theirs := net.Pipe()
	s.pipes.conns <- theirs
	c := &sender{Conn: ours}
	s.t.Cleanup(func() { c.Close() })
	go func() {
		_, _ = io.Copy(io.Discard, c)
		c.closed.Store(true)
	}()
	return c
}

var zeros = make([]byte, maxDelivery)

func (c *sender) send(data []byte) *sender {
	n, _ := c.Write(data) // it may have been closed
	c.sent += n
	return c
}

func (c *sender) announce(size int) *sender {
	return c.send(fmt.Appendf(nil, "POST /hooks/gitea HTTP/1.1\r\nHost: bot\r\nContent-Length: %d\r\n\r\n", size))
}

// stillOpen returns how many of senders are, and how much those have sent.
func stillOpen(senders []*sender) (open, sent int) {
	synctest.Wait()
	for _, c := range senders {
		if !c.closed.Load() {
			open, sent = open+1, sent+c.sent
		}
	}
	return open, sent
}

func (s *site) hasReceived(want int64) {
	s.t.Helper()
	if synctest.Wait(); s.received.Load() != want {
		s.t.Errorf("%d deliveries got through, not %d", s.received.Load(), want)
	}
}

func TestStalledSendersStayWithinTheBudgetAndKeepNobodyOut(t *testing.T) {
	const limit = 4 << 20
	for name, c := range map[string]struct {
		stall    func(*sender)
		mostOpen int
	}{
		"in a body":        {func(c *sender) { c.announce(1 << 19).send(zeros[:1<<19-1]) }, 8},
		"in a long header": {func(c *sender) { c.send([]byte("GET / HTTP/1.1\r\nA: " + strings.Repeat("a", 60<<10))) }, 50},
		"before a request": {func(*sender) {}, limit / connectionCost},
		"between requests": {func(c *sender) { c.send([]byte("GET /healthz HTTP/1.1\r\nHost: bot\r\n\r\n")) }, limit / connectionCost},
	} {
		t.Run(name, func(t *testing.T) {
			onSite(t, limit, func(t *testing.T, s *site) {
				var stalled []*sender
				for range 2 * c.mostOpen {
					stalled = append(stalled, s.connect())
					c.stall(stalled[len(stalled)-1])
				}
				if open, sent := stillOpen(stalled); open == 0 || open > c.mostOpen || sent > limit {
					t.Errorf("%d are open, with %d bytes", open, sent)
				}
				s.connect().announce(100).send(zeros[:100])
				s.connect().announce(3 << 20).send(zeros[:3<<20])
				s.hasReceived(2)
			})
		})
	}
}

func TestTheLargestDeliveryGetsPastLargeOnesThatStall(t *testing.T) {
	onSite(t, requestMemory, func(t *testing.T, s *site) {
		var stalled []*sender
		for range 6 {
			stalled = append(stalled, s.connect().announce(maxDelivery).send(zeros[1:]))
		}
		s.connect().announce(maxDelivery).send(zeros)
		s.hasReceived(1)
		if _, sent := stillOpen(stalled); sent > requestMemory-maxDelivery {
			t.Errorf("%d bytes were kept beside it", sent)
		}
	})
}

func TestASteadySenderOutlastsLaterOnesThatTrickle(t *testing.T) {
	onSite(t, 2<<20, func(_ *testing.T, s *site) {
		steady := s.connect().announce(1 << 20)
		var trickling []*sender
		for range 16 {
			steady.send(zeros[:1<<16])
			trickling = append(trickling, s.connect().announce(1<<20).send(zeros[:1<<18]))
			for _, c := range trickling {
				c.send(zeros[:1])
			}
			synctest.Wait()
		}
		s.hasReceived(1)
	})
}

func TestABurstOfLargeDeliveriesTakesTurns(t *testing.T) {
	const size = 2 << 20
	onSite(t, 5*size, func(_ *testing.T, s *site) {
		var burst sync.WaitGroup
		for range 12 {
			burst.Go(func() {
				c := s.connect().announce(size).send(zeros[:size-1])
				time.Sleep(100 * time.Millisecond)
				c.send(zeros[:1])
			})
		}
		burst.Wait()
		s.hasReceived(12)
	})
}

func TestWhatIsAnsweredOrClosedCostsNothingMore(t *testing.T) {
	onSite(t, 2<<20, func(t *testing.T, s *site) {
		c := s.connect()
		for range 5 {
			c.announce(1 << 20).send(zeros[:1<<20])
		}
		s.hasReceived(5)
		c.announce(1 << 20).send(zeros[:1000]).Close()
		time.Sleep(time.Second)
		s.budget.mu.Lock()
		defer s.budget.mu.Unlock()
		if s.budget.spent != 0 || s.budget.conns.Len() != 0 {
			t.Errorf("%d bytes are charged to %d connections", s.budget.spent, s.budget.conns.Len())
		}
	})
}

func TestOnlyHeadersCountAsTooManyLines(t *testing.T) {
	onSite(t, requestMemory, func(t *testing.T, s *site) {
		request := func(headers int) []byte {
			return []byte("POST /hooks/gitea HTTP/1.1\r\nHost: bot\r\n" + strings.Repeat("A: a\r\n", headers) +
				"Content-Length: 9000\r\n\r\n" + strings.Repeat("\n", 9000))
		}
		s.connect().send(request(200)).send(request(200))
		s.hasReceived(2)
		refused := s.connect().send(request(300))
		s.hasReceived(2)
		if open, _ := stillOpen([]*sender{refused}); open != 0 {
			t.Error("the connection is kept")
		}
	})
}
