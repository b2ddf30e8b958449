package review

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/pull"
)

// Deny posts a [DenyCommand], and returns nil once the bot has accepted that.
func Deny(ctx context.Context, term *cli.Terminal, r *pull.Request, command string, patience time.Duration) error {
	v, err := tighten(ctx, r, command, patience)
	if err != nil {
		return err
	}
	if v.Pull.Closed {
		term.Printf("%s if %s is reopened, it needs a person's approval.\n", term.Red("Denied:"), r)
		return nil
	}
	term.Printf("%s %s stays red until a person approves it through a new gate.\n", term.Red("Denied:"), r)
	return nil
}

// tighten posts a command that says no, waits for the bot to accept it, and returns the verdict from before.
func tighten(ctx context.Context, r *pull.Request, command string, patience time.Duration) (pull.Verdict, error) {
	// Tightening is safe, so any sign that a bot is there will do.
	v, err := r.Verdict(ctx, cmp.Or(patience, pull.Brief), func(v pull.Verdict) bool { return v.Status.Signal != "" })
	botIsThere := v.Status.Signal != ""
	if err == nil && !botIsThere { // a push or a retarget may have left its status behind
		botIsThere, err = r.HasCard(ctx)
	}
	switch {
	case err != nil:
		return v, err
	case !botIsThere:
		return v, fmt.Errorf("%s has no status from the bot, so nothing was posted: the policy does not gate %s, or the bot is not running", r, v.Pull.Target)
	case v.Observing:
		return v, fmt.Errorf("the policy has `mode: observe`, in which the bot takes no commands, so nothing was posted; close %s instead", r)
	}
	_, err = r.Send(ctx, command, v, cmp.Or(patience, AnswerTime))
	return v, err
}
