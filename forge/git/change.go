package git

import (
	"context"
	"slices"
	"strings"

	"humangate/gate"
)

// Query asks what a head would do to its target.
type Query struct {
	Head   string
	Target string
	Rules  string // the commit whose attributes apply
	Policy gate.Policy
}

// Change gathers the facts that a verdict rests on. It reads the change's blobs
// only to pair renames with edits, and to count lines if the policy limits them.
func (r *Repo) Change(ctx context.Context, q Query) (gate.Change, error) {
	c, err := r.classify(ctx, q)
	if err != nil {
		return gate.Change{}, err
	}
	if err := r.checkPolicy(ctx, &c, q.Head); err != nil {
		return gate.Change{}, err
	}
	if err := r.pairRenames(ctx, &c); err != nil {
		return gate.Change{}, err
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

func (r *Repo) classify(ctx context.Context, q Query) (gate.Change, error) {
	if err := checkIDs(q.Head, q.Target, q.Rules); err != nil {
		return gate.Change{}, err
	}
	bases, err := r.mergeBases(ctx, q.Head, q.Target)
	if err != nil {
		return gate.Change{}, err
	}
	rows, err := r.rows(ctx, bases, q.Head)
	if err != nil {
		return gate.Change{}, err
	}
	removed, err := r.removed(ctx, bases, q.Target, rows)
	if err != nil {
		return gate.Change{}, err
	}
	generated, err := r.generated(ctx, q.Rules, rows)
	if err != nil {
		return gate.Change{}, err
	}
	c := gate.Classify(q.Policy, rows, generated, removed)
	c.Bases = bases
	return c, nil
}

// touchesPolicy is also true of a file that makes the policy's path a folder.
func touchesPolicy(f gate.File) bool {
	top, _, _ := strings.Cut(string(f.Path), "/")
	return gate.Path(top) == gate.PolicyPath
}
