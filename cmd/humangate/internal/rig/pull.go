package rig

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"humangate/forge/forgetest"
	"humangate/gate"
)

// Pull is a pull request in a story.
type Pull struct {
	Number  int
	Branch  string
	Context string // of the status; set it after a retarget, or for a target with capitals

	story *Story
	t     testing.TB
}

// Head returns the head commit, as the forge has it now.
func (p *Pull) Head() string {
	p.t.Helper()
	return p.story.Repo.Pull(p.t, p.Number).Head
}

// Push has the agent add a commit with files, and returns the new head.
func (p *Pull) Push(files map[string]string) string {
	p.t.Helper()
	p.story.Work.Git(p.t, "checkout", "--quiet", p.Branch)
	return p.ForcePush(p.story.Work.Commit(p.t, files))
}

// Rebase has the agent rebase onto the target's live tip, and returns the new head.
func (p *Pull) Rebase() string {
	p.t.Helper()
	s := p.story
	s.Work.Git(p.t, "rebase", "--quiet", s.fetch(s.Work, s.Repo.Pull(p.t, p.Number).Target), p.Branch)
	return p.ForcePush(s.Work.Git(p.t, "rev-parse", "HEAD"))
}

// ForcePush makes a commit id of the agent's working copy the head, and returns
// it. If the pull request is open, it waits until the forge shows that head.
func (p *Pull) ForcePush(commit string) string {
	p.t.Helper()
	s := p.story
	s.Work.Branch(p.t, p.Branch, commit)
	s.Work.PushTo(p.t, s.Repo.CloneURL(s.Agent), p.Branch)
	p.wait("the head "+commit, func() bool {
		pull := s.Repo.Pull(p.t, p.Number)
		return pull.Closed || pull.Head == commit
	})
	return commit
}

// Merge reports whether the forge let the account merge.
func (p *Pull) Merge(as forgetest.Account) bool {
	p.t.Helper()
	return p.story.Repo.Merge(p.t, as, p.Number)
}

// StatusOf returns the newest status of a commit under Context, or a zero one.
func (p *Pull) StatusOf(commit string) forgetest.Status {
	p.t.Helper()
	for _, status := range slices.Backward(p.story.Repo.Statuses(p.t, commit)) {
		if status.Context == p.Context {
			return status
		}
	}
	return forgetest.Status{}
}

// Status returns the status of the live head, without waiting for one.
func (p *Pull) Status() forgetest.Status {
	p.t.Helper()
	return p.StatusOf(p.Head())
}

// WaitSignal waits until the live head's newest status is the bot's and shows signal.
func (p *Pull) WaitSignal(signal gate.Signal) gate.Status {
	p.t.Helper()
	return p.WaitSignalOn(p.Head(), signal)
}

// WaitSignalOn is WaitSignal for any commit, such as an earlier head.
func (p *Pull) WaitSignalOn(commit string, signal gate.Signal) gate.Status {
	p.t.Helper()
	var status forgetest.Status
	p.wait(fmt.Sprintf("the bot's %s under %q on %s", signal, p.Context, commit), func() bool {
		status = p.StatusOf(commit)
		return status.Signal == signal && status.Creator.ID == p.story.Cast.Bot.ID
	})
	return status.Status
}

// NeverGreenOn fails the test if the bot has ever given the commit a success under Context.
func (p *Pull) NeverGreenOn(commit string) {
	p.t.Helper()
	for _, status := range p.story.Repo.Statuses(p.t, commit) {
		if status.Context == p.Context && status.Signal == gate.Success && status.Creator.ID == p.story.Cast.Bot.ID {
			p.t.Fatalf("%s has been green\n%s", commit, p.describe())
		}
	}
}

// Blocked fails the test if the forge lets the agent merge.
func (p *Pull) Blocked() {
	p.t.Helper()
	if p.Merge(p.story.Agent) {
		p.t.Fatalf("the pull request was merged\n%s", p.describe())
	}
}

// wait fails with all that a person would see on the pull request.
func (p *Pull) wait(what string, done func() bool) {
	p.t.Helper()
	if !forgetest.Poll(done) {
		p.t.Fatalf("waited %s for %s\n%s", forgetest.Patience, what, p.describe())
	}
}

func (p *Pull) describe() string {
	p.t.Helper()
	repo := p.story.Repo
	pull := repo.Pull(p.t, p.Number)
	lines := []string{fmt.Sprintf("%s has %+v", repo.Ref().FullName(), pull)}
	for _, s := range repo.Statuses(p.t, pull.Head) {
		lines = append(lines, fmt.Sprintf("status %q by %s: %s, %q", s.Context, s.Creator.Login, s.Signal, s.Description))
	}
	for _, c := range repo.Comments(p.t, p.Number) {
		lines = append(lines, fmt.Sprintf("comment %d by %s: %s\n%.600s", c.ID, c.Author.Login, marker(c.Body, "card"), c.Body))
	}
	return strings.Join(lines, "\n")
}
