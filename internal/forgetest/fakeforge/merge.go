package fakeforge

import (
	"context"
	"errors"

	"humangate/forge"
)

func (c merger) TryMerge(ctx context.Context, ref forge.Repo, number int, head string) error {
	err := c.Merge(ctx, ref, number, head)
	if _, declined := errors.AsType[*forge.DeclinedError](err); !declined && errors.Is(err, forge.ErrRefused) {
		return &forge.DeclinedError{Why: err.Error(), Pending: c.lacksCheck(ref, number)}
	}
	return err
}

// lacksCheck reports whether a pull request's required check has yet to pass.
func (c merger) lacksCheck(ref forge.Repo, number int) bool {
	defer c.forge.lock()()
	r, err := c.forge.repo(ref)
	if err != nil {
		return false
	}
	p, err := r.findPull(number)
	return err == nil && !r.passes(p.Head, p.Target)
}
