// Package reconcile brings one pull request up to date with what the forge and git
// say now. One pass is called a look, and [Reconciler.reconcile] is all of it.
//
// The forge is told nothing of a verdict before it is stored. A look that fails
// before then changes no verdict and uses up no command. Any that fails is tried
// again, and a failure that lasts shows as an error status.
//
// It needs a claimed job, but no server and no pool of workers.
package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"humangate/bot/internal/basepolicy"
	"humangate/bot/internal/basis"
	"humangate/bot/internal/live"
	"humangate/bot/internal/metrics"
	"humangate/bot/internal/people"
	"humangate/bot/internal/pins"
	"humangate/bot/internal/records"
	"humangate/bot/internal/retry"
	"humangate/bot/internal/status"
	"humangate/bot/internal/store"
	"humangate/config"
	"humangate/forge"
	"humangate/gate"
	"humangate/internal/public"
)

// lookTimeout ends a look before its job's time is up, so that the job can still show why.
const lookTimeout = 14 * time.Minute

// Forge is what the steps ask of a forge themselves.
type Forge interface {
	forge.Comments
	Status(ctx context.Context, repo forge.Repo, commit, name string) (forge.Status, error)
	CompareURL(repo forge.Repo, base, head string) string
}

// Options is what a Reconciler works with. Each step gets only its share.
type Options struct {
	Forge    Forge // if it is a [forge.MergeTrier], /merge works
	Traits   forge.Traits
	Source   *live.Source
	People   *people.Directory
	Pins     *pins.Checker
	Bases    *basepolicy.Bases
	Statuses status.Publisher
	Store    store.Store
	Links    Links
	Metrics  *metrics.Metrics
	Log      *slog.Logger
	// Notify adds to tx, which turns the record was into now, the messages that this calls for.
	Notify func(tx *store.Tx, id records.PullID, was, now gate.Record)

	ServerPolicy gate.Policy
	Settings     basis.Settings
	Sweep        time.Duration // between two sweeps
	Classifier   config.Secret // its URL, if there is one
	Limits       Limits
}

// Limits is what a look must allow for where there is no server. The zero value is none.
type Limits struct {
	// Vet returns why a pull request can't be judged under a policy.
	Vet         func(gate.Policy) error
	CardReserve int // as in [gate.View]
}

// Reconciler looks at one forge's pull requests. It is safe for concurrent use.
type Reconciler struct {
	loader    loader
	gatherer  gatherer
	saver     saver
	publisher publisher
	retrier   retrier
}

// New returns a Reconciler.
func New(o Options) *Reconciler {
	merger, _ := o.Forge.(forge.MergeTrier)
	g := gatherer{source: o.Source, people: o.People, pins: o.Pins, store: o.Store, links: o.Links, log: o.Log,
		canMerge: merger != nil, noMaintain: o.Traits.NoMaintainRole, classifier: o.Classifier, settings: o.Settings, vet: o.Limits.Vet,
		inspector: inspector{forge: o.Forge, people: o.People, store: o.Store, links: o.Links, sweep: o.Sweep}}
	p := publisher{forge: o.Forge, merger: merger, source: o.Source, people: o.People, statuses: o.Statuses, store: o.Store,
		links: o.Links, cardReserve: o.Limits.CardReserve, metrics: o.Metrics, log: o.Log}
	return &Reconciler{
		loader:    loader{store: o.Store, serverPolicy: o.ServerPolicy, bases: o.Bases},
		gatherer:  g,
		saver:     saver{store: o.Store, statuses: o.Statuses, links: o.Links, notify: o.Notify, metrics: o.Metrics, log: o.Log},
		publisher: p,
		retrier:   retrier{gatherer: g, publisher: p, store: o.Store, sweep: o.Sweep, metrics: o.Metrics, log: o.Log},
	}
}

