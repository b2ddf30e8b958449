package bot

import (
	"context"
	"errors"
	"strings"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

// newsPatience is how long news that can't be dealt with is tried again. After
// that, the sweep repairs whatever it concerned.
const newsPatience = time.Hour

// newsJob deals with what has happened to a repository as a whole. Mostly that
// means finding the pull requests that must be looked at.
func (s *site) newsJob(ctx context.Context, job *store.Job, id records.RepoID) error {
	known, err := id.Repo().Get(ctx, s.store)
	if err != nil {
		return err
	}
	inbox, err := id.News().Range(ctx, s.store, store.Span{})
	if err != nil {
		return err
	}
	var errs []error
	for _, item := range inbox {
		var tx store.Tx
		tx.Hold(job.Lock)
		if known.Repo.ID != 0 && item.Key > records.Stamp(time.Now().Add(-newsPatience)) || item.Value.Event.Kind == forge.BranchMoved {
			// One that fails doesn't hold up the rest.
			if err := s.takeNews(ctx, job, &tx, known.Repo, item.Value); err != nil {
				errs = append(errs, err)
				continue
			}
		}
		id.News().Remove(&tx, item.Key)
		if err := s.store.Commit(ctx, &tx); err != nil {
			return err
		}
	}
	if len(errs) > 0 {
		return errors.Join(errs...)
	}
	return s.finish(ctx, job, &store.Tx{})
}

func (s *site) takeNews(ctx context.Context, job *store.Job, tx *store.Tx, repo forge.Repo, news records.News) error {
	switch event := news.Event; {
	case news.Repost != nil:
		return s.changeStatus(ctx, repo, *news.Repost, job, func(c *records.Commit, _ *statusChange) error {
			c.Unsure = true
			return nil
		})
	case event.Kind == forge.BranchMoved:
		return s.branchMoved(ctx, tx, event)
	case event.Kind == forge.StatusPosted:
		return s.statusForged(ctx, job, tx, repo, event)
	case event.Kind == forge.RepoChanged:
		records.Job{Repo: s.repoID(repo), Task: records.TaskSweep}.Schedule(tx, time.Now())
		return nil
	}
	return s.groupsChanged(ctx, job, tx, repo, news)
}

// branchMoved has the pull requests into a branch looked at: no event of their
// own tells that their change has grown, or that the forge has retargeted them.
// The default branch has the policy, and so concerns them all.
func (s *site) branchMoved(ctx context.Context, tx *store.Tx, event forge.Event) error {
	id, now := s.repoID(event.Repo), time.Now()
	open, err := id.Open().Range(ctx, s.store, store.Span{})
	for _, item := range open {
		pull := id.Pull(item.Value.Number)
		if event.Branch == event.Repo.DefaultBranch {
			pull.Job().Schedule(tx, now)
		} else if event.Branch == item.Value.Target {
			pull.Post(tx, records.Note{At: now, Again: true})
		}
	}
	return err
}

// statusForged puts right a status that someone else has posted under one of
// the bot's contexts, and tells the pull requests that have the commit.
func (s *site) statusForged(ctx context.Context, job *store.Job, tx *store.Tx, repo forge.Repo, event forge.Event) error {
	self, err := s.self(ctx)
	if err != nil || event.Sender.ID == self {
		return err
	}
	id, spot := s.repoID(repo), records.Spot{Commit: event.Commit, Context: event.Context}
	if id.Forge == "github" {
		spot.Context = strings.ToLower(spot.Context)
	}
	// A context such as "humangate/build" is someone else's, unless a gated branch has that name.
	if commit, err := id.Commit(spot).Load(ctx, s.store); err != nil || !commit.Found() && spot.Context != "humangate" {
		return err
	}
	s.log.Warn("a status was forged", "repository", repo.FullName(), "commit", spot.Commit, "by", event.Sender.Login)
	var claimants []records.Claim
	err = s.changeStatus(ctx, repo, spot, job, func(c *records.Commit, _ *statusChange) error {
		c.Unsure, claimants = true, c.Claims
		return nil
	})
	for _, claim := range claimants {
		id.Pull(claim.Number).PostInput(tx, gate.Input{At: time.Now(), By: event.Sender, Tamper: forgedStatus})
	}
	if len(claimants) > 0 && ctx.Err() == nil {
		return nil // if that post failed, their own jobs try again
	}
	return err
}
