// Package web is the bot's HTTP server: the hooks and the probes. The API and
// the pages are in the packages below it, and add their own routes.
package web

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"humangate/bot/internal/metrics"
)

// New returns a router with the probes and the metrics. ready reports whether the store takes writes.
func New(ready func() bool, m *metrics.Metrics, log *slog.Logger) *echo.Echo {
	e := echo.New()
	e.Use(middleware.RecoverWithConfig(middleware.RecoverConfig{
		LogErrorFunc: func(c echo.Context, err error, stack []byte) error {
			log.Error("a request panicked", "route", c.Path(), "stack", string(stack))
			return err
		},
	}))
	e.HTTPErrorHandler = func(err error, c echo.Context) {
		if _, meant := errors.AsType[*echo.HTTPError](err); !meant {
			log.Error("a request failed", "route", c.Path(), "error", err)
		}
		e.DefaultHTTPErrorHandler(err, c)
	}
	e.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.GET("/readyz", func(c echo.Context) error {
		if !ready() {
			return c.String(http.StatusServiceUnavailable, "the store takes no writes\n")
		}
		return c.String(http.StatusOK, "ok\n")
	})
	e.GET("/metrics", echo.WrapHandler(m.Handler()))
	return e
}

// Serve answers requests until ctx ends, and then finishes those it has begun.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	return serve(ctx, &budget{Listener: listener, limit: requestMemory}, handler, log)
}

func serve(ctx context.Context, listener *budget, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		ConnContext:       untilEvicted,
		ConnState:         followState,
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 8*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close() // whoever is cut off has had no acknowledgement
	}
	return nil
}
