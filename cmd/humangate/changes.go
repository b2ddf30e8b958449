package main

import (
	"context"
	"time"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/pull"
	"humangate/cmd/humangate/internal/review"
)

type changesCmd struct {
	PullName
	Reason  cli.Prose   `required:"" placeholder:"TEXT" help:"What the author should change. It keeps its lines."`
	Read    string      `placeholder:"HASH" help:"You have read the change with this diff_sha256: mark its files as read, so that the next gate opens on what differs."`
	Timeout cli.Timeout `placeholder:"D" help:"Wait this long for the bot's answer, instead of 30s."`
}

func (*changesCmd) Help() string {
	return "Posts /changes as you, and exits 0 once the request stands. The author is told to make the change and push, which opens a new gate."
}

func (c *changesCmd) Run(ctx context.Context, term *cli.Terminal) error {
	changes, err := review.NewChanges(string(c.Reason), c.Read, time.Duration(c.Timeout))
	if err != nil {
		return err
	}
	return pull.With(ctx, term, c.PR, &c.Client, func(r *pull.Request) error { return review.RequestChanges(ctx, term, r, changes) })
}
