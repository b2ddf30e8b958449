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
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"humangate/bot/internal/live"
	"humangate/bot/internal/metrics"
	"humangate/bot/internal/notify"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/bot/internal/web"
	"humangate/bot/internal/worker"
	"humangate/config"
	"humangate/forge/git"
)

// parts is what a bot is put together from. Serve gives it the real ones.
type parts struct {
	settings *config.Server
	store    store.Store
	git      live.Git
	forges   []connection
	metrics  *metrics.Metrics
	log      *slog.Logger
}

// bot is what all forges share.
type bot struct {
	parts
	routes   http.Handler
	notifier *notify.Notifier
	sites    map[string]*site // by name
}

// Serve runs the bot until ctx ends, and then finishes what it has begun. The
// settings must have been loaded.
func Serve(ctx context.Context, settings *config.Server, log *slog.Logger) (err error) {
	p := parts{settings: settings, metrics: metrics.New(), log: log}
	if p.forges, err = connect(settings, p.metrics); err != nil {
		return err
	}
	if err := os.MkdirAll(settings.DataDir, 0o700); err != nil {
		return fmt.Errorf("HUMANGATE_DATA_DIR can't be made: %w", err)
	}
	if p.store, err = openStore(ctx, settings, log); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.store.Close()) }()
	mirrors, err := git.OpenMirrors(filepath.Join(settings.DataDir, "mirrors"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, mirrors.Close()) }()
	p.git = live.OnDisk(mirrors)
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
	group.Go(func() error { return web.Serve(ctx, listener, b.routes, log) })
	group.Go(func() error { b.run(ctx); return nil })
	group.Go(func() error { keepMirrors(ctx, mirrors, log); return nil })
	err = group.Wait()
	log.Info("stopped")
	return err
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

// assemble wires a bot together. It starts nothing, and calls nobody.
func assemble(p parts) (b *bot, err error) {
	b = &bot{parts: p, sites: map[string]*site{}}
	for _, c := range p.forges {
		s := &site{bot: b, connection: c, installs: make(chan struct{}, 1), rosters: newRosters(p.settings.Sweep)}
		if c.signIn {
			s.pages = p.settings.PublicURL + "/gates/"
		}
		b.sites[c.forge.Name()] = s
		p.metrics.Expect(c.forge.Name())
	}
	p.metrics.WatchQueue(p.store, records.WorkQueue)
	b.notifier = b.newNotifier()
	b.routes, err = b.mount()
	return b, err
}

// run does the bot's work until ctx ends, and then finishes what it has begun.
func (b *bot) run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { b.notifier.Run(ctx) })
	for _, s := range b.sites {
		running.Go(func() { s.discover(ctx) })
	}
	worker.Pool{Store: b.store, Queue: records.WorkQueue, Size: b.settings.Workers, Log: b.log, Lane: repoLane, Work: b.work}.Run(ctx)
	running.Wait()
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

func keepMirrors(ctx context.Context, mirrors *git.Mirrors, log *slog.Logger) {
	for sleep(ctx, time.Minute) {
		if err := mirrors.Maintain(ctx); err != nil && ctx.Err() == nil {
			log.Warn("the mirrors could not be tidied; trying again in a minute", "error", err)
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
