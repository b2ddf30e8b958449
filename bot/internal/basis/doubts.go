package basis

import (
	"context"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
)

// doubts is the pull requests that a check has neither cleared nor queued.
type doubts struct {
	id      records.RepoID
	store   store.Store
	listed  []records.Item[records.Open]
	settled map[int]bool // by number
}

func newDoubts(id records.RepoID, s store.Store, listed []records.Item[records.Open]) *doubts {
	return &doubts{id: id, store: s, listed: listed, settled: map[int]bool{}}
}

func (d *doubts) all() []records.Open { return d.where(func(records.Open) bool { return true }) }

// where returns those that match, in the list's order.
func (d *doubts) where(match func(records.Open) bool) []records.Open {
	return lo.FilterMap(d.listed, func(item records.Item[records.Open], _ int) (records.Open, bool) {
		return item.Value, !d.settled[item.Value.Number] && match(item.Value)
	})
}

func (d *doubts) drop(pulls ...records.Open) {
	for _, pull := range pulls {
		d.settled[pull.Number] = true
	}
}

// queue has the pull requests looked at, and drops them.
func (d *doubts) queue(ctx context.Context, pulls ...records.Open) error {
	if len(pulls) == 0 {
		return nil
	}
	var tx store.Tx
	d.schedule(&tx, pulls)
	err := d.store.Commit(ctx, &tx)
	if err == nil {
		d.drop(pulls...)
	}
	return err
}

func (d *doubts) schedule(tx *store.Tx, pulls []records.Open) {
	for _, pull := range pulls {
		d.id.Pull(pull.Number).Job().Schedule(tx, time.Now())
	}
}
