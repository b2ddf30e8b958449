// Package bot is the server: it takes in webhooks, and keeps each pull
// request's status and card in step with the rules.
//
// A webhook is only a reason to look. receive stores it, and reconcile brings
// one pull request up to date with the forge's API and git. The sweep has every
// open pull request looked at, in case a webhook was lost.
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

	"humangate/bot/internal/metrics"
	"humangate/bot/internal/notify"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/bot/internal/web"
	"humangate/bot/internal/worker"
	"humangate/config"
	"humangate/forge/git"
)

// bot is what all forges share.
type bot struct {
	settings *config.Server
	store    store.Store
	mirrors  *git.Mirrors
	metrics  *metrics.Metrics
	notifier *notify.Notifier
	log      *slog.Logger
	sites    map[string]*site // by name
}

// Serve runs the bot until ctx ends, and then finishes what it has begun. The
// settings must have been loaded.
func Serve(ctx context.Context, settings *config.Server, log *slog.Logger) (err error) {
	b := &bot{settings: settings, metrics: metrics.New(), log: log}
	if err := b.connect(); err != nil {
		return err
	}
	if err := os.MkdirAll(settings.DataDir, 0o700); err != nil {
		return fmt.Errorf("HUMANGATE_DATA_DIR can't be made: %w", err)
	}
	if b.store, err = openStore(ctx, settings, log); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.store.Close()) }()
	if b.mirrors, err = git.OpenMirrors(filepath.Join(settings.DataDir, "mirrors")); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.mirrors.Close()) }()
	return b.run(ctx)
}

func openStore(ctx context.Context, settings *config.Server, log *slog.Logger) (store.Store, error) {
	if !settings.RedisURL.IsSet() {
		return store.OpenFile(filepath.Join(settings.DataDir, "humangate.db"))
	}
	s, err := store.OpenRedis(settings.RedisURL.Reveal())
	if err != nil {
		return nil, fmt.Errorf("HUMANGATE_REDIS_URL: %w", err)
	}
	for _, warning := range s.Warnings(ctx) {
		log.Warn(warning)
	}
	return s, nil
}

func (b *bot) run(ctx context.Context) error {
	routes, err := b.routes()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", b.settings.Listen)
	if err != nil {
		return fmt.Errorf("HUMANGATE_LISTEN can't be used: %w", err)
	}
	b.log.Info("listening", "address", listener.Addr().String())
	b.metrics.WatchQueue(b.store, records.WorkQueue)
	b.notifier = b.newNotifier()

	group, ctx := errgroup.WithContext(ctx)
	background := func(run func(context.Context)) { group.Go(func() error { run(ctx); return nil }) }
	group.Go(func() error { return web.Serve(ctx, listener, routes, b.log) })
	background(worker.Pool{Store: b.store, Queue: records.WorkQueue, Size: b.settings.Workers, Log: b.log, Lane: repoLane, Work: b.work}.Run)
	background(b.notifier.Run)
	background(b.keepMirrors)
	for _, s := range b.sites {
		background(s.discover)
	}
	err = group.Wait()
	b.log.Info("stopped")
	return err
}

// repoLane keeps one huge or failing repository from taking every worker.
func repoLane(id string) string {
	job, err := records.ParseJob(id)
	if err != nil {
		return id
	}
	return job.Repo.String() + "/"
}

func (b *bot) work(ctx context.Context, claimed *store.Job) error {
	job, err := records.ParseJob(claimed.ID)
	if err != nil {
		return err
	}
	s := b.sites[job.Repo.Forge]
	if s == nil {
		// It keeps, for a replica or a later start that has this forge.
		var tx store.Tx
		job.Schedule(&tx, time.Now().Add(time.Minute))
		return b.finish(ctx, claimed, &tx)
	}
	switch job.Task {
	case records.TaskPull:
		err = s.pullJob(ctx, claimed, job.Repo.Pull(job.Number))
	case records.TaskNews:
		err = s.newsJob(ctx, claimed, job.Repo)
	case records.TaskSweep:
		err = s.sweepJob(ctx, claimed, job.Repo)
	default:
		err = fmt.Errorf("this release doesn't know the job %q", claimed.ID)
	}
	if err != nil {
		// Such as a damaged record. What a job can deal with, it counts itself.
		b.metrics.Failures.WithLabelValues(job.Repo.Forge).Inc()
	}
	return err
}

// finish commits tx and ends the job with it.
func (b *bot) finish(ctx context.Context, job *store.Job, tx *store.Tx) error {
	tx.Finish(job)
	return b.store.Commit(ctx, tx)
}

func (b *bot) keepMirrors(ctx context.Context) {
	for sleep(ctx, time.Minute) {
		if err := b.mirrors.Maintain(ctx); err != nil && ctx.Err() == nil {
			b.log.Warn("the mirrors could not be tidied; trying again in a minute", "error", err)
		}
	}
}

// sleep waits, and reports whether ctx is still alive.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
