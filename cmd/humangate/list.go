package main

import (
	"context"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/overview"
)

type listCmd struct {
	State []string     `short:"s" default:"open" enum:"open,all,waiting,narrowed,changes_requested,approved,denied,expired,ended" placeholder:"STATE" help:"Any of ${enum} (default: open, which is waiting or narrowed)."`
	Limit cli.Positive `short:"L" default:"50" placeholder:"N" help:"At most so many, the newest first (default: ${default})."`
	overview.Options
}

func (c *listCmd) Run(ctx context.Context, term *cli.Terminal) error {
	return overview.List(ctx, term, &c.Options, c.State, int(c.Limit))
}
