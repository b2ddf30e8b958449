package notify

import (
	"context"
	"fmt"

	"humangate/bot/internal/comments"
	"humangate/bot/internal/retry"
	"humangate/forge"
	"humangate/gate"
)

// Forge is what [Mention] asks of a forge.
type Forge interface {
	forge.Comments
	Name() string
	Self(ctx context.Context) (gate.Person, error)
}

// Mention returns the channel that calls the approvers in a comment, since an edited card tells nobody.
func Mention(f Forge) Channel {
	return Channel{Name: f.Name(), Forge: f.Name(), Send: func(ctx context.Context, m Message) error {
		bot, err := f.Self(ctx)
		if err != nil {
			return fmt.Errorf("asking who the bot is: %w", err)
		}
		thread := comments.Thread{Forge: f, Repo: m.Repo, Number: m.Number(), Bot: bot.ID}
		if _, err = thread.PostOnce(ctx, m.Comment(), m.Unsure, m.IsComment); retry.Hopeless(err) {
			return fmt.Errorf("%w; %w", err, ErrFinal)
		}
		return err
	}}
}
