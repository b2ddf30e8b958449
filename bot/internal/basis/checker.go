package basis

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/basepolicy"
	"humangate/bot/internal/live"
	"humangate/bot/internal/pins"
	"humangate/bot/internal/records"
	"humangate/bot/internal/retry"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

// patience bounds how long an outdated green can wait behind the checks of others. The rest are then queued.
const patience = 30 * time.Second

// Checker does the job [records.TaskBasis] for one forge. It is safe for concurrent use.
type Checker struct {
	Source       *live.Source
	Bases        *basepolicy.Bases
	Pins         *pins.Checker
	Store        store.Store
	ServerPolicy gate.Policy
	Settings     Settings
	Log          *slog.Logger

	// By [records.RepoID], a sum of the latest check that found nothing outdated.
	// It spares each sweep of a quiet repository the same check again.
	passed sync.Map
}

// Run queues the repository's open pull requests whose basis no longer holds, and ends the job.
func (c *Checker) Run(ctx context.Context, job *store.Job, id records.RepoID) error {
	known, repoErr := id.Repo().Get(ctx, c.Store)
	listed, listErr := id.Open().Range(ctx, c.Store, store.Span{})
	if err := errors.Join(repoErr, listErr); err != nil {
		return err
	}
	var tx store.Tx
	if known.Repo.ID == 0 { // the repository has been forgotten
		return records.Finish(ctx, c.Store, job, &tx)
	}
	left := newDoubts(id, c.Store, listed)
	bounded, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := c.check(bounded, known.Repo, left); err != nil && ctx.Err() == nil {
		c.Log.Warn("git can't tell what a push has changed, so each pull request is looked at", "repository", known.Repo.FullName(), "error", err)
	}
	left.schedule(&tx, left.all())
	return records.Finish(ctx, c.Store, job, &tx)
}

// check takes out of left the pull requests whose basis holds, and those that it has queued.
func (c *Checker) check(ctx context.Context, repo forge.Repo, left *doubts) (err error) {
	defer retry.CatchPanic(&err)
	if err := left.queue(ctx, left.where(func(o records.Open) bool { return o.Basis == records.Basis{} })...); err != nil || len(left.all()) == 0 {
		return err
	}
	gated := left.where(func(o records.Open) bool { return o.Basis.Head != "" })
	branches := lo.Uniq(append(lo.Map(gated, func(o records.Open, _ int) string { return o.Target }), repo.DefaultBranch))
	mirror, err := c.Source.Fetch(ctx, repo, nil, branches)
	if err != nil {
		return err
	}
	defer mirror.Release()
	rules, err := c.rules(ctx, repo, mirror)
	if err != nil {
		return err
	}
	if err := left.queue(ctx, left.where(func(o records.Open) bool { return o.Basis.Policy != rules.fileSum })...); err != nil {
		return err
	}
	left.drop(left.where(func(o records.Open) bool { return o.Basis.Head == "" || o.Basis.Tips == rules.tips(o.Target) })...)
	return c.checkChanges(ctx, repo, rules, left)
}

func (c *Checker) rules(ctx context.Context, repo forge.Repo, mirror *live.Mirror) (Rules, error) {
	last, policyErr := records.LoadLastPolicy(ctx, c.Store, c.Source.RepoID(repo), c.ServerPolicy)
	base, baseErr := c.Bases.View(ctx, repo)
	if err := cmp.Or(policyErr, baseErr, base.Missing); err != nil {
		return Rules{}, err
	}
	last.Policy.Base = base.Base
	return c.Settings.ReadRules(ctx, mirror, repo, last, &store.Tx{}) // the looks that a new policy calls for store it
}

// checkChanges works out again the changes that are left, unless the last check has found just these to hold.
func (c *Checker) checkChanges(ctx context.Context, repo forge.Repo, rules Rules, left *doubts) error {
	unpinned := left.where(func(o records.Open) bool { return o.Basis.Tips != "" })
	question := sum(lo.Map(unpinned, func(o records.Open, _ int) []byte {
		return []byte(o.Basis.Head + o.Basis.Change + rules.tips(o.Target))
	})...)
	if passed, _ := c.passed.Load(left.id); passed == question {
		left.drop(unpinned...)
	}
	pulls := left.all()
	if len(pulls) == 0 {
		return nil
	}
	// This costs a request only if the mirror was made since they were judged, or another replica judged them.
	commits := slices.AppendSeq(lo.Map(pulls, func(o records.Open, _ int) string { return o.Basis.Head }), maps.Values(rules.mirror.Tips))
	heads, err := c.Source.Fetch(ctx, repo, slices.Compact(slices.Sorted(slices.Values(commits))), nil)
	if err != nil {
		return err
	}
	defer heads.Release()
	rules.mirror = &live.Mirror{Objects: heads.Objects, Tips: rules.mirror.Tips}

	passed := true
	for _, pull := range pulls {
		switch now, err := c.basisNow(ctx, repo, rules, pull); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil && now.Change == pull.Basis.Change:
			left.drop(pull)
		default: // at once, since it may be green. If git has failed, the look will tell why
			if err := left.queue(ctx, pull); err != nil {
				return err
			}
			passed = false
		}
	}
	if passed {
		c.passed.Store(left.id, question)
	}
	return nil
}

func (c *Checker) basisNow(ctx context.Context, repo forge.Repo, rules Rules, pull records.Open) (records.Basis, error) {
	round := c.Pins.Begin(repo)
	_, now, err := rules.Change(ctx, pull.Basis.Head, pull.Target, round.Confirm)
	_, pinsErr := round.End()
	return now, cmp.Or(err, pinsErr)
}
