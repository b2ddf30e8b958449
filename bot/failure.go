package bot

import (
	"context"
	"errors"
	"slices"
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
	// vanished is how long a repository or a commit is out of reach before the bot gives it up.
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
	if r.facts.Pull.Number == 0 && errors.Is(cause, forge.ErrNotFound) && age >= lasting && (age > vanished || r.unlisted(ctx)) {
		return r.giveUp(ctx)
	}
	soon := now.Add(worker.Backoff(age, 500*time.Millisecond, time.Minute))
	next, show := soon, age >= lasting
	if errors.Is(cause, git.ErrNoMergeBase) || errors.Is(cause, git.ErrTooLarge) {
		next, show = now.Add(r.settings.Sweep), true // only a push can end it
	}
	if limit, ok := errors.AsType[*forge.LimitedError](cause); ok && limit.Until.After(next) {
		// If the API has answered, the limit may be git's alone, and leave room for a status.
		next, show = limit.Until, r.facts.Pull.Number != 0 && r.out == nil && limit.Until.Sub(failing.Since) >= lasting
	}
	if show {
		if err := r.showFailure(ctx, cause); err != nil {
			r.log.Warn("the failure can't be shown either", "repository", r.repo.FullName(), "number", r.id.Number, "error", err)
			next = soon
		}
	}

	var tx store.Tx
	r.id.Posting().Put(&tx, r.posting)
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

// unlisted reports whether the repository is there, and has no such open pull request.
func (r *run) unlisted(ctx context.Context) bool {
	repo, err := r.forge.Repo(ctx, r.repo)
	if err != nil {
		return false
	}
	open, err := r.forge.OpenPulls(ctx, repo)
	return err == nil && !slices.Contains(open, r.id.Number)
}

// giveUp lets go of a pull request that has been deleted, so that its verdict
// binds no twin. Its record and inbox stay, in case a sweep finds it again.
func (r *run) giveUp(ctx context.Context) error {
	r.log.Warn("a pull request is gone", "repository", r.repo.FullName(), "number", r.id.Number)
	r.groups = nil
	if err := r.claimAll(ctx, gate.Pull{}, gate.Claim{}); err != nil {
		return err
	}
	var tx store.Tx
	r.id.Posting().Put(&tx, r.posting)
	if r.leftGreen != nil {
		r.id.Job().Schedule(&tx, time.Now().Add(time.Minute))
	} else {
		r.id.Open().Remove(&tx, openKey(r.id.Number))
	}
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
		if verdict = r.errorClaim(text); r.stillObserves(ctx) {
			verdict.State, verdict.Status = gate.Clear, gate.NewStatus(gate.Success, "Observing only; can't judge this: "+text, r.link())
		}
	}
	r.posting.Stakes = withStakes(r.posting.Stakes, r.stakes(pull, judged))
	if err := r.keep(ctx); err != nil {
		return err
	}
	err := r.claimAll(ctx, pull, verdict)
	return errors.Join(err, r.leftGreen)
}

// stillObserves reports whether the policy had mode: observe, and has it now.
// One that can't be read may have gone back to enforce.
func (r *run) stillObserves(ctx context.Context) bool {
	return r.facts.Policy.Observe &&
		r.fetchNeed(ctx, r.repo, need{rules: r.repo.DefaultBranch}) == nil && r.readPolicy(ctx) == nil &&
		r.facts.Policy.Observe && r.facts.PolicyProblem == ""
}

func (r *run) errorClaim(cause string) gate.Claim {
	return gate.Claim{Number: r.id.Number, Status: gate.NewStatus(gate.Error, "Can't judge this: "+cause, r.link())}
}
