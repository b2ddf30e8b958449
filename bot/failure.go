package bot

import (
	"context"
	"errors"
	"strings"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/bot/internal/worker"
	"humangate/forge"
	"humangate/forge/git"
	"humangate/gate"
)

const (
	// lasting is how long a failure goes on before the status shows it.
	lasting = 15 * time.Second
	// vanished is how long a pull request is not found before the bot gives it up.
	vanished = 24 * time.Hour
)

// failed ends a run that could not finish. It changes no verdict and uses up no
// command: the job is tried again, and a failure that lasts shows as an error status.
func (r *run) failed(ctx context.Context, cause error) error {
	r.metrics.Failures.WithLabelValues(r.id.Forge).Inc()
	r.log.Warn("a pull request could not be brought up to date; trying again",
		"repository", r.repo.FullName(), "number", r.id.Number, "error", cause)
	if r.out == nil {
		// What inspecting found was not stored, and must be found again.
		stored, err := r.id.Posting().Get(ctx, r.store)
		if err != nil {
			return err
		}
		stored.Announced = r.posting.Announced
		r.posting = stored
	}
	now, failing := time.Now(), &r.posting.Failing
	if failing.Since.IsZero() {
		failing.Since = r.now
	}
	age := now.Sub(failing.Since)
	next := now.Add(worker.Backoff(age, 500*time.Millisecond, time.Minute))
	certain := errors.Is(cause, git.ErrNoMergeBase) || errors.Is(cause, git.ErrTooLarge)
	if certain {
		next = now.Add(r.settings.Sweep) // only a push can end it
	}
	if limit, ok := errors.AsType[*forge.LimitedError](cause); ok && limit.Until.After(next) {
		next = limit.Until
	} else if certain || age >= lasting {
		if err := r.showFailure(ctx, cause); err != nil {
			r.log.Warn("the failure can't be shown either", "repository", r.repo.FullName(), "number", r.id.Number, "error", err)
			next = now.Add(worker.Backoff(age, 500*time.Millisecond, time.Minute))
		}
	}

	var tx store.Tx
	r.id.Posting().Put(&tx, r.posting)
	if r.facts.Pull.Number == 0 && errors.Is(cause, forge.ErrNotFound) && age > vanished {
		r.id.Open().Remove(&tx, openKey(r.id.Number))
		return r.finish(ctx, r.job, &tx)
	}
	if r.facts.Pull.Number != 0 && r.out == nil {
		// A push to its target may be the cure, so it must be found by that.
		open := records.Open{Number: r.id.Number, Target: r.facts.Pull.Target}
		if was := r.decision.Value; r.decision.Found() {
			open.DenialKey = gate.DenialKey(was.Pull.Target, was.Change)
		}
		r.id.Open().Add(&tx, openKey(r.id.Number), open)
	}
	r.id.Job().Schedule(&tx, next)
	return r.finish(ctx, r.job, &tx)
}

// showFailure turns the pull request's status into an error that names the cause.
func (r *run) showFailure(ctx context.Context, cause error) error {
	text, _, _ := strings.Cut(cause.Error(), "\n")
	pull := r.facts.Pull
	switch {
	case r.out != nil && (!r.commenting || r.out.Record.State.Green()):
		// Either the status itself can't be written, or it is right and only a comment is owed.
		return nil
	case r.out != nil:
		if r.posting.Failing.Card == "" {
			r.posting.Failing.Card = text
		}
		return r.postStatus(ctx)
	case pull.Number == 0:
		pull = r.guess()
	}
	if r.facts.Forge == "" {
		r.facts.Policy = r.lastValid
	}
	verdict := gate.Claim{Number: r.id.Number}
	judged := pull.Head != "" && !pull.Closed && r.facts.Policy.Gates(pull.Target, r.repo.DefaultBranch)
	if judged {
		verdict = r.errorClaim(text)
	}
	r.posting.Stakes = withStakes(r.posting.Stakes, r.stakes(pull, judged))
	if err := r.keep(ctx); err != nil {
		return err
	}
	return r.claimAll(ctx, pull, verdict)
}

func (r *run) errorClaim(cause string) gate.Claim {
	return gate.Claim{Number: r.id.Number, Status: gate.NewStatus(gate.Error, "Can't judge this: "+cause, r.link())}
}
