package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/basepolicy"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

// snapshot is what the store had on a pull request when the look began. No step
// changes it. It goes by pointer, as facts do, because copies would swell every worker's stack.
type snapshot struct {
	job *store.Job
	id  records.PullID
	now time.Time

	repo       forge.Repo
	swept      bool // the repository has had its first sweep
	outOfReach bool // its sweeps have long been turned away
	deleted    bool // the forge no longer has the pull request
	policy     records.LastPolicy
	base       basepolicy.View // policy has its Base
	groups     []records.Group
	decision   records.Loaded[gate.Record]
	published  records.Published // with the inbox's latest announcement
	inbox      []records.Item[records.Note]
	moved      map[string]time.Time // [records.Moved] of the default branch, and of the target by [snapshot.guess]
}

// loader is the step that reads the store, and has the base policy in it brought up to date if need be.
type loader struct {
	store        store.Store
	serverPolicy gate.Policy
	bases        *basepolicy.Bases
}

// load comes before the forge is asked anything, so that every note in the inbox is older than the facts.
func (l *loader) load(ctx context.Context, job *store.Job, id records.PullID) (*snapshot, error) {
	s := &snapshot{job: job, id: id, now: time.Now()}
	known, repoErr := id.Repo().Get(ctx, l.store)
	sweep, sweepErr := id.Sweep().Get(ctx, l.store)
	if err := errors.Join(repoErr, sweepErr); err != nil {
		return s, err
	} else if known.Repo.ID == 0 {
		return s, errForgotten
	}
	var errs [5]error
	s.repo, s.swept, s.outOfReach = known.Repo, sweep.Done, sweep.OutOfReach
	s.policy, errs[0] = records.LoadLastPolicy(ctx, l.store, id.RepoID, l.serverPolicy)
	s.decision, errs[1] = id.Decision().Load(ctx, l.store)
	s.published, errs[2] = id.Published().Get(ctx, l.store)
	s.groups, errs[3] = id.Groups().Get(ctx, l.store)
	s.inbox, errs[4] = id.Inbox().Range(ctx, l.store, store.Span{})
	for _, note := range s.inbox {
		if hint := note.Value.Hint; hint != nil {
			s.published.Announced = records.Announcement{Pull: *hint, At: note.Value.At}
		}
	}
	if err := errors.Join(errs[:]...); err != nil {
		return s, err
	}
	s.moved = map[string]time.Time{}
	for _, branch := range slices.Compact([]string{s.repo.DefaultBranch, s.guess().Target}) {
		at, err := records.Moved(id.RepoID, branch).Get(ctx, l.store)
		if s.moved[branch] = at; err != nil {
			return s, err
		}
	}
	return l.underBase(ctx, s, s.repo)
}

// guess returns the pull request as it is best known without asking the forge.
func (s *snapshot) guess() gate.Pull {
	pull := s.decision.Value.Pull
	if !s.decision.Found() || slices.ContainsFunc(s.inbox, func(n records.Item[records.Note]) bool { return n.Value.Hint != nil }) {
		pull = s.published.Announced.Pull
	}
	if s.deleted {
		pull.Number, pull.Closed = s.id.Number, true
	}
	return pull
}

// arrived returns when the oldest delivery in the inbox came, or zero.
func (s *snapshot) arrived() time.Time {
	oldest, _ := lo.Find(s.inbox, func(n records.Item[records.Note]) bool { return n.Value.Hint != nil || n.Value.Input != nil })
	return oldest.Value.At
}

// interrupted reports whether an earlier look ended in the middle of a comment, which may still be on its way.
func (s *snapshot) interrupted() bool {
	card := s.published.Card
	replying := slices.ContainsFunc(s.published.Outbox, func(a gate.Answer) bool { return !a.Accepted })
	return replying || card.Creating || card.ID != 0 && card.Shows == ""
}
