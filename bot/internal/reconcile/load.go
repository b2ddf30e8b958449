package reconcile

import (
	"context"
	"errors"
	"slices"
	"sync"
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
	restores   []records.Restore
	groups     []records.Group
	decision   records.Decision
	published  records.Published // with the inbox's latest announcement
	inbox      []records.Item[records.Note]
	moved      map[string]time.Time // [records.Moved] of the default branch, and of the target by [snapshot.guess]
}

// loader is the step that reads the store, and has the base policy in it brought up to date if need be.
type loader struct {
	store        store.Store
	serverPolicy gate.Policy
	bases        *basepolicy.Bases

	defaultBranches sync.Map // each repository's at its last look, as a guess at a key to prefetch
}

// load comes before the forge is asked anything, so that every note in the inbox is older than the facts.
func (l *loader) load(ctx context.Context, job *store.Job, id records.PullID) (*snapshot, error) {
	s := &snapshot{job: job, id: id, now: time.Now()}
	kept, err := l.prefetch(ctx, id)
	if err != nil {
		return s, err
	}
	known, repoErr := id.Repo().Get(ctx, kept)
	sweep, sweepErr := id.Sweep().Get(ctx, kept)
	if err := errors.Join(repoErr, sweepErr); err != nil {
		return s, err
	} else if known.Repo.ID == 0 {
		return s, errForgotten
	}
	var errs [6]error
	s.repo, s.swept, s.outOfReach = known.Repo, sweep.Done, sweep.OutOfReach
	s.policy, errs[0] = records.LoadLastPolicy(ctx, kept, id.RepoID, l.serverPolicy)
	s.decision, errs[1] = id.Decision().Load(ctx, kept)
	s.published, errs[2] = id.Published().Get(ctx, kept)
	s.groups, errs[3] = id.Groups().Get(ctx, kept)
	s.inbox, errs[4] = id.Inbox().Range(ctx, kept, store.Span{})
	s.restores, errs[5] = records.Restores.Get(ctx, kept)
	for _, note := range s.inbox {
		if hint := note.Value.Hint; hint != nil {
			s.published.Announced = records.Announcement{Pull: *hint, At: note.Value.At}
		}
	}
	if err := errors.Join(errs[:]...); err != nil {
		return s, err
	}
	l.defaultBranches.Store(id.RepoID, s.repo.DefaultBranch)
	s.moved = map[string]time.Time{}
	for _, branch := range slices.Compact([]string{s.repo.DefaultBranch, s.guess().Target}) {
		at, err := records.Moved(id.RepoID, branch).Get(ctx, kept)
		if s.moved[branch] = at; err != nil {
			return s, err
		}
	}
	return l.underBase(ctx, s, s.repo)
}

// prefetch reads, in one round trip, all that load usually needs.
func (l *loader) prefetch(ctx context.Context, id records.PullID) (store.Store, error) {
	keys := []string{string(id.Repo()), string(id.Sweep()), string(id.Policy()), string(id.Decision()),
		string(id.Published()), string(id.Groups()), string(records.Restores)}
	if branch, ok := l.defaultBranches.Load(id.RepoID); ok {
		keys = append(keys, string(records.Moved(id.RepoID, branch.(string))))
	}
	return store.Prefetch(ctx, l.store, keys, []string{string(id.Inbox())})
}

// guess returns the pull request as it is best known without asking the forge.
func (s *snapshot) guess() gate.Pull {
	pull := s.decision.Value.Pull
	if !s.decision.Found() || s.announced() {
		pull = s.published.Announced.Pull
	}
	if s.deleted {
		pull.Number, pull.Closed = s.id.Number, true
	}
	return pull
}

// announced reports whether the inbox has a delivery's word of the pull request itself.
func (s *snapshot) announced() bool {
	return slices.ContainsFunc(s.inbox, func(n records.Item[records.Note]) bool { return n.Value.Hint != nil })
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
