package main

import (
	"context"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/overview"
)

type statsCmd struct {
	overview.Options
}

func (statsCmd) Help() string { return "Without --since it covers 30 days." }

func (c *statsCmd) Run(ctx context.Context, term *cli.Terminal) error {
	return overview.Stats(ctx, term, &c.Options)
}
