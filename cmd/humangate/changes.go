package main

import (
	"context"
	"errors"

	"humangate/cmd/humangate/internal/cli"
)

type changesCmd struct{}

func (*changesCmd) Run(context.Context, *cli.Terminal) error { return errors.ErrUnsupported }
