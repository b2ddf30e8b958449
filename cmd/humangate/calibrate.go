package main

import (
	"context"

	"humangate/cmd/humangate/internal/calibrate"
	"humangate/cmd/humangate/internal/cli"
)

type calibrateCmd struct {
	calibrate.Options
}

func (calibrateCmd) Help() string {
	return "Judges each commit of the default branch's first-parent history, or of HEAD's where there is no remote. It changes nothing."
}

func (c calibrateCmd) Run(ctx context.Context, term *cli.Terminal) error {
	return inCheckout(ctx, term, calibrate.Run, c.Options)
}
