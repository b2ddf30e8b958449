package main

import (
	"context"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/publish"
)

type publishCmd struct {
	publish.Options
}

func (publishCmd) Help() string {
	return "Judges all that a push would add to the remote branch: unpushed commits and the working tree. If a rule trips, it changes nothing and exits 42: show the output to a person, and stop."
}

func (c publishCmd) Run(ctx context.Context, term *cli.Terminal) error {
	return inCheckout(ctx, term, publish.Run, c.Options)
}
