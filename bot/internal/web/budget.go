package web

import (
	"bytes"
	"container/list"
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
)

const (
	// requestMemory has room for five deliveries of the largest size.
	requestMemory = 128 << 20
	// connectionCost stands for a connection's stacks and buffers.
	connectionCost = 32 << 10
	// maxHeaderLines is there because a short line takes many times its size in the map of headers.
	maxHeaderLines = 256
)

var errHeaderLines = errors.New("the request has too many headers")

// budget is a listener that bounds the memory of all requests together. A request
// must be read before its sender can be known, so it charges each connection for
// what it has sent, whatever the route, until that request is answered.
//
// Nobody waits for room, or stalled senders could lock the others out. Instead,
// the connection that has gone longest without progress is closed.
type budget struct {
	net.Listener
	limit int

	mu    sync.Mutex
	spent int
	conns list.List // of *chargedConn, by their last progress, the oldest first
}

// chargedConn is a connection under a budget.
type chargedConn struct {
	net.Conn
	budget *budget

	// Under the budget's mutex:
	cancel context.CancelFunc // ends its request's context
	place  *list.Element      // nil once it is closed
	cost   int
	goal   int  // the cost at which it has next made progress
	lines  int  // of the request's headers
	inBody bool // the request's headers have been read
}

func (b *budget) Accept() (net.Conn, error) {
	conn, err := b.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &chargedConn{Conn: conn, budget: b, cancel: func() {}}
	b.mu.Lock()
	c.place = b.conns.PushBack(c)
	b.mu.Unlock()
	c.update(c.awaitRequest)
	return c, nil
}

// untilEvicted is the server's ConnContext. A request that waits must let go of its memory too.
func untilEvicted(ctx context.Context, conn net.Conn) context.Context {
	c := conn.(*chargedConn)
	c.update(func() { ctx, c.cancel = context.WithCancel(ctx) })
	return context.WithValue(ctx, connKey{}, c)
}

type connKey struct{}

// dischargeBody stops charging for the body of ctx's request, which is no longer held.
func dischargeBody(ctx context.Context) {
	if c, ok := ctx.Value(connKey{}).(*chargedConn); ok {
		c.update(func() { c.cost, c.goal = connectionCost, 0 })
	}
}

// followState is the server's ConnState.
func followState(conn net.Conn, state http.ConnState) {
	switch c := conn.(*chargedConn); state {
	case http.StateActive:
		c.update(func() { c.inBody = true })
	case http.StateIdle:
		c.update(c.awaitRequest)
	}
}

func (c *chargedConn) awaitRequest() { c.cost, c.goal, c.lines, c.inBody = connectionCost, 0, 0, false }

func (c *chargedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.update(func() {
			if c.charge(p[:n]); c.lines > maxHeaderLines {
				n, err = 0, errHeaderLines
			}
		})
	}
	return n, err
}

// charge counts it as progress when a request begins, or has grown by an eighth.
// So a trickle of bytes can't keep a large one in memory.
func (c *chargedConn) charge(read []byte) {
	if c.cost += len(read); !c.inBody {
		headers, _, _ := bytes.Cut(read, []byte("\r\n\r\n"))
		c.lines += bytes.Count(headers, []byte("\n"))
	}
	if c.cost >= c.goal {
		c.goal = c.cost + c.cost/8
		c.budget.conns.MoveToBack(c.place)
	}
}

// update runs edit unless c is closed, and then closes connections until the budget is kept.
func (c *chargedConn) update(edit func()) {
	b := c.budget
	var evicted []*chargedConn
	b.mu.Lock()
	if c.place != nil {
		b.spent -= c.cost
		edit()
		b.spent += c.cost
	}
	for b.spent > b.limit {
		slowest := b.conns.Front().Value.(*chargedConn)
		b.release(slowest)
		evicted = append(evicted, slowest)
	}
	b.mu.Unlock()
	for _, slowest := range evicted {
		_ = slowest.Conn.Close() // its next read fails, which ends its request
	}
}

func (b *budget) release(c *chargedConn) {
	if c.place != nil {
		c.cancel()
		b.conns.Remove(c.place)
		b.spent, c.place = b.spent-c.cost, nil
	}
}

func (c *chargedConn) Close() error {
	c.budget.mu.Lock()
	c.budget.release(c)
	c.budget.mu.Unlock()
	return c.Conn.Close()
}

// CloseWrite lets the server get a refusal across to a sender that is still sending.
func (c *chargedConn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}
