package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"humangate/bot/internal/records"
	"humangate/forge"
	"humangate/gate"
)

func (r *run) headSpot(pull gate.Pull) records.Spot {
	return records.Spot{Commit: pull.Head, Context: gate.Context(pull.Target, r.repo.DefaultBranch)}
}

// stakes returns the statuses on which the pull request has a say: its head's
// if it is judged, and those of the merge queue's groups that it is in.
func (r *run) stakes(pull gate.Pull, judged bool) []records.Stake {
	var stakes []records.Stake
	if judged {
		stakes = append(stakes, records.Stake{Spot: r.headSpot(pull), Head: pull.Head})
	}
	for _, group := range r.groups {
		if slices.Contains(group.Members, r.id.Number) && r.facts.Policy.Gates(group.Target, r.repo.DefaultBranch) {
			stakes = append(stakes, records.Stake{Spot: groupSpot(r.repo, group), Head: pull.Head})
		}
	}
	return stakes
}

// withStakes adds to have the stakes on spots that it lacks.
func withStakes(have, more []records.Stake) []records.Stake {
	have = slices.Clone(have)
	for _, stake := range more {
		if !hasSpot(have, stake.Spot) {
			have = append(have, stake)
		}
	}
	return have
}

func hasSpot(stakes []records.Stake, spot records.Spot) bool {
	return slices.ContainsFunc(stakes, func(s records.Stake) bool { return s.Spot == spot })
}

// link is where a status leads: to the gate's page, or else to the card.
func (r *run) link() string {
	if r.out != nil && r.out.Record.Gate != nil && r.pages != "" {
		return r.pages + r.out.Record.Gate.ID
	}
	return r.forge.PullURL(r.repo, r.id.Number)
}

// postStatus shows the verdict.
func (r *run) postStatus(ctx context.Context) error {
	record := r.out.Record
	verdict := gate.Claim{Number: r.id.Number, State: record.State}
	switch cause := r.posting.Failing.Card; {
	case record.State == "":
	case cause != "" && !record.State.Green():
		verdict = r.errorClaim(cause) // until the card is out, so that the status doesn't flicker
	default:
		verdict.Status = record.Status(r.link())
	}
	if err := r.claimAll(ctx, r.facts.Pull, verdict); err != nil {
		return err
	}
	if arrived := r.arrived(); !arrived.IsZero() {
		r.metrics.TimeToStatus.WithLabelValues(r.id.Forge).Observe(time.Since(arrived).Seconds())
	}
	return nil
}

// claimAll puts a verdict, if it has a status, on every spot where the pull
// request has a say, and withdraws from those where it no longer has. A failure
// to withdraw is left in r.leftGreen.
func (r *run) claimAll(ctx context.Context, pull gate.Pull, verdict gate.Claim) error {
	judged := verdict.Status.Signal != ""
	wanted := r.stakes(pull, judged)
	var errs []error
	var kept []records.Stake
	for _, stake := range r.posting.Stakes {
		if hasSpot(wanted, stake.Spot) {
			kept, errs = append(kept, stake), append(errs, r.claim(ctx, pull, stake, verdict))
		}
	}
	// A failure above must not leave an old commit green.
	for _, stake := range r.posting.Stakes {
		if hasSpot(wanted, stake.Spot) {
			continue
		}
		// A commit that the forge no longer has must not keep the card and the answers back.
		err := r.withdraw(ctx, stake.Spot, pull.Merged && stake.Head == pull.Head)
		if since := r.posting.Failing.Since; errors.Is(err, forge.ErrRefused) || err != nil && !since.IsZero() && r.now.Sub(since) > vanished {
			r.log.Warn("an earlier head keeps its status", "repository", r.repo.FullName(), "commit", stake.Commit, "error", err)
		} else if err != nil {
			kept, r.leftGreen = append(kept, stake), fmt.Errorf("leaving the commit %.12s: %w", stake.Commit, err)
		}
	}
	r.posting.Stakes = kept
	return errors.Join(errs...)
}

func (r *run) claim(ctx context.Context, pull gate.Pull, stake records.Stake, verdict gate.Claim) error {
	claim, atHead := records.Claim{Claim: verdict}, stake.Spot == r.headSpot(pull)
	if !atHead {
		claim = r.groupClaim(pull, stake, verdict)
	}
	return r.changeStatus(ctx, r.repo, stake.Spot, r.job, func(c *records.Commit, _ *statusChange) error {
		i := slices.IndexFunc(c.Claims, func(old records.Claim) bool { return old.Number == claim.Number })
		if i < 0 {
			i, c.Claims = len(c.Claims), append(c.Claims, claim)
		}
		if i > 0 && atHead && !pull.Author.Bot {
			// In doubt a twin has its say, or else the first one's green would stand for it.
			if author, err := r.forge.Member(ctx, r.repo, pull.Author); err != nil {
				r.rightsUnread = fmt.Errorf("reading the rights of %s: %w", pull.Author.Login, err)
			} else {
				claim.Guest = author.Role < gate.RoleWrite
			}
		}
		c.Claims[i] = claim
		if atHead && r.shown != nil && *r.shown != c.Posted {
			c.Doubt()
		}
		if atHead {
			r.shown = nil // it is about to be out of date
		}
		return nil
	})
}

// withdraw takes the pull request's claim off a spot, and has any twins looked
// at. A commit that was merged keeps its status.
func (r *run) withdraw(ctx context.Context, spot records.Spot, merged bool) error {
	return r.changeStatus(ctx, r.repo, spot, r.job, func(c *records.Commit, change *statusChange) error {
		c.Claims = slices.DeleteFunc(c.Claims, func(old records.Claim) bool { return old.Number == r.id.Number })
		for _, twin := range c.Claims {
			r.id.Pull(twin.Number).Job().Schedule(&change.tx, time.Now())
		}
		change.leave = merged
		return nil
	})
}
