package records

import (
	"context"
	"time"

	"humangate/bot/internal/store"
)

// Journal is a pull request's [Published] record in the hands of its job, which
// changes it and saves it before each effect on the forge.
type Journal struct {
	Published
	ID    PullID
	Job   *store.Job
	Store store.Store
}

// Save stores the record with tx, which may be empty. It fails if the job is no longer this worker's.
func (j *Journal) Save(ctx context.Context, tx *store.Tx) error {
	tx.Hold(j.Job.Lock)
	j.ID.Published().Put(tx, j.Published)
	return j.Store.Commit(ctx, tx)
}

// Finish is Save, and ends the job.
func (j *Journal) Finish(ctx context.Context, tx *store.Tx) error {
	j.ID.Published().Put(tx, j.Published)
	return Finish(ctx, j.Store, j.Job, tx)
}

// Finish commits tx and ends the job with it.
func Finish(ctx context.Context, s store.Store, job *store.Job, tx *store.Tx) error {
	tx.Finish(job)
	return s.Commit(ctx, tx)
}

// CommitAnyway commits tx though ctx may have ended.
func CommitAnyway(ctx context.Context, s store.Store, tx *store.Tx) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	return s.Commit(ctx, tx)
}
