package pull

import (
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"humangate/forge"
	"humangate/gate"
)

// Brief is how long the bot is given to catch up with a push.
const Brief = 15 * time.Second

// read asks the forge once.
func (r *Request) read(ctx context.Context) (v Verdict, comments []forge.Comment, err error) {
	defer func() {
		if err != nil {
			err = r.client.advise(fmt.Errorf("%s: %w", r, err))
		}
	}()
	if v.Repo, v.Pull, err = r.client.Pull(ctx, r.repo, r.number); err != nil {
		return v, nil, err
	}
	r.repo, v.Context = v.Repo, gate.Context(v.Pull.Target, v.Repo.DefaultBranch)
	shown, err := r.client.Status(ctx, r.repo, v.Pull.Head, v.Context)
	if err != nil {
		return v, nil, err
	}
	if v.Status = shown.Status; shown.By.ID != 0 {
		if comments, err = r.client.Comments(ctx, r.repo, r.number); err != nil {
			return v, nil, err
		}
	}
	if v = v.judge(shown.By, comments); v.State == None {
		return v, comments, nil
	}
	if v.Twin != 0 && v.State == gate.ChangesRequested {
		if v.TwinAsked, err = r.askedOfTwin(ctx, v); err != nil {
			return v, nil, err
		} else if len(v.TwinAsked) == 0 {
			v.Doubt = fmt.Sprintf("The card of #%d does not agree with the status", v.Twin)
		}
	}
	lags, err := r.client.lags(ctx, r.repo, v.Pull)
	if lags {
		v = v.doubted("The forge has not caught up with a push to the branch")
	}
	return v, comments, err
}

// poll calls try, at least once, until it is done or the deadline has passed; a
// zero deadline never does. It rides out failures that may pass, but returns
// one that is the last thing it saw.
func poll(ctx context.Context, deadline time.Time, longestPause time.Duration, try func() (done bool, err error)) error {
	pauses := backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, Multiplier: 1.5, MaxInterval: longestPause}
	for {
		done, err := try()
		if done && err == nil || lasting(err) {
			return err
		}
		pause := pauses.NextBackOff()
		if !deadline.IsZero() {
			if pause = min(pause, time.Until(deadline)); pause <= 0 {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// Settled accepts a verdict that leaves no doubt.
func Settled(v Verdict) bool { return v.Doubt == "" }

// Verdict asks until enough accepts a verdict, and returns the last one if patience runs out first.
func (r *Request) Verdict(ctx context.Context, patience time.Duration, enough func(Verdict) bool) (v Verdict, err error) {
	deadline := time.Now().Add(patience)
	// A forge that can't be reached at all is not waited for.
	if v, _, err = r.read(ctx); err != nil || enough(v) {
		return v, err
	}
	err = poll(ctx, deadline, time.Second, func() (done bool, err error) {
		v, _, err = r.read(ctx)
		return enough(v), err
	})
	return v, err
}

// Decision waits until the gate no longer waits for a person, or until the deadline, if
// there is one. It follows pushes, each of which has a minute to be judged.
func (r *Request) Decision(ctx context.Context, deadline time.Time) (v Verdict, err error) {
	lastSure := time.Now()
	err = poll(ctx, deadline, 10*time.Second, func() (done bool, err error) {
		if v, _, err = r.read(ctx); err != nil || Settled(v) || v.State == gate.Waiting {
			lastSure = time.Now()
			return v.State != gate.Waiting, err
		}
		return time.Since(lastSure) > time.Minute, nil
	})
	return v, err
}
