package bot

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"humangate/bot/internal/health"
	"humangate/bot/internal/live"
	"humangate/bot/internal/metrics"
	"humangate/bot/internal/notify"
	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/pins"
	"humangate/bot/internal/reconcile"
	"humangate/bot/internal/records"
	"humangate/bot/internal/signin"
	"humangate/bot/internal/store"
	"humangate/bot/internal/web"
	"humangate/bot/internal/web/api"
	"humangate/bot/internal/web/pages"
	"humangate/bot/internal/worker"
	"humangate/config"
)

// parts is what a bot is put together from. Serve gives it the real ones.
type parts struct {
	settings *config.Server
	store    store.Store
	git      live.Git
	tags     pins.Lookup
	forges   []connection
	limits   reconcile.Limits
	metrics  *metrics.Metrics
	log      *slog.Logger
}

// bot is the routes, and the work behind them.
type bot struct {
	routes   http.Handler
	services services
	notifier *notify.Notifier
	monitor  *health.Monitor
	workers  worker.Pool
}

// assemble wires a bot together. It starts nothing, and calls nobody.
func assemble(p parts) (*bot, error) {
	monitor := health.Watch(p.store, p.log)
	p.store = monitor
	e, keys, all := web.New(monitor.Ready, p.metrics, p.log), passkeys.New(p.store, p.settings.PublicURL), services{}
	notifier := newNotifier(p, all)
	ui := &pages.Pages{PublicURL: p.settings.PublicURL, Store: p.store, Sessions: signin.Sessions{Store: p.store},
		Keys: keys, Forges: map[string]pages.Forge{}, Log: p.log}
	for _, c := range p.forges {
		s := newService(p, c, notifier)
		s.mount(e, p, keys, monitor)
		if all[c.forge.Name()] = s; c.signIn.Enabled() {
			ui.Sessions.Providers = append(ui.Sessions.Providers, c.signIn)
			ui.Forges[c.forge.Name()] = pageForge{c.forge, s, p.store, p.settings.Policy()}
		}
	}
	api.API{Store: p.store, Log: p.log, ReadToken: p.settings.APIToken, Reporters: p.settings.Reporters(), Forges: all}.Mount(e)
	if len(ui.Forges) > 0 {
		notifier.Inbox = p.settings.PublicURL + "/"
		if err := ui.Mount(e); err != nil {
			return nil, fmt.Errorf("the pages at HUMANGATE_PUBLIC_URL: %w", err)
		}
	}
	p.metrics.WatchQueue(p.store, records.WorkQueue)
	work := func(ctx context.Context, job *store.Job) error { return all.work(ctx, p.store, p.metrics, job) }
	return &bot{e, all, notifier, monitor, worker.Pool{Store: p.store, Queue: records.WorkQueue, Size: p.settings.Workers, Log: p.log, Lane: repoLane, Work: work}}, nil
}

// run does the bot's work until ctx ends, and then finishes what it has begun.
func (b *bot) run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { b.notifier.Run(ctx) })
	running.Go(func() { b.monitor.Run(ctx, b.services.catchUp) })
	for _, s := range b.services {
		running.Go(func() { s.bases.Start(ctx) })
		running.Go(func() { s.sweeper.Discover(ctx) })
	}
	b.workers.Run(ctx)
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

// work hands a claimed job to the package that does it.
func (all services) work(ctx context.Context, kept store.Store, m *metrics.Metrics, claimed *store.Job) error {
	job, err := records.ParseJob(claimed.ID)
	if err != nil {
		return err
	}
	switch s := all[job.Repo.Forge]; {
	case s == nil:
		// It keeps, for a replica or a later start that has this forge.
		var tx store.Tx
		job.Schedule(&tx, time.Now().Add(time.Minute))
		return records.Finish(ctx, kept, claimed, &tx)
	case job.Task == records.TaskPull:
		err = s.reconciler.Run(ctx, claimed, job.Repo.Pull(job.Number))
	case job.Task == records.TaskRepo:
		err = s.dispatcher.Run(ctx, claimed, job.Repo)
	case job.Task == records.TaskBasis:
		err = s.checker.Run(ctx, claimed, job.Repo)
	case job.Task == records.TaskLandings:
		err = s.account(ctx, claimed, job.Repo)
	case job.Task == records.TaskBases:
		err = s.bases.Run(ctx, claimed)
	case job.Task == records.TaskSweep:
		err = s.sweeper.Run(ctx, claimed, job.Repo)
	default:
		err = fmt.Errorf("this release doesn't know the job %q", claimed.ID)
	}
	if err != nil {
		// Such as a damaged record. What a job can deal with, it counts itself.
		m.Failures.WithLabelValues(job.Repo.Forge).Inc()
	}
	return err
}
