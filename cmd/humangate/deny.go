package main

import (
	"context"
	"time"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/pull"
	"humangate/cmd/humangate/internal/review"
)

type denyCmd struct {
	PullName
	Reason  cli.Prose   `required:"" placeholder:"TEXT" help:"Why, for the author to read."`
	Timeout cli.Timeout `placeholder:"D" help:"Wait this long for the bot's answer, instead of 30s."`
}

func (*denyCmd) Help() string {
	return "Posts /deny as you, and exits 0 once the denial stands. It also takes an approval back."
}

func (c *denyCmd) Run(ctx context.Context, term *cli.Terminal) error {
	command, err := review.DenyCommand(string(c.Reason))
	if err != nil {
		return err
	}
	return pull.With(ctx, term, c.PR, &c.Client, func(r *pull.Request) error { return review.Deny(ctx, term, r, command, time.Duration(c.Timeout)) })
}
