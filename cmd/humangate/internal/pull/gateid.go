package pull

import (
	"context"
	"fmt"

	"humangate/cmd/humangate/internal/botapi"
	"humangate/config"
)

// byGate asks the bot which pull request a gate belongs to. Its answer is a link
// like any other: it doesn't decide where a token may go.
func (f *finder) byGate(ctx context.Context, settings *config.Client, id string) (*Request, error) {
	bot, err := botapi.New(settings)
	if err != nil {
		return nil, fmt.Errorf("only the bot can look a gate id up: %w", err)
	}
	found, err := bot.Gate(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("looking the gate up: %w", err)
	}
	r, err := f.byLink(ctx, found.URL)
	if err == nil {
		r.GateID = id
	}
	return r, err
}
