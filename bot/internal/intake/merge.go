package intake

import (
	"context"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/bot/internal/tamper"
	"humangate/forge"
)

// checksSettle lets the statuses of several jobs that end together share one look.
const checksSettle = time.Second

// wakeWishes queues the pull requests whose `/merge when green` the delivery may fulfil,
// as a check's status on their head, or withdraw, as a change to its comment.
func (r Receiver) wakeWishes(ctx context.Context, tx *store.Tx, d delivery) error {
	if d.Kind == forge.CommentDeleted && tamper.WishesMerge(d.Comment.Body) || d.Kind == forge.CommentEdited && tamper.WishesMerge(d.Before) {
		d.id.Pull(d.Pull.Number).Job().Schedule(tx, d.at)
	}
	if d.Kind != forge.StatusPosted {
		return nil
	}
	wishes, err := records.Wishes(d.id).Range(ctx, r.Store, store.Span{})
	for _, wish := range wishes {
		if wish.Value.Head == d.Commit {
			d.id.Pull(wish.Value.Number).Job().Schedule(tx, d.at.Add(checksSettle))
		}
	}
	return err
}
