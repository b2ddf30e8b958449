package bot

import (
	"context"
	"errors"
	"fmt"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/bot/internal/worker"
	"humangate/forge"
)

// sweepJob has every open pull request of a repository checked, and those that
// the store takes for open, in case a delivery was lost.
func (s *site) sweepJob(ctx context.Context, job *store.Job, id records.RepoID) error {
	known, err := id.Repo().Get(ctx, s.store)
	if err != nil {
		return err
	}
	state, err := id.Sweep().Load(ctx, s.store)
	if err != nil {
		return err
	}
	var tx store.Tx
	if known.Repo.ID == 0 {
		return s.finish(ctx, job, &tx)
	}
	now, sweep, wait := time.Now(), state.Value, s.settings.Sweep
	first := !sweep.Done
	if err := s.sweep(ctx, &tx, known.Repo, first, now); err == nil {
		sweep = records.Sweep{Done: true}
	} else {
		if sweep.FailingSince.IsZero() {
			sweep.FailingSince = now
		}
		if errors.Is(err, forge.ErrNotFound) && now.Sub(sweep.FailingSince) > vanished {
			s.log.Warn("a repository is gone, and is swept no more", "repository", known.Repo.FullName())
			s.known.Delete(id.ID)
			id.Forget(&tx)
			return s.finish(ctx, job, &tx)
		}
		s.metrics.Failures.WithLabelValues(id.Forge).Inc()
		s.log.Warn("a sweep failed; trying again", "repository", known.Repo.FullName(), "error", err)
		wait = worker.Backoff(now.Sub(sweep.FailingSince), min(wait, 2*time.Second), wait)
	}
	state.Update(&tx, sweep)
	records.Job{Repo: id, Task: records.TaskSweep}.Schedule(&tx, now.Add(wait))
	if err = s.finish(ctx, job, &tx); err == nil && first && sweep.Done {
		s.log.Info("a repository has had its first sweep", "repository", known.Repo.FullName())
	}
	return err
}

func (s *site) sweep(ctx context.Context, tx *store.Tx, known forge.Repo, first bool, now time.Time) error {
	repo, err := s.forge.Repo(ctx, known)
	if err != nil {
		return fmt.Errorf("reading the repository: %w", err)
	}
	// The quota is known only from replies, so it is read after one.
	if remaining, limit := s.quota(repo); !first && remaining < limit/10 {
		s.log.Warn("a sweep is left out, to keep the last of the forge's quota for events", "repository", repo.FullName())
		return nil
	}
	numbers, err := s.forge.OpenPulls(ctx, repo)
	if err != nil {
		return fmt.Errorf("listing the pull requests: %w", err)
	}
	id := s.repoID(repo)
	stored, err := id.Open().Range(ctx, s.store, store.Span{})
	if err != nil {
		return err
	}
	for _, item := range stored {
		numbers = append(numbers, item.Value.Number)
	}
	if repo != known {
		records.Repo{Forge: id.Forge, Repo: repo}.Save(tx)
	}
	for _, number := range numbers {
		id.Pull(number).PostSweep(tx, now)
	}
	if _, queues := s.forge.(forge.Queuer); queues {
		id.PostNews(tx, records.News{Groups: true}, now)
	}
	return nil
}

// enrol starts sweeping a repository that the store doesn't know.
func (s *site) enrol(ctx context.Context, tx *store.Tx, repo forge.Repo) error {
	id := s.repoID(repo)
	known, err := id.Repo().Load(ctx, s.store)
	if err != nil {
		return err
	}
	if s.known.Store(repo.ID, repo); !known.Found() {
		records.Repo{Forge: id.Forge, Repo: repo}.Save(tx)
		records.Job{Repo: id, Task: records.TaskSweep}.Schedule(tx, time.Now())
	}
	return nil
}

// discover keeps every repository in the sweep that has sent a delivery or has
// the App installed, even if the store is emptied. It starts by sweeping them
// all, since deliveries are lost while the bot is down.
func (s *site) discover(ctx context.Context) {
	for started, failingSince := false, time.Now(); ctx.Err() == nil; {
		wait := s.settings.Sweep
		if err := s.enrolAll(ctx, !started); err == nil {
			started, failingSince = true, time.Now()
		} else if ctx.Err() == nil {
			s.log.Warn("the forge's repositories can't be listed; trying again", "forge", s.forge.Name(), "error", err)
			wait = worker.Backoff(time.Since(failingSince), min(wait, time.Second), wait)
		}
		select {
		case <-time.After(wait):
		case <-s.installs:
		case <-ctx.Done():
		}
	}
}

// rediscover makes discover look now.
func (s *site) rediscover() {
	select {
	case s.installs <- struct{}{}:
	default:
	}
}

func (s *site) enrolAll(ctx context.Context, sweepNow bool) error {
	if _, err := s.self(ctx); err != nil {
		return err
	}
	stored, err := records.Repos.Range(ctx, s.store, store.Span{})
	if err != nil {
		return err
	}
	var tx store.Tx
	for _, item := range stored {
		if repo := item.Value; repo.Forge == s.forge.Name() {
			s.known.Store(repo.Repo.ID, repo.Repo)
			if sweepNow {
				records.Job{Repo: repo.ID(), Task: records.TaskSweep}.Schedule(&tx, time.Now())
			}
		}
	}
	repos, listErr := s.forge.Installed(ctx)
	for _, known := range s.known.Range {
		// With a record of sweeps, it is either enrolled or was forgotten on purpose, maybe by another replica.
		repo := known.(forge.Repo)
		if sweep, err := s.repoID(repo).Sweep().Load(ctx, s.store); err != nil {
			return err
		} else if !sweep.Found() {
			repos = append(repos, repo)
		}
	}
	for _, repo := range repos {
		if err := s.enrol(ctx, &tx, repo); err != nil {
			return err
		}
	}
	return errors.Join(listErr, s.store.Commit(ctx, &tx))
}
