// Package merging is the command "humangate merge". The bot merges; this only asks it to.
package merging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/pull"
	"humangate/cmd/humangate/internal/review"
	"humangate/gate"
)

// answerTime outlasts the half minute that the bot takes to be sure of a conflict.
const answerTime = 2 * time.Minute

// Options are the flags of "humangate merge", as a kong grammar to embed.
type Options struct {
	WhenGreen bool        `help:"Have it merged once it is approved and the other required checks pass, and don't wait for that."`
	Timeout   cli.Timeout `placeholder:"D" help:"Wait this long for the bot's answer, instead of 2m."`
}

// Merge asks the bot to merge. It returns nil only once the pull request is merged, or the bot has agreed to merge it when green.
func Merge(ctx context.Context, term *cli.Terminal, r *pull.Request, o Options) error {
	if !r.BotMerges() {
		return fmt.Errorf("the bot merges only on Gitea, so nothing was posted; use the merge button or auto-merge, which waits for the gate, at %s", r.URL())
	}
	v, err := r.Verdict(ctx, cmp.Or(time.Duration(o.Timeout), pull.Brief), pull.Settled)
	switch {
	case err != nil:
		return err
	case v.State == pull.Merged:
		term.Printf("%s is merged already.\n", r)
		return nil
	case v.State == gate.Waiting && !v.Blocked && !o.WhenGreen:
		return explain(ctx, term, r, "Nothing was posted, since it is not approved. With --when-green the bot merges it once it is.")
	case !v.State.Green() && (v.State != gate.Waiting || v.Blocked):
		return explain(ctx, term, r, "Nothing was posted, since it can't be merged as it stands.")
	}
	if err := checkMergeable(ctx, r, v); err != nil {
		return err
	}
	answer, err := r.SendMerge(ctx, o.WhenGreen, v.Bot, cmp.Or(time.Duration(o.Timeout), answerTime))
	switch now := answer.Verdict; {
	case err != nil:
		return err
	case now.State == pull.Merged:
		term.Printf("%s %s at %.10s, into %s.\n", term.Green("Merged:"), r, now.Pull.Head, gate.Visible(now.Pull.Target))
	case answer.Refusal == "":
		term.Printf("%s %s merges into %s once %s. A different change cancels that, and the bot then says so at %s\n",
			term.Yellow("A merge waits:"), r, gate.Visible(now.Pull.Target), awaited(now), r.URL())
	case now.State.Green(), now.State == gate.Waiting && o.WhenGreen:
		return errors.New(answer.Refusal)
	default: // a push or a decision has come first
		return explain(ctx, term, r, answer.Refusal)
	}
	return nil
}

func awaited(v pull.Verdict) string {
	if v.State.Green() {
		return "the other required checks pass"
	}
	return "it is approved and the other required checks pass"
}

// checkMergeable returns what, besides the gate's state, would make the bot refuse.
func checkMergeable(ctx context.Context, r *pull.Request, v pull.Verdict) error {
	switch {
	case v.Observing:
		return fmt.Errorf("the policy has `mode: observe`, in which the bot takes no commands, so nothing was posted; merge it at %s", r.URL())
	case v.Pull.Draft:
		return fmt.Errorf("%s is a draft, so nothing was posted; mark it as ready first", r)
	}
	writes, err := r.MayWrite(ctx)
	if err == nil && !writes {
		err = fmt.Errorf("you don't have write access to %s, so nothing was posted; ask someone who has", v.Repo.FullName())
	}
	return err
}

// explain shows the pull request as "humangate status" does, and returns that exit code, but never success.
func explain(ctx context.Context, term *cli.Terminal, r *pull.Request, why string) error {
	term.Notef("%s", gate.Visible(why))
	return cmp.Or[error](review.Status(ctx, term, r, review.StatusOptions{Timeout: cli.Timeout(time.Second)}), cli.ExitFailed)
}
