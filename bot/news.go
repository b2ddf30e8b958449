package bot

import (
	"context"
	"slices"
	"strings"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/bot/internal/worker"
	"humangate/forge"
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
	var end store.Tx
	again := records.Job{Repo: id, Task: records.TaskNews}
	for _, item := range inbox {
		age := time.Since(item.Value.At)
		if age < 0 {
			again.Schedule(&end, item.Value.At)
			break
		}
		var tx store.Tx
		if err := s.takeNews(ctx, job, &tx, known.Repo, item.Value); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			// One that fails doesn't hold up the rest.
			s.metrics.Failures.WithLabelValues(id.Forge).Inc()
			s.log.Warn("an event of a repository could not be dealt with", "repository", known.Repo.FullName(), "error", err)
			if age < newsPatience {
				again.Schedule(&end, time.Now().Add(worker.Backoff(age, time.Second, time.Minute)))
				continue
			}
		}
		tx.Hold(job.Lock)
		id.News().Remove(&tx, item.Key)
		if err := s.store.Commit(ctx, &tx); err != nil {
			return err
		}
	}
	return s.finish(ctx, job, &end)
}

func (s *site) takeNews(ctx context.Context, job *store.Job, tx *store.Tx, repo forge.Repo, news records.News) error {
	switch event := news.Event; {
	case repo.ID == 0:
		return nil // the repository has been forgotten
	case news.Verify != nil:
		return s.verifyStatus(ctx, repo, *news.Verify, job)
	case news.Check != 0:
		s.repoID(repo).Pull(news.Check).PostSweep(tx, time.Now())
		return nil
	case news.Denied != "":
		return s.spreadDenial(ctx, tx, s.repoID(repo), news.Denied)
	case event.Kind == forge.BranchMoved:
		return s.branchMoved(ctx, tx, news)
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
func (s *site) branchMoved(ctx context.Context, tx *store.Tx, news records.News) error {
	event := news.Event
	id, rules, concerned := s.repoID(event.Repo), event.Branch == event.Repo.DefaultBranch, false
	open, err := id.Open().Range(ctx, s.store, store.Span{})
	for _, item := range open {
		if rules || event.Branch == item.Value.Target {
			id.Pull(item.Value.Number).Job().Schedule(tx, time.Now())
			concerned = true
		}
	}
	// Gitea tells of a deleted branch first, and retargets some time later, without a word.
	if concerned && !rules && !news.Again && s.traits.RetargetsSilently {
		watch(tx, id, records.News{Event: event, Again: true})
	}
	return err
}

// spreadDenial has the pull requests with a denied change looked at. It runs
// once the denial is stored, and so finds all that were decided without it.
func (s *site) spreadDenial(ctx context.Context, tx *store.Tx, id records.RepoID, key string) error {
	denial, err := id.Denial(key).Get(ctx, s.store)
	if err != nil || denial == nil {
		return err
	}
	open, err := id.Open().Range(ctx, s.store, store.Span{})
	for _, item := range open {
		if item.Value.DenialKey == key && item.Value.Number != denial.Number {
			id.Pull(item.Value.Number).Job().Schedule(tx, time.Now())
		}
	}
	return err
}

// outrun reports whether the target or the default branch has moved since the
// run began.
func (r *run) outrun(ctx context.Context) (bool, error) {
	for _, branch := range slices.Compact([]string{r.facts.Pull.Target, r.repo.DefaultBranch}) {
		if at, err := r.id.Moved(branch).Get(ctx, r.store); err != nil || at.After(r.now) {
			return err == nil, err
		}
	}
	return false, nil
}

// statusForged puts right a status that someone else has posted under one of
// the bot's contexts, and tells the pull requests that have the commit.
func (s *site) statusForged(ctx context.Context, job *store.Job, tx *store.Tx, repo forge.Repo, event forge.Event) error {
	self, err := s.self(ctx)
	if err != nil || event.Sender.ID == self {
		return err
	}
	id, spot := s.repoID(repo), records.Spot{Commit: event.Commit, Context: event.Context}
	if s.traits.ContextsIgnoreCase {
		spot.Context = strings.ToLower(spot.Context)
	}
	// A context such as "humangate/build" is someone else's, unless a gated branch has that name.
	if commit, err := id.Commit(spot).Load(ctx, s.store); err != nil || !commit.Found() && spot.Context != "humangate" {
		return err
	}
	s.log.Warn("a status was forged", "repository", repo.FullName(), "commit", spot.Commit, "by", event.Sender.Login)
	var claimants []records.Claim
	err = s.changeStatus(ctx, repo, spot, job, func(c *records.Commit, _ *statusChange) error {
		c.Doubt()
		claimants = c.Claims
		return nil
	})
	trace := forgeryTrace(spot, event.Created)
	trace.Delivered = true
	for _, claim := range claimants {
		id.Pull(claim.Number).Post(tx, forgeryNote(event.Sender, trace))
	}
	if len(claimants) > 0 && ctx.Err() == nil {
		return nil // if that post failed, their own jobs try again
	}
	return err
}
