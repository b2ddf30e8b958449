// Package calibrate replays a repository's history through a policy, to show
// how often it would have asked for a person.
package calibrate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/samber/lo"
	"github.com/schollz/progressbar/v3"

	"humangate/cmd/humangate/internal/checkout"
	"humangate/cmd/humangate/internal/cli"
	"humangate/forge/git"
	"humangate/gate"
)

// DefaultLast is how many commits are replayed unless the user says otherwise.
const DefaultLast = 500

// Branch returns the remote's default branch, or else HEAD. It has no commit in
// a new repository.
func Branch(ctx context.Context, term *cli.Terminal, c *checkout.Checkout) (checkout.Ref, error) {
	remote, err := c.DefaultBranch(ctx)
	for _, doubt := range remote.Doubts {
		term.Notef("%s", doubt)
	}
	if err != nil || remote.Commit != "" {
		return remote.Ref, err
	}
	head, err := c.Resolve(ctx, "HEAD")
	if remote.Unknown() != nil && head != "" {
		term.Notef("Taking HEAD, because %v.", remote.Unknown())
	}
	return checkout.Ref{Name: "HEAD", Commit: head}, err
}

// History is a branch's commits under a policy, newest first.
type History struct {
	Policy  gate.Policy
	Commits []Commit
}

// Commit is one change, with the reasons why it would have needed a person.
type Commit struct {
	git.Commit
	Reasons []gate.Reason
}

// Has reports whether one of the commit's reasons has that cause.
func (c Commit) Has(cause gate.Cause) bool {
	return slices.ContainsFunc(c.Reasons, func(r gate.Reason) bool { return r.Cause == cause })
}

// Replay judges the last commits of a branch, and shows its progress on a terminal.
func Replay(ctx context.Context, term *cli.Terminal, c *checkout.Checkout, branch checkout.Ref, last int, p gate.Policy) (History, error) {
	h := History{Policy: p}
	if branch.Commit == "" {
		return h, nil
	}
	debug.SetGCPercent(400) // nearly all that a replay allocates stays in use, so collecting finds little
	screen := io.Discard
	if cli.IsTerminal(term.Err) && os.Getenv("TERM") != "dumb" {
		screen = term.Err
	}
	bar := progressbar.NewOptions(last, progressbar.OptionSetWriter(screen), progressbar.OptionShowCount(),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(100*time.Millisecond))
	var commits []git.Commit
	err := c.NeedHistory(ctx, branch.Commit, last)
	if err == nil {
		commits, err = c.History(ctx, branch.Commit, last, p, func() { _ = bar.Add(1) }) // Finish reports a screen that fails
	}
	for _, commit := range commits {
		h.Commits = append(h.Commits, Commit{commit, gate.Reasons(p, commit.Change)})
	}
	return h, errors.Join(err, bar.Finish())
}

// Share is a part of the commits.
type Share struct {
	Gated   int     `json:"gated"`
	Percent float64 `json:"percent"`
}

func (s Share) String() string {
	switch {
	case s.Gated > 0 && s.Percent < 1:
		return "<1%"
	case s.Percent > 99 && s.Percent < 100:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", s.Percent)
}

// Where returns the share of the commits for which gated holds.
func (h History) Where(gated func(Commit) bool) Share {
	n := lo.CountBy(h.Commits, gated)
	return Share{Gated: n, Percent: 100 * float64(n) / float64(max(len(h.Commits), 1))}
}

// At returns the share that is gated if the policy has that threshold.
func (h History) At(threshold int) Share {
	return h.Where(func(c Commit) bool {
		return c.Change.Weight() >= threshold ||
			slices.ContainsFunc(c.Reasons, func(r gate.Reason) bool { return r.Cause != gate.CauseThreshold })
	})
}

// WithThreshold returns the history as it would be under that threshold.
func (h History) WithThreshold(threshold int) History {
	h.Policy.Threshold, h.Commits = threshold, slices.Clone(h.Commits)
	for i, c := range h.Commits {
		h.Commits[i].Reasons = gate.Reasons(h.Policy, c.Change)
	}
	return h
}
