package main

import (
	"context"
	"errors"

	"humangate/cmd/humangate/internal/cli"
)

type reviewCmd struct{}

func (*reviewCmd) Run(context.Context, *cli.Terminal) error { return errors.ErrUnsupported }
