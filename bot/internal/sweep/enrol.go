package sweep

import (
	"context"
	"errors"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/retry"
	"humangate/bot/internal/store"
	"humangate/forge"
)

// Enrol starts sweeping a repository, with tx, if the store doesn't know it.
func (s *Sweeper) Enrol(ctx context.Context, tx *store.Tx, repo forge.Repo) error {
	id := s.source.RepoID(repo)
	stored, err := id.Repo().Load(ctx, s.store)
	if err != nil {
		return err
	}
	if s.known.Store(repo.ID, repo); !stored.Found() {
		records.Repo{Forge: id.Forge, Repo: repo}.Save(tx)
		records.Job{Repo: id, Task: records.TaskSweep}.Schedule(tx, time.Now())
		records.Job{Repo: id, Task: records.TaskLandings}.Schedule(tx, time.Now()) // its account begins now, however the sweep goes
	}
	return nil
}

// Forget takes a repository out of the sweep, with tx, until its next delivery.
// One last sweep has its gates suspended.
func (s *Sweeper) Forget(tx *store.Tx, repo forge.Repo) {
	if s.known.Delete(repo.ID); s.Screen != nil {
		s.Screen.marks.Delete(repo.ID)
	}
	id := s.source.RepoID(repo)
	id.Forget(tx)
	records.Job{Repo: id, Task: records.TaskSweep}.Schedule(tx, time.Now())
}

// Discover runs until ctx ends. It keeps every repository in the sweep that has
// sent a delivery or has the App installed, even if the store is emptied. It
// starts by sweeping them all, since deliveries are lost while the bot is down.
func (s *Sweeper) Discover(ctx context.Context) {
	for started, failingSince := false, time.Now(); ctx.Err() == nil; {
		wait := s.every
		if err := s.enrolAll(ctx, !started); err == nil {
			started, failingSince = true, time.Now()
		} else if ctx.Err() == nil {
			s.log.Warn("the forge's repositories can't be listed; trying again", "forge", s.source.Forge.Name(), "error", err)
			wait = retry.Backoff(time.Since(failingSince), min(wait, time.Second), wait)
		}
		select {
		case <-time.After(wait):
		case <-s.installs:
		case <-ctx.Done():
		}
	}
}

// Rediscover makes Discover look now.
func (s *Sweeper) Rediscover() {
	select {
	case s.installs <- struct{}{}:
	default:
	}
}

func (s *Sweeper) enrolAll(ctx context.Context, sweepNow bool) error {
	// From here on, intake knows the echoes of the bot's own writes.
	if _, err := s.source.BotID(ctx); err != nil {
		return err
	}
	stored, err := records.Repos.Range(ctx, s.store, store.Span{})
	if err != nil {
		return err
	}
	var tx store.Tx
	for _, item := range stored {
		if repo := item.Value; repo.Forge == s.source.Forge.Name() {
			s.known.Store(repo.Repo.ID, repo.Repo)
			if !sweepNow {
				continue
			}
			if err := s.catchUpOn(ctx, &tx, repo.ID()); err != nil {
				return err
			}
		}
	}
	if err := s.queueStranded(ctx, &tx); err != nil {
		return err
	}
	repos, listErr := s.forge.Installed(ctx)
	for _, known := range s.known.Range {
		// With a record of sweeps, it is either enrolled or was forgotten on purpose, maybe by another replica.
		repo := known.(forge.Repo)
		if sweep, err := s.source.RepoID(repo).Sweep().Load(ctx, s.store); err != nil {
			return err
		} else if !sweep.Found() {
			repos = append(repos, repo)
		}
	}
	for _, repo := range repos {
		if err := s.Enrol(ctx, &tx, repo); err != nil {
			return err
		}
	}
	return errors.Join(listErr, s.store.Commit(ctx, &tx))
}
