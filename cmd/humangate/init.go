package main

import (
	"context"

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
	return inCheckout(ctx, term, propose.Run, c.Options)
}
