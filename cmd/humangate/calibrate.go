package main

import (
	"cmp"
	"context"

	"humangate/cmd/humangate/internal/calibrate"
	"humangate/cmd/humangate/internal/checkout"
	"humangate/cmd/humangate/internal/cli"
)

type calibrateCmd struct {
	Last   cli.Positive `placeholder:"N" help:"Replay this many commits, instead of 500."`
	Policy string       `placeholder:"FILE" help:"Try this policy, instead of the default branch's."`
	JSON   bool         `help:"Print JSON."`
}

func (calibrateCmd) Help() string {
	return "Judges each commit of the default branch's first-parent history, or of HEAD's where there is no remote. It changes nothing."
}

func (c calibrateCmd) Run(ctx context.Context, term *cli.Terminal) error {
	return checkout.With(ctx, func(here *checkout.Checkout) error {
		return calibrate.Run(ctx, term, here, calibrate.Options{Last: cmp.Or(int(c.Last), calibrate.DefaultLast), Policy: c.Policy, JSON: c.JSON})
	})
}
