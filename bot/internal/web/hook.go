package web

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"humangate/bot/internal/metrics"
	"humangate/forge"
)

const (
	// maxDelivery is the most that GitHub sends.
	maxDelivery = 25 << 20
	// A body must be read before its signature can be checked, so only a few
	// that may be large are read at once.
	largeDelivery = 1 << 20
	largeAtOnce   = 4
	// storeTimeout answers before Gitea, the less patient forge, hangs up.
	storeTimeout = 4 * time.Second
)

// Hook is one forge's webhook route.
type Hook struct {
	Forge forge.Site
	// Receive stores a verified event. body is what was signed.
	Receive func(ctx context.Context, event forge.Event, body []byte) error
	// Missed is told when Receive has failed.
	Missed  func()
	Metrics *metrics.Metrics
	Log     *slog.Logger

	large chan struct{}
}

// Mount adds the route.
func (h Hook) Mount(e *echo.Echo) {
	h.large = make(chan struct{}, largeAtOnce)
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
		select {
		case h.large <- struct{}{}:
			defer func() { <-h.large }()
		case <-time.After(storeTimeout):
			return http.StatusServiceUnavailable, "too many large deliveries at once"
		}
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxDelivery))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return http.StatusRequestEntityTooLarge, tooLarge
	} else if err != nil {
		return http.StatusBadRequest, "the body was cut short"
	}
	event, err := h.Forge.Parse(r.Header, body)
	if errors.Is(err, forge.ErrSignature) {
		return http.StatusUnauthorized, "the signature is missing or wrong; the webhook's secret must be the bot's"
	} else if err != nil {
		return http.StatusBadRequest, err.Error()
	}
	// The forge won't send it again, so a sender that hangs up doesn't stop the write.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), storeTimeout)
	defer cancel()
	if err := h.Receive(ctx, event, body); err != nil {
		h.Log.Error("a delivery could not be stored", "forge", h.Forge.Name(), "error", err)
		h.Missed()
		return http.StatusServiceUnavailable, "the store takes no writes"
	}
	return http.StatusAccepted, "accepted"
}
