package fakeforge

import (
	"context"
	"errors"
	"strings"

	"humangate/forge"
)

func (c merger) TryMerge(ctx context.Context, ref forge.Repo, number int, head string) error {
	err := c.Merge(ctx, ref, number, head)
	if _, declined := errors.AsType[*forge.DeclinedError](err); !declined && errors.Is(err, forge.ErrRefused) {
		return &forge.DeclinedError{Why: err.Error(), Pending: strings.Contains(err.Error(), "required check")}
	}
	return err
}