// reconcile is the whole path of an event. The job's lock makes it the only look at this pull request.
func (r *Reconciler) reconcile(ctx context.Context, job *store.Job, id records.PullID) error {
	snap, err := r.loader.load(ctx, job, id)
	if err != nil {
		return loadError{cause{err}}
	}
	err = r.settle(ctx, snap, r.publisher.publish)
	if failed, ok := errors.AsType[gatherError](err); ok && deleted(ctx, r.gatherer.source, failed) {
		return r.settle(ctx, snap.ofDeleted(), r.publisher.withdraw)
	}
	return err
}

// settle takes a snapshot through the steps after load.
func (r *Reconciler) settle(ctx context.Context, snap *snapshot, publish func(context.Context, *decision) error) error {
	snap, facts, err := r.gather(ctx, snap)
	defer facts.release()
	if err != nil {
		return gatherError{undecided{cause{err}, snap, facts}}
	}
	outcome, err := decide(snap, facts)
	if err != nil {
		return decideError{undecided{cause{err}, snap, facts}}
	}
	stored, err := r.saver.save(ctx, snap, facts, outcome)
	if err != nil {
		return saveError{undecided{cause{err}, snap, facts}}
	}
	if err := publish(ctx, stored); err != nil {
		return publishError{cause{err}, stored}
	}
	return nil
}

// decide applies the rules, to the inputs in the order of their arrival.
func decide(snap *snapshot, f *facts) (_ gate.Outcome, err error) {
	defer retry.CatchPanic(&err)
	inputs := slices.SortedStableFunc(slices.Values(f.findings.Inputs), func(a, b gate.Input) int { return a.At.Compare(b.At) })
	return gate.Decide(snap.decision.Value, f.Facts, inputs, snap.now), nil
}

// Run does a pull request's job, and ends it with the next look scheduled, if one
// is needed. After an error the job has not been ended, and must be done again.
func (r *Reconciler) Run(ctx context.Context, job *store.Job, id records.PullID) error {
	look, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	failure := r.reconcile(look, job, id)
	why := failure
	if failure != nil && errors.Is(look.Err(), context.DeadlineExceeded) {
		why = fmt.Errorf("%w: %w", public.Cause(fmt.Sprintf("it took over %.0f minutes", lookTimeout.Minutes())), failure)
	}
	switch e := failure.(type) { //nolint:errorlint // reconcile returns these bare
	case gatherError:
		return r.afterUndecided(ctx, why, e.undecided)
	case decideError:
		return r.afterUndecided(ctx, why, e.undecided)
	case saveError:
		return r.afterUndecided(ctx, why, e.undecided)
	case publishError:
		if cause := suspension(e.stored.snap, e.stored.facts); cause != "" && !cutOff(ctx, why) {
			return r.retrier.suspend(ctx, cause, e.stored.snap, e.stored.facts)
		}
		return r.retrier.afterStored(ctx, why, e.stored)
	case loadError:
		if errors.Is(e, errForgotten) {
			return r.retrier.suspendForgotten(ctx, job, id)
		}
	}
	return failure
}

func (r *Reconciler) afterUndecided(ctx context.Context, why error, e undecided) error {
	if cause := suspension(e.snap, e.facts); cause != "" && !cutOff(ctx, why) {
		return r.retrier.suspend(ctx, cause, e.snap, e.facts)
	}
	return r.retrier.afterUndecided(ctx, why, e.snap, e.facts)
}

// Links makes the addresses that statuses, cards and messages lead to.
type Links struct {
	Pull  func(repo forge.Repo, number int) string
	Pages string // the address of a gate's page, less its id; empty if people can't sign in
}

// Page returns the address of a gate's page, or "" if there is none.
func (l Links) Page(gateID string) string {
	if l.Pages == "" || gateID == "" {
		return ""
	}
	return l.Pages + gateID
}

// Decide returns where a person decides a gate: on its page, or else on the pull request.
func (l Links) Decide(repo forge.Repo, number int, gateID string) string {
	return cmp.Or(l.Page(gateID), l.Pull(repo, number))
}
