package main

import (
	"context"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/pull"
	"humangate/cmd/humangate/internal/review"
	"humangate/config"
)

// PullName is the argument of every command about one pull request.
type PullName struct {
	PR string `arg:"" optional:"" name:"pr" help:"A pull request's URL or number, OWNER/NAME#N, or a gate id. Without it, the current branch's."`

	config.Client // for a gate id
}

type statusCmd struct {
	PullName
	review.StatusOptions
}

func (*statusCmd) Help() string {
	return "Speaks of the live head alone. Exits 0 if it is clear or approved, 42 if it waits for a person, 43 if it is denied, expired or narrowed or changes are requested, and 1 if there is no verdict. A reader's token in HUMANGATE_TOKEN is enough."
}

func (c *statusCmd) Run(ctx context.Context, term *cli.Terminal) error {
	return pull.With(ctx, term, c.PR, &c.Client, func(r *pull.Request) error {
		return review.Status(ctx, term, r, c.StatusOptions)
	})
}
