package pull

import (
	"context"
	"slices"

	"humangate/forge"
	"humangate/gate"
)

// HasCard reports whether a comment looks like the bot's card, about whichever
// commit. Anyone can write one, so it shows only that a command is worth posting.
func (r *Request) HasCard(ctx context.Context) (bool, error) {
	comments, err := r.client.Comments(ctx, r.repo, r.number)
	if err != nil {
		return false, r.client.advise(err)
	}
	return slices.ContainsFunc(comments, func(c forge.Comment) bool { return gate.LooksLikeCard(c.Body) }), nil
}
