package bot_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"humangate/config"
	"humangate/gate"
)

// betweenSweeps is onBoth with a bot that sweeps only when it starts, so that
// no sweep makes up for what a delivery or a timer should have done.
func betweenSweeps(t *testing.T, files map[string]string, tell func(*testing.T, *story)) {
	t.Helper()
	onBoth(t, files, tell, func(settings *config.Server) { settings.Sweep = 24 * time.Hour })
}

// says fails the test unless text has every one of words.
func says(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from:\n%s", word, text)
		}
	}
}

// policyFile returns the files of a repository that has these lines as its policy.
func policyFile(lines ...string) map[string]string {
	return map[string]string{string(gate.PolicyPath): strings.Join(lines, "\n") + "\n"}
}

// SetPolicy has the admin commit a policy straight to main.
func (s *story) SetPolicy(lines ...string) { s.PushTo("main", policyFile(lines...)) }

// WaitWords waits until the card shows a state and has all of words.
func (p *pull) WaitWords(state string, words ...string) card {
	p.story.t.Helper()
	return p.WaitCard(fmt.Sprintf("in state %s with %q", state, words), func(c card) bool {
		return c.State == state && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(c.Body, word) })
	})
}

// Keeps fails the test unless a fresh look leaves the gate as the card shows it.
// It uses up one of the reader's replies.
func (p *pull) Keeps(shown card) {
	s := p.story
	s.t.Helper()
	p.Refused(s.Reader, "/deny")
	if now := p.Cards(); len(now) != 1 || now[0].State != shown.State || now[0].Digest != shown.Digest {
		s.t.Fatalf("the gate %s is no longer %s", shown.Digest, shown.State)
	}
}

// NeverGreen fails the test if the live head has ever had a success, from anyone and for any target.
func (p *pull) NeverGreen() {
	s := p.story
	s.t.Helper()
	for _, status := range s.Repo.Statuses() {
		if status.Commit == p.Head() && status.Signal == gate.Success {
			s.t.Fatalf("the head of #%d has been green", p.Number)
		}
	}
}

// Merges reports whether the forge lets the agent merge, with the bot's status required.
func (p *pull) Merges() bool {
	s, target := p.story, p.Live().Target
	s.Repo.Protect(target, contextOf(target))
	return s.Repo.Merge(s.Agent, p.Number)
}

// ExpiresAt returns the time in the card's marker, or a zero one.
func (c card) ExpiresAt() time.Time {
	var marker struct {
		ExpiresAt time.Time `json:"expires_at"`
	}
	line, _, _ := strings.Cut(c.Body, "\n")
	if !readMarker(line, "card", &marker) {
		panic("the marker has a bad time: " + line)
	}
	return marker.ExpiresAt
}
