package main

import (
	"context"
	"log/slog"

	"humangate/bot"
	"humangate/cmd/humangate/internal/cli"
	"humangate/config"
)

type serveCmd struct {
	config.Server
}

func (c *serveCmd) Run(ctx context.Context, term *cli.Terminal) error {
	warnings, err := c.Load()
	if err != nil {
		return cli.Usagef("%v", err)
	}
	log := slog.New(slog.NewTextHandler(term.Err, nil))
	for _, warning := range warnings {
		log.Warn(warning)
	}
	return bot.Serve(ctx, &c.Server, log)
}
