package main

import (
	"context"
	"errors"

	"humangate/cmd/humangate/internal/cli"
)

type mergeCmd struct{}

func (*mergeCmd) Run(context.Context, *cli.Terminal) error { return errors.ErrUnsupported }
