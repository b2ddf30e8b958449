package bot

import (
	"context"
	"errors"
	"strings"

	"humangate/bot/internal/basepolicy"
	"humangate/bot/internal/basis"
	"humangate/bot/internal/fanout"
	"humangate/bot/internal/live"
	"humangate/bot/internal/mergequeue"
	"humangate/bot/internal/notify"
	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/people"
	"humangate/bot/internal/pins"
	"humangate/bot/internal/reconcile"
	"humangate/bot/internal/records"
	"humangate/bot/internal/status"
	"humangate/bot/internal/store"
	"humangate/bot/internal/sweep"
	"humangate/bot/internal/web/operator"
	"humangate/forge"
)

// service is the bot's packages, wired up for one forge.
type service struct {
	connection connection
	links      reconcile.Links
	source     *live.Source
	bases      *basepolicy.Bases
	people     *people.Directory
	pins       *pins.Checker
	sweeper    *sweep.Sweeper
	dispatcher fanout.Dispatcher
	checker    *basis.Checker
	reconciler *reconcile.Reconciler
	account    func(context.Context, *store.Job, records.RepoID) error
}

func newService(p parts, c connection, notifier *notify.Notifier) *service {
	s := &service{connection: c, links: reconcile.Links{Pull: c.forge.PullURL}, source: &live.Source{Forge: c.forge, Git: p.git, Metrics: p.metrics}}
	if c.signIn.Enabled() {
		s.links.Pages = p.settings.PublicURL + "/gates/"
	}
	p.metrics.Expect(c.forge.Name())
	statuses := status.Publisher{Forge: c.forge, Store: p.store, Log: p.log}
	queuer, _ := c.forge.(forge.Queuer)
	s.bases = basepolicy.New(p.settings.BasePolicyRepo, s.source, p.store, p.settings.Sweep, p.log)
	s.people = people.New(c.forge, s.source, p.store, p.settings.Sweep)
	s.pins = pins.New(c.forge, c.sites, p.tags, p.store, p.log)
	s.sweeper = sweep.New(c.forge, s.source, p.store, p.settings.Sweep, p.metrics, p.log)
	s.dispatcher = fanout.Dispatcher{Traits: c.traits, Bases: s.bases, Source: s.source, Statuses: statuses, Store: p.store, Metrics: p.metrics, Log: p.log,
		Queues: mergequeue.Tracker{Forge: queuer, Bases: s.bases, Source: s.source, Statuses: statuses, Store: p.store, ServerPolicy: p.settings.Policy()}}
	settings := basis.SettingsOf(p.settings)
	s.checker = &basis.Checker{Source: s.source, Bases: s.bases, Pins: s.pins, Store: p.store, ServerPolicy: p.settings.Policy(), Settings: settings, Log: p.log}
	s.reconciler = reconcile.New(reconcile.Options{Forge: c.forge, Bases: s.bases, Traits: c.traits, Source: s.source, People: s.people, Statuses: statuses,
		Pins: s.pins, Store: p.store, Links: s.links, Metrics: p.metrics, Log: p.log, Notify: notifier.Schedule,
		ServerPolicy: p.settings.Policy(), Settings: settings, Sweep: p.settings.Sweep, Classifier: p.settings.ClassifierURL, Limits: p.limits})
	if lister, lists := c.forge.(forge.Lister); lists {
		s.sweeper.Screen = &sweep.Screen{Forge: lister, People: s.people, Shown: s.reconciler.Shown}
	}
	s.account = newAccountant(p, s, notifier)
	return s
}

// setupRoutes returns what answers setup and doctor.
func (s *service) setupRoutes(p parts, keys *passkeys.Keys) operator.Setup {
	return operator.Setup{Forge: s.connection.forge, Bases: s.bases, Source: s.source, People: s.people, Sweeper: s.sweeper, Store: p.store, Settings: p.settings, Keys: keys, SignIn: s.connection.signIn.Enabled()}
}

// services has each forge's service, by the forge's name. A record may be of a
// forge that only another replica serves. It is the API's Forges.
type services map[string]*service

func (all services) Links(at records.Place, gateID string) (pull, page string) {
	s := all[at.Forge]
	if s == nil {
		return "", ""
	}
	owner, name, _ := strings.Cut(at.Repository, "/")
	return s.links.Pull(forge.Repo{ID: at.ID, Owner: owner, Name: name}, at.Number), s.links.Page(gateID)
}

// catchUp has every forge swept for the deliveries that were missed.
func (all services) catchUp(ctx context.Context) (err error) {
	for _, s := range all {
		err = errors.Join(err, s.bases.CatchUp(ctx), s.sweeper.CatchUp(ctx))
	}
	return err
}

func (all services) Missing(ctx context.Context, repo records.Repo, number int) bool {
	return all[repo.Forge] != nil && all[repo.Forge].source.Missing(ctx, repo.Repo, number)
}
