package main

import (
	"context"
	"time"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/pull"
	"humangate/cmd/humangate/internal/review"
)

type approveCmd struct {
	PullName
	Digest string   `placeholder:"DIGEST" help:"Approve the gate with this digest, which you have read elsewhere, without asking."`
	Only   []string `placeholder:"PATTERN" sep:"none" help:"Approve only the files that match; the rest must go. It can be repeated."`
	review.ReadingOptions
	Timeout cli.Timeout `placeholder:"D" help:"Wait this long for the bot's answer, instead of 30s."`
}

func (*approveCmd) Help() string {
	return "Shows the card and git's diff, less what repeats and what you have marked as read, asks, and posts /approve as you. Without a terminal and without --digest it approves nothing and exits 42."
}

func (c *approveCmd) Run(ctx context.Context, term *cli.Terminal) error {
	approval, err := review.NewApproval(c.Digest, c.Only, time.Duration(c.Timeout), c.ReadingOptions)
	if err != nil {
		return err
	}
	return pull.With(ctx, term, c.PR, &c.Client, func(r *pull.Request) error { return review.Approve(ctx, term, r, approval) })
}
