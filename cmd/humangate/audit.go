package main

import (
	"context"

	"humangate/cmd/humangate/internal/botapi"
	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/overview"
)

type auditCmd struct {
	PR    overview.PullName `name:"pr" placeholder:"PR" help:"Only this pull request: OWNER/NAME#N, or a number with --repo."`
	Gate  string            `placeholder:"ID" help:"Only this gate."`
	Type  []string          `placeholder:"TYPE" help:"Only these types of event, such as approved,denied."`
	Actor string            `placeholder:"LOGIN" help:"Only what this person did."`
	Limit cli.Positive      `short:"L" default:"50" placeholder:"N" help:"At most so many, the newest first (default: ${default})."`
	overview.Options
}

func (c *auditCmd) Run(ctx context.Context, term *cli.Terminal) error {
	return overview.Audit(ctx, term, &c.Options, c.PR, botapi.Filter{GateID: c.Gate, Types: c.Type, Actor: c.Actor}, int(c.Limit))
}
