// Package sweep makes up for lost deliveries. On a timer, it has the open pull
// requests of every known repository inspected, and what has landed accounted for.
// Where the forge has lists, a [Screen] spares those that are as the bot left them.
// It only queues that work: it judges nothing, and writes nothing to the forge.
package sweep

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"humangate/bot/internal/live"
	"humangate/bot/internal/metrics"
	"humangate/bot/internal/records"
	"humangate/bot/internal/retry"
	"humangate/bot/internal/store"
	"humangate/bot/internal/tamper"
	"humangate/forge"
)

// Forge is what this package asks of a forge.
type Forge interface {
	Installed(ctx context.Context) ([]forge.Repo, error)
	Repo(ctx context.Context, repo forge.Repo) (forge.Repo, error)
	OpenPulls(ctx context.Context, repo forge.Repo) ([]int, error)
}

// Sweeper sweeps one forge's repositories. It is safe for concurrent use.
type Sweeper struct {
	Screen *Screen // nil if the forge has no lists; set it before the first sweep

	forge   Forge
	source  *live.Source
	store   store.Store
	every   time.Duration
	metrics *metrics.Metrics
	log     *slog.Logger

	known    sync.Map      // forge.Repo by id: what to sweep again if the store is emptied
	installs chan struct{} // signalled when the App's repositories change
}

// New returns a sweeper that sweeps each repository every so often.
func New(f Forge, source *live.Source, s store.Store, every time.Duration, m *metrics.Metrics, log *slog.Logger) *Sweeper {
	return &Sweeper{forge: f, source: source, store: s, every: every, metrics: m, log: log, installs: make(chan struct{}, 1)}
}

// Run does a repository's sweep job, and schedules the next.
func (s *Sweeper) Run(ctx context.Context, job *store.Job, id records.RepoID) error {
	known, repoErr := id.Repo().Get(ctx, s.store)
	stored, sweepErr := id.Sweep().Load(ctx, s.store)
	if err := errors.Join(repoErr, sweepErr); err != nil {
		return err
	}
	var tx store.Tx
	if known.Repo.ID == 0 { // the repository has been forgotten
		if err := s.queueUnsuspended(ctx, &tx, id); err != nil {
			return err
		}
		return records.Finish(ctx, s.store, job, &tx)
	}
	now, state, wait, first := time.Now(), stored.Value, s.every, !stored.Value.Done
	log := s.log.With("repository", known.Repo.FullName())
	screened, err := s.sweep(ctx, &tx, known, first || state.Owed, now)
	if err == nil {
		state = records.Sweep{Done: true}
	} else {
		if state.FailingSince.IsZero() {
			state.FailingSince = now
		}
		if errors.Is(err, forge.ErrNotFound) && now.Sub(state.FailingSince) > retry.GiveUpAfter {
			log.Warn("a repository is gone, and is swept no more")
			s.Forget(&tx, known.Repo)
			return records.Finish(ctx, s.store, job, &tx)
		}
		if state.OutOfReach = state.OutOfReach || outOfReach(err, now.Sub(state.FailingSince)); state.OutOfReach {
			err = errors.Join(err, s.queueUnsuspended(ctx, &tx, id))
		}
		s.metrics.Failures.WithLabelValues(id.Forge).Inc()
		log.Warn("a sweep failed; trying again", "error", err)
		wait = retry.Backoff(now.Sub(state.FailingSince), min(wait, 2*time.Second), wait)
	}
	stored.Update(&tx, state)
	records.Job{Repo: id, Task: records.TaskSweep}.Schedule(&tx, now.Add(wait))
	if err = records.Finish(ctx, s.store, job, &tx); err == nil && screened != nil {
		s.Screen.marks.Store(id.ID, screened.after) // only now are the inspections queued that they count on
	}
	if err == nil && first && state.Done {
		log.Info("a repository has had its first sweep")
	}
	return err
}

// sweep queues what may need a look, and returns the screening that chose it, if one did. A sweep
// that is needed has every pull request inspected, however little of the quota is left.
func (s *Sweeper) sweep(ctx context.Context, tx *store.Tx, known records.Repo, needed bool, now time.Time) (*screening, error) {
	repo, id := known.Repo, known.ID()
	// The lists tell of the repository too. But the quota is known only from REST's replies.
	screens := s.Screen != nil && !needed && !repo.Archived
	if screens && !s.scarce(repo) {
		if screened := s.screen(ctx, tx, known, now); screened != nil {
			return screened, nil
		}
		screens = false
	}
	repo, err := s.forge.Repo(ctx, repo)
	if err != nil {
		return nil, err
	}
	if repo != known.Repo {
		records.Repo{Forge: id.Forge, Repo: repo}.Save(tx)
	}
	switch {
	case repo.Archived:
		records.Job{Repo: id, Task: records.TaskLandings}.Schedule(tx, now)
		return nil, s.queueUnsuspended(ctx, tx, id)
	case !needed && s.scarce(repo):
		s.log.Warn("a sweep is left out, to keep the last of the forge's quota for events", "repository", repo.FullName())
		return nil, nil
	case screens:
		if screened := s.screen(ctx, tx, known, now); screened != nil {
			return screened, nil
		}
	}
	return nil, s.queueAll(ctx, tx, repo, now)
}

func (s *Sweeper) scarce(repo forge.Repo) bool {
	remaining, limit := s.source.Quota(repo)
	return remaining < limit/10
}

// screen queues the pull requests that differ. If the lists can't tell, it queues nothing and returns nil.
func (s *Sweeper) screen(ctx context.Context, tx *store.Tx, known records.Repo, now time.Time) *screening {
	id, log := known.ID(), s.log.With("repository", known.Repo.FullName())
	bot, err := s.source.BotID(ctx)
	pass := &screening{Screen: s.Screen, store: s.store, log: log, id: id, repo: known.Repo, bot: bot, now: now, patience: tamper.Patience(s.every)}
	if err == nil {
		err = pass.run(ctx)
	}
	if err != nil {
		if !errors.Is(err, errRepoChanged) && ctx.Err() == nil {
			log.Warn("the forge's lists can't be read, so a sweep inspects every pull request", "error", err)
		}
		return nil
	}
	records.Job{Repo: id, Task: records.TaskLandings}.Schedule(tx, now)
	if pass.listed > 0 { // a push to a target, or to the policy, may be lost
		records.Job{Repo: id, Task: records.TaskBasis}.Schedule(tx, now)
	}
	queue(tx, id, pass.differ, pass.queued, now)
	return pass
}

// queueAll queues the pull requests that are open, and those that the store takes for open.
func (s *Sweeper) queueAll(ctx context.Context, tx *store.Tx, repo forge.Repo, now time.Time) error {
	id := s.source.RepoID(repo)
	records.Job{Repo: id, Task: records.TaskLandings}.Schedule(tx, now)
	numbers, err := s.forge.OpenPulls(ctx, repo)
	if err != nil {
		return err
	}
	stored, err := id.Open().Range(ctx, s.store, store.Span{})
	if err != nil {
		return err
	}
	for _, item := range stored {
		numbers = append(numbers, item.Value.Number)
	}
	_, hasQueues := s.forge.(forge.Queuer)
	queue(tx, id, numbers, hasQueues, now)
	return nil
}

// queue has pull requests inspected, and with groups the merge queues compared.
func queue(tx *store.Tx, id records.RepoID, numbers []int, groups bool, now time.Time) {
	for _, number := range numbers {
		id.Pull(number).InspectNow(tx, now)
	}
	if groups {
		id.PostRepoNote(tx, records.RepoNote{Groups: true}, now)
	}
}
