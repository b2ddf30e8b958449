package main

import (
	"context"

	"humangate/cmd/humangate/internal/check"
	"humangate/cmd/humangate/internal/checkout"
	"humangate/cmd/humangate/internal/cli"
)

type checkCmd struct {
	Base      string       `placeholder:"REF" help:"What to compare with, instead of the remote's default branch."`
	Head      string       `placeholder:"REF" help:"The commit to judge, instead of the working tree."`
	Threshold cli.Positive `placeholder:"N" help:"Gate at this many counted files, instead of the policy's number."`
	JSON      bool         `help:"Print JSON."`
}

func (checkCmd) Help() string {
	return "Judges the working tree, untracked files included, as the bot would judge a pull request. It changes nothing, and exits 0 if no rule trips or 42 if a person must look."
}

func (c checkCmd) Run(ctx context.Context, term *cli.Terminal) error {
	return checkout.With(ctx, func(here *checkout.Checkout) error {
		return check.Run(ctx, term, here, check.Options{Base: c.Base, Head: c.Head, Threshold: int(c.Threshold), JSON: c.JSON})
	})
}
