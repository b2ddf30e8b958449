package main

import (
	"context"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/merging"
	"humangate/cmd/humangate/internal/pull"
)

type mergeCmd struct {
	PullName
	merging.Options
}

func (*mergeCmd) Help() string {
	return "Posts /merge as you, and exits 0 once the pull request is merged, or with --when-green once the bot has agreed to merge it. " +
		"Exits 42 if it waits for a person, 43 if the answer was no, and 1 if the merge is refused."
}

func (c *mergeCmd) Run(ctx context.Context, term *cli.Terminal) error {
	return pull.With(ctx, term, c.PR, &c.Client, func(r *pull.Request) error { return merging.Merge(ctx, term, r, c.Options) })
}
