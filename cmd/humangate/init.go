package main

import (
	"context"

	"humangate/cmd/humangate/internal/checkout"
	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/propose"
)

type initCmd struct {
	propose.Options
}

func (initCmd) Help() string {
	return "Proposes exemptions and a threshold so that about one change in ten, or fewer, needs a person. It drops no protection, and never overwrites a policy."
}

func (c initCmd) Run(ctx context.Context, term *cli.Terminal) error {
	return checkout.With(ctx, func(here *checkout.Checkout) error {
		return propose.Run(ctx, term, here, c.Options)
	})
}
