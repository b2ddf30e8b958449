// Package status keeps commit statuses in step with verdicts.
//
// A status belongs to a commit, which twins or the members of a merge queue's
// group share. Each of them stores a claim on it, and the worst claim is posted.
// A green that nobody claims any more is taken back. A post is noted in the store
// before it is sent, and only what differs from the last one is sent.
package status

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

const (
	// unclaimedMemory is how long a status without claims is remembered.
	unclaimedMemory = 30 * 24 * time.Hour
	// mostPosts stops short of GitHub's 1,000 on one commit and context, after
	// which whatever was last, even a green, would stand for good.
	mostPosts = 950
)

// Forge is what this package asks of a forge.
type Forge interface {
	forge.Statuses
	Member(ctx context.Context, repo forge.Repo, who gate.Person) (gate.Member, error)
}

// Publisher posts one forge's statuses. Its methods work for a job, and store
// nothing once that job is another worker's.
type Publisher struct {
	Forge Forge
	Store store.Store
	Log   *slog.Logger
}

// ID returns the status that decides whether commit may merge into target.
func ID(repo forge.Repo, commit, target string) records.StatusID {
	return records.StatusID{Commit: commit, Context: gate.Context(target, repo.DefaultBranch)}
}

// Wanted returns what the claims on a status come to, or a zero status where
// whatever the forge shows may stay.
func Wanted(s records.SharedStatus) gate.Status {
	switch {
	case len(s.Claims) == 0 && (s.MayBeGreen || s.Posted.Signal == gate.Success):
		// Take the green back, so that a force-push back finds nothing to reuse.
		return gate.NewStatus(gate.Pending, "No longer the head of an open, gated pull request into this branch", "")
	case len(s.Claims) == 0:
		return gate.Status{}
	case s.Count >= mostPosts:
		return gate.NewStatus(gate.Error, "This commit has had too many statuses. Push a new commit", "")
	}
	status := gate.Worst(lo.Map(s.Claims, func(c records.Claim, _ int) gate.Claim { return c.Claim }))
	for _, claim := range s.Claims {
		for _, member := range claim.Group {
			if status.Signal == gate.Success && !slices.ContainsFunc(s.Claims, by(member)) {
				return gate.NewStatus(gate.Pending, "Judging the pull requests of this group", "")
			}
		}
	}
	return status
}

func by(number int) func(records.Claim) bool {
	return func(c records.Claim) bool { return c.Number == number }
}

// Verify posts a status again if the forge shows another.
func (p Publisher) Verify(ctx context.Context, job *store.Job, repo records.Repo, id records.StatusID) error {
	return p.update(ctx, job, repo, id, func(s *records.SharedStatus, _ *store.Tx) (gate.Status, error) {
		shown, err := p.Forge.Status(ctx, repo.Repo, id.Commit, id.Context)
		if err != nil {
			return gate.Status{}, err
		} else if shown.Status == s.Posted {
			return gate.Status{}, nil
		}
		s.Doubt()
		return Wanted(*s), nil
	})
}

// Restore posts a status again that someone else has overwritten. It returns the
// claims on it, even if the post fails.
func (p Publisher) Restore(ctx context.Context, job *store.Job, repo records.Repo, id records.StatusID) (claims []records.Claim, err error) {
	err = p.update(ctx, job, repo, id, func(s *records.SharedStatus, _ *store.Tx) (gate.Status, error) {
		s.Doubt()
		claims = s.Claims
		return Wanted(*s), nil
	})
	return claims, err
}

// PostUnclaimed posts status on a commit on which no pull request has a claim. If one has, that counts instead.
func (p Publisher) PostUnclaimed(ctx context.Context, job *store.Job, repo records.Repo, id records.StatusID, status gate.Status) error {
	return p.update(ctx, job, repo, id, func(s *records.SharedStatus, _ *store.Tx) (gate.Status, error) {
		if len(s.Claims) > 0 {
			return Wanted(*s), nil
		}
		return status, nil
	})
}
