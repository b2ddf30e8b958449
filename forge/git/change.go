package git

import (
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/meaning"
	"humangate/internal/meaning/rule"
)

// Query asks what a head would do to its target.
type Query struct {
	Head   string
	Target string
	Rules  string // the commit whose attributes apply
	Policy gate.Policy

	// Tag returns nil if a tag of a repository points to commit. name is owner/repo
	// for an action, and owner/repo/path for a reusable workflow, which may come from
	// another site. It may be called from several goroutines. The words of its error
	// are shown on the card. If it is nil, no new pin is routine.
	Tag func(ctx context.Context, name, tag, commit string) error
}

// Change gathers the facts that a verdict rests on. It reads the change's blobs
// only to pair renames with edits, for the policy's routine rules and guards,
// and to count lines if the policy limits them.
func (r *Repo) Change(ctx context.Context, q Query) (gate.Change, error) {
	c, moved, err := r.classify(ctx, q)
	if err != nil {
		return gate.Change{}, err
	}
	if err := r.checkPolicy(ctx, &c, q.Head); err != nil {
		return gate.Change{}, err
	}
	if err := r.pairRenames(ctx, &c); err != nil {
		return gate.Change{}, err
	}
	if meaning.Applies(q.Policy) {
		if c, err = r.judgeMeaning(ctx, q, c, moved); err != nil {
			return gate.Change{}, err
		}
	}
	if q.Policy.Lines > 0 {
		if err := r.countLines(ctx, &c); err != nil {
			return gate.Change{}, err
		}
	}
	return c, nil
}

// checkPolicy notes what is wrong with the policy at head, if c touches it.
func (r *Repo) checkPolicy(ctx context.Context, c *gate.Change, head string) error {
	if !slices.ContainsFunc(c.Files, touchesPolicy) {
		return nil
	}
	file, err := r.Policy(ctx, head)
	c.BreaksPolicy = file.Problem
	return err
}

func (r *Repo) countLines(ctx context.Context, c *gate.Change) error {
	_, err := r.diffWhatFits(ctx, c, counted(*c), 0)
	return err
}

// classify also returns the target's versions of the files that it has changed too.
func (r *Repo) classify(ctx context.Context, q Query) (c gate.Change, moved map[gate.Path]rule.Version, err error) {
	if err := checkIDs(q.Head, q.Target, q.Rules); err != nil {
		return c, nil, err
	}
	bases, err := r.mergeBases(ctx, q.Head, q.Target)
	if err != nil {
		return c, nil, err
	}
	rows, err := r.rows(ctx, bases, q.Head)
	if err != nil {
		return c, nil, err
	}
	moved, err = r.moved(ctx, bases, q.Target, rows, !meaning.Applies(q.Policy))
	if err != nil {
		return c, nil, err
	}
	generated, err := r.generated(ctx, q.Rules, rows, q.Policy)
	if err != nil {
		return c, nil, err
	}
	removed := lo.MapValues(moved, func(v rule.Version, _ gate.Path) bool { return !v.Exists() })
	c = gate.Classify(q.Policy, rows, generated, removed)
	c.Bases = bases
	return c, moved, nil
}

// touchesPolicy is also true of a file that makes the policy's path a folder.
func touchesPolicy(f gate.File) bool {
	top, _, _ := strings.Cut(string(f.Path), "/")
	return gate.Path(top) == gate.PolicyPath
}
