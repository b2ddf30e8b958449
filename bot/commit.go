package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

const (
	// commitMemory is how long a commit that no pull request has any more is remembered.
	commitMemory = 30 * 24 * time.Hour
	// mostStatuses stops short of GitHub's 1,000 on one commit and context, after
	// which whatever was last, even a green, would stand for good.
	mostStatuses = 950
)

// lookAgain is when to look for what may yet happen at the forge. No lock reaches
// there: a request from a worker that has died, stalled or given up can still
// land, on top of what came after it.
var lookAgain = []time.Duration{3 * time.Second, 15 * time.Second, time.Minute}

// watch has news looked into at each of lookAgain.
func watch(tx *store.Tx, id records.RepoID, news records.News) {
	for _, delay := range lookAgain {
		id.PostNews(tx, news, time.Now().Add(delay))
	}
}

// statusChange is what an edit of a commit's claims asks for besides.
type statusChange struct {
	tx    store.Tx    // stored with the claims
	leave bool        // don't post
	alone gate.Status // what to show if there are no claims
}

// changeStatus edits the claims on a spot, and posts what they come to if the
// forge doesn't show that yet. Twins share the spot, so it all happens under
// the spot's lock.
func (s *site) changeStatus(ctx context.Context, repo forge.Repo, spot records.Spot, job *store.Job, edit func(*records.Commit, *statusChange) error) error {
	key := s.repoID(repo).Commit(spot)
	lock, err := s.store.Lock(ctx, string(key))
	if err != nil {
		return err
	}
	defer lock.Unlock()
	commit, err := key.Get(ctx, s.store)
	if err != nil {
		return err
	}
	var change statusChange
	interrupted := commit.Unsure
	if err := edit(&commit, &change); err != nil {
		return err
	}
	save := func(tx *store.Tx) error {
		tx.Hold(lock)
		tx.Hold(job.Lock)
		if len(commit.Claims) == 0 {
			key.PutFor(tx, commit, commitMemory)
		} else {
			key.Put(tx, commit)
		}
		return s.store.Commit(ctx, tx)
	}
	status := wantedStatus(commit, change.alone)
	if change.leave || status.Signal == "" || status == commit.Posted && !commit.Unsure {
		return save(&change.tx)
	}
	// This write is the fence too: a worker that has lost a lock stops here.
	commit.Unsure, commit.MayBeGreen = true, commit.MayBeGreen || status.Signal == gate.Success
	if err := save(&change.tx); err != nil {
		return err
	}
	verify := records.News{Verify: &spot}
	if err = s.forge.SetStatus(ctx, repo, spot.Commit, spot.Context, status); err == nil {
		var tx store.Tx
		if interrupted {
			watch(&tx, s.repoID(repo), verify)
		}
		commit.Posted, commit.Unsure, commit.MayBeGreen, commit.Count = status, false, false, commit.Count+1
		err = save(&tx)
	} else {
		err = fmt.Errorf("posting the status: %w", err)
	}
	if err != nil && (ctx.Err() != nil || errors.Is(err, store.ErrLockLost)) {
		// It stalled past the fence, and may have posted over a newer verdict.
		var tx store.Tx
		s.repoID(repo).PostNews(&tx, verify, time.Now())
		watch(&tx, s.repoID(repo), verify)
		return errors.Join(err, s.commitAnyway(ctx, &tx))
	}
	return err
}

// verifyStatus posts a spot's status again if the forge shows another.
func (s *site) verifyStatus(ctx context.Context, repo forge.Repo, spot records.Spot, job *store.Job) error {
	return s.changeStatus(ctx, repo, spot, job, func(c *records.Commit, change *statusChange) error {
		shown, err := s.forge.Status(ctx, repo, spot.Commit, spot.Context)
		if err != nil {
			return fmt.Errorf("reading the status: %w", err)
		}
		if change.leave = shown.Status == c.Posted; !change.leave {
			c.Doubt()
		}
		return nil
	})
}

// wantedStatus returns what a commit's claims come to, or a zero status where
// whatever the forge shows may stay.
func wantedStatus(c records.Commit, alone gate.Status) gate.Status {
	if len(c.Claims) == 0 {
		if alone.Signal == "" && (c.MayBeGreen || c.Posted.Signal == gate.Success) {
			// Take the green back, so that a force-push back finds nothing to reuse.
			return gate.NewStatus(gate.Pending, "No longer the head of an open pull request", "")
		}
		return alone
	}
	if c.Count >= mostStatuses {
		return gate.NewStatus(gate.Error, "This commit has had too many statuses. Push a new commit", "")
	}
	claims := make([]gate.Claim, len(c.Claims))
	for i, claim := range c.Claims {
		claims[i] = claim.Claim
	}
	status := gate.Worst(claims)
	for _, claim := range c.Claims {
		for _, member := range claim.Group {
			if status.Signal == gate.Success && !slices.ContainsFunc(claims, func(other gate.Claim) bool { return other.Number == member }) {
				return gate.NewStatus(gate.Pending, "Judging the pull requests of this group", "")
			}
		}
	}
	return status
}
