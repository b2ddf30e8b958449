package rest

import (
	"context"
	"errors"
	"time"
)

type patientKey struct{}

// patient is how a call waits for a rate limit.
type patient struct {
	done    context.Context
	approve func(until time.Time) bool
}

// Patient makes calls wait for a rate limit to end and then go on, each time that
// approve agrees. It is for commands, which have no later job to leave a call to.
//
// The wait ends with ctx, even in a call that [context.WithoutCancel] shields.
// The call then fails with its [*LimitedError], and has had no effect.
func Patient(ctx context.Context, approve func(until time.Time) bool) context.Context {
	return context.WithValue(ctx, patientKey{}, patient{ctx, approve})
}

// WaitOut reports whether err is a rate limit, and has been waited out as [Patient] says.
func WaitOut(ctx context.Context, err error) bool {
	limit, limited := errors.AsType[*LimitedError](err)
	p, ok := ctx.Value(patientKey{}).(patient)
	if !limited || !ok || p.done.Err() != nil || !p.approve(limit.Until) {
		return false
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.done, cancel)()
	return sleep(ctx, time.Until(limit.Until)) == nil
}
