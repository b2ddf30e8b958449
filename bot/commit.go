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
	commit.Unsure = true
	if err := save(&change.tx); err != nil {
		return err
	}
	if err = s.forge.SetStatus(ctx, repo, spot.Commit, spot.Context, status); err == nil {
		commit.Posted, commit.Unsure, commit.Count = status, false, commit.Count+1
		err = save(&store.Tx{})
	} else {
		err = fmt.Errorf("posting the status: %w", err)
	}
	if err != nil && (ctx.Err() != nil || errors.Is(err, store.ErrLockLost)) {
		// It stalled past the fence, and may have posted over a newer verdict.
		var tx store.Tx
		s.repoID(repo).PostNews(&tx, records.News{Repost: &spot}, time.Now())
		return errors.Join(err, s.commitAnyway(ctx, &tx))
	}
	return err
}

// wantedStatus returns what a commit's claims come to, or a zero status where
// whatever the forge shows may stay.
func wantedStatus(c records.Commit, alone gate.Status) gate.Status {
	if len(c.Claims) == 0 {
		if alone.Signal == "" && (c.Unsure || c.Posted.Signal == gate.Success) {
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
