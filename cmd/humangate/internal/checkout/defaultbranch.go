package checkout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/samber/lo"
)

// UsualDefaults are tried, in order, where nothing says which branch is the default.
var UsualDefaults = []string{"main", "master"}

// Default is a remote's default branch, as it was last fetched.
type Default struct {
	Ref              // zero if it was not found
	Remote  string   // empty if there is none, or it is not clear which
	Guessed bool     // neither git nor the remote has named it, so it is one of UsualDefaults
	Doubts  []string // what the user must be told of how it was chosen

	unknown error
}

// Unknown tells the user how to have the default branch found. It is nil if
// the checkout has no remote.
func (d Default) Unknown() error { return d.unknown }

// DefaultBranch is DefaultBranchOf the remote that the current branch fetches from.
func (c *Checkout) DefaultBranch(ctx context.Context) (d Default, err error) {
	branch, err := c.branch(ctx)
	own, remotes := c.config.remoteOf(branch), c.config.remotes()
	if err != nil || len(remotes) == 0 {
		return d, err
	}
	if own == "" {
		d.unknown = fmt.Errorf("it is not clear which remote is meant, of %s; choose with `git branch --set-upstream-to REMOTE/BRANCH`", strings.Join(remotes, ", "))
		return d, nil
	}
	if d, err = c.DefaultBranchOf(ctx, own); err != nil || d.Commit == "" {
		return d, err
	}
	for _, other := range lo.Without(lo.Intersect(remotes, usualTargets), own) {
		rival, err := c.recordOf(ctx, other)
		if err != nil {
			return d, err
		}
		if ref := rival.ref(rival.likeliest()); ref.Commit != "" && ref.Commit != d.Commit {
			d.Doubts = append(d.Doubts, fmt.Sprintf("Taking %s, though %s differs from it and may be where pull requests go.", d.Name, ref.Name))
		}
	}
	return d, nil
}

// DefaultBranchOf looks for a remote's default branch. git records its name
// once, and no fetch corrects that, so the remote is asked if there is a sign
// that the name is stale.
func (c *Checkout) DefaultBranchOf(ctx context.Context, remote string) (Default, error) {
	r, err := c.recordOf(ctx, remote)
	branch := r.likeliest()
	d := Default{Ref: r.ref(branch), Remote: remote, Guessed: branch != r.head,
		unknown: fmt.Errorf("the default branch of %s is not known here; fetch it and run `%s`", remote, c.RecordLine(remote))}
	if err != nil || branch == "" && r.head == "" {
		return d, err
	}
	missed, err := c.lastFetchMissed(ctx, remote, branch)
	if err != nil {
		return d, err
	}
	successor, err := c.successor(ctx, r, branch)
	switch dangling := r.head != "" && d.Guessed; {
	case err != nil:
		return d, err
	case !missed && !dangling && successor == "":
		if d.Guessed {
			d.Doubts = []string{fmt.Sprintf("Taking %s for the default branch; `%s` makes that certain.", d.Name, c.RecordLine(remote))}
		}
		return d, nil
	}

	live, unanswered := c.ask(ctx, remote)
	if unanswered == nil && live.Default == "" {
		unanswered = errors.New("its HEAD names no branch")
	}
	if unanswered == nil {
		return c.asNamed(ctx, d, r, live)
	}
	if missed && successor != "" {
		d.Ref = r.ref(successor)
	}
	if d.Commit != "" {
		d.Doubts = []string{fmt.Sprintf("Taking %s for the default branch, which may be wrong: %s did not say (%v). `%s` makes it certain.",
			d.Name, remote, unanswered, c.RecordLine(remote))}
	}
	return d, ctx.Err()
}

// asNamed corrects d by the remote's answer. A branch that was never fetched
// is brought into the scratch folder.
func (c *Checkout) asNamed(ctx context.Context, d Default, r record, live Branches) (_ Default, err error) {
	if live.Default != r.head {
		d.Doubts = []string{fmt.Sprintf("Taking %[1]s/%[2]s, which %[1]s says is its default branch; `%[3]s` records that.", d.Remote, live.Default, c.RecordLine(d.Remote))}
	}
	if d.Ref, d.Guessed = r.ref(live.Default), false; d.Commit != "" {
		return d, nil
	}
	d.Ref = Ref{d.Remote + "/" + live.Default, live.Tips[live.Default]}
	if _, err := c.quiet.unattended(fetchPatience).output(ctx, fetch("--", d.Remote, d.Commit)...); err != nil {
		return d, fmt.Errorf("the default branch is now %s, which can't be fetched (%w); run `%s`", d.Name, err, c.RecordLine(d.Remote))
	}
	return d, nil
}

// successor returns a branch with one of the usual names that has all of
// branch and more, as the new default has when the old one is left standing.
func (c *Checkout) successor(ctx context.Context, r record, branch string) (string, error) {
	for _, name := range UsualDefaults {
		if r.tips[branch] == "" || r.tips[name] == "" || r.tips[name] == r.tips[branch] {
			continue
		}
		if ahead, err := c.Contains(ctx, r.tips[name], r.tips[branch]); ahead || err != nil {
			return name, err
		}
	}
	return "", nil
}

// RecordLine returns the commands that fetch a remote's default branch and record its name.
func (c *Checkout) RecordLine(remote string) string {
	line := "git fetch %[1]s && git remote set-head %[1]s --auto"
	if c.Shallow {
		line = "git fetch --unshallow %[1]s && git remote set-head %[1]s --auto"
	}
	if !slices.ContainsFunc(c.config["remote."+remote+".fetch"], func(refspec string) bool { return strings.Contains(refspec, "*") }) {
		line = "git remote set-branches %[1]s '*' && " + line
	}
	return fmt.Sprintf(line, shellescape.Quote(remote))
}

// record is what the checkout has of a remote.
type record struct {
	remote string
	head   string            // the branch that git has for its default, which may be gone; or empty
	tips   map[string]string // commit by branch name
}

func (c *Checkout) recordOf(ctx context.Context, remote string) (record, error) {
	r, prefix := record{remote: remote, tips: map[string]string{}}, remotePrefix+remote+"/"
	list, err := c.quiet.output(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", prefix)
	if err != nil {
		return r, err
	}
	for line := range strings.Lines(list) {
		f := strings.Split(strings.TrimSuffix(line, "\n"), " ")
		name := strings.TrimPrefix(f[0], prefix)
		if r.tips[name] = f[1]; name == "HEAD" {
			r.head = strings.TrimPrefix(lo.CoalesceOrEmpty(f[2], name), prefix)
		}
	}
	if r.head == "" { // the list leaves out a HEAD whose branch is gone
		r.head, err = c.quiet.optional(ctx, "symbolic-ref", "--quiet", prefix+"HEAD")
		r.head = strings.TrimPrefix(r.head, prefix)
	}
	return r, err
}

// likeliest returns the default branch as far as r can tell, or "".
func (r record) likeliest() string {
	return lo.FindOrElse(append([]string{r.head}, UsualDefaults...), "", func(name string) bool { return r.tips[name] != "" })
}

func (r record) ref(branch string) Ref {
	if r.tips[branch] == "" {
		return Ref{}
	}
	return Ref{r.remote + "/" + branch, r.tips[branch]}
}
