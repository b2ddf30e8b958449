// Package bot is the server: it takes in webhooks, and keeps each pull
// request's status and card in step with the rules.
//
// This package only wires together those below it. A webhook is a reason to
// look: intake stores it, and reconcile brings one pull request up to date with
// the forge's API and git. docs/architecture.md has the map.
package bot

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"humangate/bot/internal/backup"
	"humangate/bot/internal/live"
	"humangate/bot/internal/metrics"
	"humangate/bot/internal/records"
	"humangate/bot/internal/retry"
	"humangate/bot/internal/store"
	"humangate/bot/internal/upkeep"
	"humangate/bot/internal/web"
	"humangate/config"
	"humangate/forge/git"
)

// Serve runs the bot until ctx ends, and then finishes what it has begun. It
// returns within 10 s of that, even if some work is still running. The settings
// must have been loaded.
func Serve(ctx context.Context, settings *config.Server, log *slog.Logger) error {
	return untilStopped(ctx, log, func() error { return serve(ctx, settings, log) })
}

func serve(ctx context.Context, settings *config.Server, log *slog.Logger) (err error) {
	p := parts{settings: settings, metrics: metrics.New(), log: log}
	if p.forges, err = connect(settings, p.metrics); err != nil {
		return err
	}
	if err := os.MkdirAll(settings.DataDir, 0o700); err != nil {
		return fmt.Errorf("HUMANGATE_DATA_DIR can't be made: %w", err)
	}
	if p.store, err = openStore(ctx, settings.DataDir, settings.RedisURL, log); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.store.Close()) }()
	if _, err := records.Migrated(ctx, p.store); errors.Is(err, records.ErrLaterFormat) { // a Redis that is down is no reason to stop
		return fmt.Errorf("the store's %w", err)
	}
	if backup.Unfinished(ctx, p.store) {
		return backup.ErrUnfinished
	}
	if settings.RedisURL.IsSet() {
		p.store = backup.Shared{Store: p.store}
	}
	mirrors, err := git.OpenMirrors(filepath.Join(settings.DataDir, "mirrors"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, mirrors.Close()) }()
	p.git, p.tags = live.OnDisk(mirrors), mirrors.Tag
	b, err := assemble(p)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", settings.Listen)
	if err != nil {
		return fmt.Errorf("HUMANGATE_LISTEN can't be used: %w", err)
	}
	log.Info("listening", "address", listener.Addr().String())

	group, ctx := errgroup.WithContext(ctx)
	if shared, ok := p.store.(backup.Shared); ok {
		group.Go(func() error { return shared.Occupy(ctx) })
	}
	group.Go(func() error { return web.Serve(ctx, listener, b.routes, log) })
	group.Go(func() error { b.run(ctx); return nil })
	keeper := upkeep.Keeper{Store: p.store, Retention: settings.KeepFilesFor(), Log: log}
	group.Go(func() error { keeper.Run(ctx); return nil })
	group.Go(func() error { keepMirrors(ctx, mirrors, log); return nil })
	err = group.Wait()
	log.Info("stopped")
	return err
}

func openStore(ctx context.Context, dataDir string, redisURL config.Secret, log *slog.Logger) (store.Store, error) {
	if !redisURL.IsSet() {
		return store.OpenFile(filepath.Join(dataDir, "humangate.db"))
	}
	s, err := store.OpenRedis(redisURL.Reveal())
	if err != nil {
		return nil, fmt.Errorf("HUMANGATE_REDIS_URL: %w", err)
	}
	for _, warning := range s.Warnings(ctx) {
		log.Warn(warning)
	}
	return s, nil
}

func keepMirrors(ctx context.Context, mirrors *git.Mirrors, log *slog.Logger) {
	for retry.Sleep(ctx, time.Minute) {
		if err := mirrors.Maintain(ctx); err != nil && ctx.Err() == nil {
			log.Warn("the mirrors could not be tidied; trying again in a minute", "error", err)
		}
	}
}
