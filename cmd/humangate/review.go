package main

import (
	"context"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/queue"
)

type reviewCmd struct{ queue.Options }

func (*reviewCmd) Help() string {
	return "Finds the gates that wait for your vote, oldest first, and asks about each: approve, ask for changes, deny, skip or quit. Gates with the same content are read once. " +
		"It needs your token in HUMANGATE_TOKEN, and outside a checkout HUMANGATE_GITEA_URL or HUMANGATE_GITHUB_URL. Without a terminal it only lists them."
}

func (c *reviewCmd) Run(ctx context.Context, term *cli.Terminal) error {
	return queue.Review(ctx, term, c.Options)
}
