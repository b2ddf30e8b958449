package main

import (
	"context"

	"humangate/cmd/humangate/internal/check"
	"humangate/cmd/humangate/internal/checkout"
	"humangate/cmd/humangate/internal/cli"
)

type checkCmd struct {
	check.Options
}

func (checkCmd) Help() string {
	return "Judges the working tree, untracked files included, as the bot would judge a pull request. It changes nothing, and exits 0 if no rule trips or 42 if a person must look."
}

func (c checkCmd) Run(ctx context.Context, term *cli.Terminal) error {
	return checkout.With(ctx, func(here *checkout.Checkout) error {
		return check.Run(ctx, term, here, c.Options)
	})
}
