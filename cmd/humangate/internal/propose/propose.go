// Package propose writes a first policy from a repository's own history.
package propose

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/calibrate"
	"humangate/cmd/humangate/internal/checkout"
	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/interrupt"
	"humangate/gate"
)

// Options are the flags of "humangate init", as a kong grammar to embed.
type Options struct {
	Strict bool `help:"Gate every change."`
	Solo   bool `help:"Let a lone maintainer approve their own pull requests, and make every approval take a passkey."`
}

// proposal is a draft with what the history says of it.
type proposal struct {
	draft
	refused       []finding
	before, after calibrate.History
}

// Run writes the policy file, unless there is one, and explains it.
func Run(ctx context.Context, term *cli.Terminal, c *checkout.Checkout, o Options) error {
	if c.Root == "" {
		return errors.New("there is no working tree here to write the policy into; run this in a checkout")
	}
	file := filepath.Join(c.Root, string(gate.PolicyPath))
	if _, err := os.Lstat(file); err == nil {
		return fmt.Errorf("%s exists, and is left as it is; edit it, and try it with `humangate calibrate --policy %[1]s`", gate.PolicyPath)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	branch, err := calibrate.Branch(ctx, term, c)
	if err != nil {
		return err
	}
	files, err := filesOf(ctx, c, branch)
	if err != nil {
		return err
	}
	p, err := propose(o, files, func(policy gate.Policy) (calibrate.History, error) {
		histories, err := calibrate.Replayer{Term: term, Checkout: c, Branch: branch, Last: calibrate.DefaultLast}.Under(ctx, policy)
		return lo.FirstOrEmpty(histories), err
	})
	if err != nil {
		return err
	}
	if c.Shallow && len(p.before.Commits) < calibrate.DefaultLast {
		term.Notef("This clone is shallow; after `git fetch --unshallow` there is more to learn from.")
	}
	if err := create(ctx, file, p.text()); err != nil {
		return err
	}
	p.explain(term, branch)
	return nil
}

// filesOf refuses a branch with a policy, whose protections a new one would drop.
func filesOf(ctx context.Context, c *checkout.Checkout, branch checkout.Ref) ([]gate.Path, error) {
	if branch.Commit == "" {
		return nil, nil
	}
	files, err := c.Files(ctx, branch.Commit)
	if slices.Contains(files, gate.PolicyPath) {
		return nil, fmt.Errorf("%s has a %s, which a new one would replace; get it with `git checkout %.12s -- %[2]s`, and edit that", branch.Name, gate.PolicyPath, branch.Commit)
	}
	return files, err
}

func propose(o Options, files []gate.Path, replay func(gate.Policy) (calibrate.History, error)) (p proposal, err error) {
	p.draft = draft{Options: o, threshold: 1}
	if p.before, err = replay(gate.DefaultPolicy()); err != nil {
		return p, err
	}
	if !o.Strict {
		p.threshold = thresholds[0]
		p.exemptions, p.refused = lo.FilterReject(survey{files, p.before}.findings(), func(f finding, _ int) bool { return f.refusal == "" })
	}
	policy, err := p.policy()
	if err != nil {
		return p, err
	}
	if p.after, err = replay(policy); err != nil || o.Strict {
		return p, err
	}
	p.threshold = thresholdFor(p.after)
	p.after = p.after.WithThreshold(p.threshold)
	return p, nil
}

// create leaves no file if it can't write a whole one, or has been interrupted.
func create(ctx context.Context, name, text string) error {
	defer interrupt.Hold()()
	if err := ctx.Err(); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
