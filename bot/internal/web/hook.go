package web

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"strconv"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/semaphore"

	"humangate/bot/internal/metrics"
	"humangate/forge"
)

const (
	// maxDelivery is the most that GitHub sends.
	maxDelivery = 25 << 20
	// Bodies that may be large take turns, a few at once.
	largeDelivery = 1 << 20
	largeAtOnce   = 4
	turn          = 2 * time.Second
	// parsedAtOnce leaves room for small bodies beside the largest.
	parsedAtOnce = maxDelivery + 4<<20
	// storeTimeout answers before Gitea, the less patient forge, hangs up.
	storeTimeout = 4 * time.Second
)

var errBusy = errors.New("too much is being sent at once")

// Hook is one forge's webhook route.
type Hook struct {
	Forge forge.Site
	// Receive stores a verified event. body is what was signed.
	Receive func(ctx context.Context, event forge.Event, body []byte) error
	// Old, if set, reads the deliveries that have the old secret during a rotation.
	// SignedWithOld is told of each before Receive is.
	Old           forge.Site
	SignedWithOld func(ctx context.Context, repo forge.Repo) error
	// Missed is told when Receive has failed.
	Missed  func()
	Metrics *metrics.Metrics
	Log     *slog.Logger

	large, parsing *semaphore.Weighted
	refused        *litter
	countOld       func()
}

// delivery is a request whose signature is right.
type delivery struct {
	event forge.Event
	body  []byte
	old   bool // it has the old secret
}

// Mount adds the route.
func (h Hook) Mount(e *echo.Echo) {
	h.large, h.parsing = semaphore.NewWeighted(largeAtOnce), semaphore.NewWeighted(parsedAtOnce)
	h.refused = &litter{collect: runtime.GC}
	if h.Old != nil {
		h.countOld = h.Metrics.OldSecret(h.Forge.Name())
	}
	e.POST("/hooks/"+h.Forge.Name(), func(c echo.Context) error {
		code, text := h.take(c.Response(), c.Request())
		if code != http.StatusAccepted {
			h.Metrics.Rejected.WithLabelValues(h.Forge.Name(), strconv.Itoa(code)).Inc()
			h.Log.Warn("a delivery was not accepted", "forge", h.Forge.Name(), "status", code, "cause", text)
		}
		return c.String(code, text+"\n")
	})
}

func (h Hook) take(w http.ResponseWriter, r *http.Request) (code int, text string) {
	const tooLarge = "the delivery is over 25 MB"
	if r.ContentLength > maxDelivery {
		return http.StatusRequestEntityTooLarge, tooLarge
	}
	if r.ContentLength < 0 || r.ContentLength > largeDelivery {
		defer h.takeTurn(r.Context())()
		defer dischargeBody(r.Context()) // before the next one gets the turn, and needs the room
	}
	var read pieces
	defer read.free()
	err := read.fill(http.MaxBytesReader(w, r.Body, maxDelivery))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return http.StatusRequestEntityTooLarge, tooLarge
	} else if errors.Is(err, net.ErrClosed) { // by the budget
		return http.StatusServiceUnavailable, errBusy.Error()
	} else if err != nil {
		return http.StatusBadRequest, "the body was cut short"
	}
	d, err := h.parse(r, &read)
	if errors.Is(err, forge.ErrSignature) {
		return http.StatusUnauthorized, "the signature is missing or wrong; the webhook's secret must be the bot's"
	} else if errors.Is(err, errBusy) {
		return http.StatusServiceUnavailable, errBusy.Error()
	} else if err != nil {
		return http.StatusBadRequest, err.Error()
	}
	// The forge won't send it again, so a sender that hangs up doesn't stop the write.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), storeTimeout)
	defer cancel()
	if err := h.store(ctx, d); err != nil {
		h.Log.Error("a delivery could not be stored", "forge", h.Forge.Name(), "error", err)
		h.Missed()
		return http.StatusServiceUnavailable, "the store takes no writes"
	}
	if d.old {
		return http.StatusAccepted, "accepted, with the old secret; give this webhook the new one"
	}
	return http.StatusAccepted, "accepted"
}

func (h Hook) store(ctx context.Context, d delivery) error {
	if d.old {
		h.countOld()
		if err := h.SignedWithOld(ctx, d.event.Repo); err != nil {
			return err
		}
	}
	return h.Receive(ctx, d.event, d.body)
}

// takeTurn keeps a burst of large deliveries from pushing each other out of the
// [budget]. A sender may stall, so neither a turn nor the wait for one lasts long,
// and whoever gets none goes ahead without.
func (h Hook) takeTurn(ctx context.Context) (end func()) {
	ctx, cancel := context.WithTimeout(ctx, turn)
	defer cancel()
	if h.large.Acquire(ctx, 1) != nil {
		return func() {}
	}
	end = sync.OnceFunc(func() { h.large.Release(1) })
	time.AfterFunc(turn, end)
	return end
}

// parse bounds the copies that are made of bodies, as of a form's before its signature can be checked.
func (h Hook) parse(r *http.Request, read *pieces) (d delivery, err error) {
	// Without a wait, it is read even if its sender has hung up.
	size := int64(read.size)
	if !h.parsing.TryAcquire(size) && h.parsing.Acquire(r.Context(), size) != nil {
		return d, errBusy
	}
	defer h.parsing.Release(size)
	d.body = read.join()
	read.free()
	d.event, err = h.Forge.Parse(r.Header, d.body)
	if d.old = errors.Is(err, forge.ErrSignature) && h.Old != nil; d.old {
		d.event, err = h.Old.Parse(r.Header, d.body)
	}
	if errors.Is(err, forge.ErrSignature) {
		h.refused.add(size) // before the next body is copied
		return delivery{}, err
	}
	return d, err
}
