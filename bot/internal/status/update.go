package status

import (
	"context"
	"errors"
	"slices"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/gate"
	"humangate/internal/rest"
)

// edit changes the record of a status, and returns what to post: zero for nothing.
// What it adds to tx is stored with the record.
type edit func(s *records.SharedStatus, tx *store.Tx) (gate.Status, error)

// update applies an edit and posts its result, unless the forge is known to show
// that already. It all happens under the status's lock, since twins share it.
func (p Publisher) update(ctx context.Context, job *store.Job, repo records.Repo, id records.StatusID, apply edit) error {
	held, err := p.hold(ctx, job, repo, id)
	if err != nil {
		return err
	}
	defer held.lock.Unlock()
	var tx store.Tx
	if err := held.note(&tx, apply); err != nil {
		return err
	}
	// A worker that has lost either lock fails here, and so posts nothing.
	if err := p.Store.Commit(ctx, &tx); err != nil {
		return err
	}
	return p.post(ctx, held)
}

// heldStatus is a status whose lock a job has.
type heldStatus struct {
	repo   records.Repo
	id     records.StatusID
	job    *store.Job
	lock   *store.Lock
	shared records.SharedStatus

	owed           gate.Status // what has been noted and must be posted; zero for nothing
	endsGreen      bool
	earlierMayLand bool
}

// hold takes a status's lock, and reads its record.
func (p Publisher) hold(ctx context.Context, job *store.Job, repo records.Repo, id records.StatusID) (*heldStatus, error) {
	key := repo.ID().SharedStatus(id)
	lock, err := p.Store.Lock(ctx, string(key))
	if err != nil {
		return nil, err
	}
	shared, err := key.Get(ctx, lock.Prefetched(p.Store))
	if err != nil {
		lock.Unlock()
		return nil, err
	}
	return &heldStatus{repo: repo, id: id, job: job, lock: lock, shared: shared, earlierMayLand: shared.Unsure}, nil
}

// note adds to tx an edit, and that its result is about to be posted. If there is nothing to post, tx frees the lock.
func (h *heldStatus) note(tx *store.Tx, apply edit) error {
	s := &h.shared
	status, err := apply(s, tx)
	if err != nil {
		return err
	}
	green := status.Signal == gate.Success
	switch {
	case status.Signal == "", status == s.Posted && !s.Unsure:
		tx.Unlock(h.lock)
	case green && slices.ContainsFunc(s.Claims, func(c records.Claim) bool { return c.FromBackup }):
		tx.Unlock(h.lock) // a green from a backup may have ended since; the first look at its pull request tells, and posts
	default:
		tx.Hold(h.lock)
		h.owed, h.endsGreen = status, !green && (s.MayBeGreen || s.Posted.Signal == gate.Success)
		s.Unsure, s.MayBeGreen = true, s.MayBeGreen || green
	}
	h.save(tx)
	return nil
}

func (h *heldStatus) save(tx *store.Tx) {
	tx.Hold(h.job.Lock)
	if key := h.repo.ID().SharedStatus(h.id); len(h.shared.Claims) == 0 {
		key.PutFor(tx, h.shared, unclaimedMemory)
	} else {
		key.Put(tx, h.shared)
	}
}

// post sends what [heldStatus.note] has noted, once that is stored, and frees the lock if all goes well.
func (p Publisher) post(ctx context.Context, h *heldStatus) error {
	if h.owed.Signal == "" {
		return nil
	}
	if h.endsGreen {
		ctx = rest.Urgent(ctx) // a wrong green must not stand while other writes use up the forge's limit
	}
	repo, verify := h.repo.ID(), records.RepoNote{Verify: &h.id}
	err := p.Forge.SetStatus(ctx, h.repo.Repo, h.id.Commit, h.id.Context, h.owed)
	if err == nil {
		var tx store.Tx
		if h.earlierMayLand {
			repo.ScheduleRechecks(&tx, verify)
		}
		s := &h.shared
		s.Posted, s.Unsure, s.MayBeGreen, s.Count = h.owed, false, false, s.Count+1
		h.save(&tx)
		tx.Unlock(h.lock)
		err = p.Store.Commit(ctx, &tx)
	}
	if err != nil && (ctx.Err() != nil || errors.Is(err, store.ErrLockLost)) {
		// This worker stalled during its post, which may have landed on top of a newer verdict.
		var tx store.Tx
		repo.PostRepoNote(&tx, verify, time.Now())
		repo.ScheduleRechecks(&tx, verify)
		return errors.Join(err, records.CommitAnyway(ctx, p.Store, &tx))
	}
	return err
}
