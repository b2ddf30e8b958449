package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/check"
	"humangate/cmd/humangate/internal/checkout"
	"humangate/forge/git"
	"humangate/gate"
)

// rulesBranch is the remote's default branch. Where its HEAD names none, it is
// the likeliest one, and in an empty remote the one that this push will create.
func (p *publication) rulesBranch() string {
	exists := func(name string) bool { return p.live.Tips[name] != "" }
	return lo.FindOrElse(append([]string{p.live.Default}, checkout.UsualDefaults...), p.to.Branch, exists)
}

// checkNames says where a name may not mean what the user takes it for. It is
// an error if the push would bring back a default branch that was renamed,
// which the policy no longer gates.
func (p *publication) checkNames(ctx context.Context) error {
	if p.live.Default == "" && p.rules().Commit != "" {
		p.term.Notef("Taking %s for the default branch, since the HEAD of %s names none.", p.rules().Name, p.to.Remote)
	}
	if p.tip() != "" || p.rules().Commit == "" {
		return nil
	}
	if renamed, err := p.WasDefault(ctx, p.to); err != nil {
		return err
	} else if renamed {
		return fmt.Errorf("this branch follows %s, which is gone, so nothing was committed or pushed; the default branch is %s. "+
			"To follow that, run `%[3]s && git branch --move %[4]s && git branch --set-upstream-to %[5]s`; to make the old one again, `git branch --unset-upstream`",
			p.to, p.rulesBranch(), p.RecordLine(p.to.Remote), quote(p.rulesBranch()), quote(p.rules().Name))
	}
	deleted, err := p.Follows(ctx, p.to)
	if deleted {
		p.term.Notef("This branch follows %s, which was deleted or renamed. Publishing makes it again.", p.to)
	}
	return err
}

func (p *publication) rules() checkout.Ref { return p.ref(p.rulesBranch()) }

func (p *publication) ref(branch string) checkout.Ref {
	if p.live.Tips[branch] == "" {
		return checkout.Ref{}
	}
	return checkout.Ref{Name: p.to.Remote + "/" + branch, Commit: p.live.Tips[branch]}
}

// gates reports whether the policy covers the destination. A branch that may be
// the default counts as that.
func (p *publication) gates(policy gate.Policy) bool {
	mayBeDefault := p.live.Default == "" && slices.Contains(checkout.UsualDefaults, p.to.Branch)
	return policy.Gates(p.to.Branch, p.rulesBranch()) || mayBeDefault && policy.Gates(p.to.Branch, p.to.Branch)
}

// judge looks at all that the push would add. A new branch is compared with the
// default branch, or with nothing if they share no history.
func (p *publication) judge(ctx context.Context) (v check.Verdict, ungated bool, err error) {
	q := check.Question{Head: p.snapshot.Commit, Target: p.ref(p.to.Branch), Rules: p.rules(), Threshold: int(p.Threshold)}
	if p.tip() == "" {
		q.Target = q.Rules
	}
	if v, err = check.Judge(ctx, p.Checkout, q); errors.Is(err, git.ErrNoMergeBase) && p.tip() == "" {
		q.Target = checkout.Ref{}
		v, err = check.Judge(ctx, p.Checkout, q)
	}
	switch {
	case err != nil:
		return v, false, err
	case !v.Repairs && !p.gates(v.Policy): // an invalid policy can't say which branches it spares
		v.Gated, v.Reasons = false, []gate.Reason{}
		return v, true, nil
	case v.Change.BreaksPolicy != "":
		return v, false, fmt.Errorf("this change would leave %s invalid (%s), so nothing was committed or pushed; repair the file", gate.PolicyPath, v.Change.BreaksPolicy)
	}
	return v, false, nil
}
