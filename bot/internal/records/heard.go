package records

import (
	"context"
	"fmt"
	"time"

	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

// InputID returns the id of the input that a command makes, wherever it was written.
func InputID(c forge.Comment) string {
	if c.Place == forge.InConversation {
		return CommentInput(c.ID)
	}
	return fmt.Sprintf("%s/%d", c.Place, c.ID)
}

// Heard names the time at which a review or an edit last delivered a command in
// someone's words. It stands in for an id, which a review's delivery on Gitea lacks.
func (p PullID) Heard(author int64, verb gate.Verb) Key[time.Time] {
	return Key[time.Time](fmt.Sprintf("heard/%s/%d/%s", p, author, verb))
}

// LastHeard reads [PullID.Heard]. Earlier releases kept no such record, so without
// one it is the time of the latest review with that command in the audit trail.
func (p PullID) LastHeard(ctx context.Context, s store.Store, author int64, verb gate.Verb) (time.Time, error) {
	if heard, err := p.Heard(author, verb).Get(ctx, s); err != nil || !heard.IsZero() {
		return heard, err
	}
	history, err := p.History().Range(ctx, s, store.Span{Reverse: true})
	for _, item := range history {
		if e := item.Value; e.Via == gate.ViaReview && e.Command == verb && e.Actor != nil && e.Actor.ID == author {
			return e.At, nil
		}
	}
	return time.Time{}, err
}
