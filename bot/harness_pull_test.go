package bot_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"humangate/forge"
	"humangate/gate"
)

// pull is a pull request in a story.
type pull struct {
	Number int
	Branch string
	Author gate.Person

	story *story
}

// card is the bot's card, read as an agent reads it: by its marker.
type card struct {
	State  string `json:"state"`
	GateID string `json:"gate_id"`
	Digest string `json:"digest"`
	Head   string `json:"head"`

	ID   int64  `json:"-"` // of the comment
	Body string `json:"-"`
}

func readCard(c forge.Comment) (card, bool) {
	found := card{ID: c.ID, Body: c.Body}
	line, _, _ := strings.Cut(c.Body, "\n")
	return found, readMarker(line, "card", &found)
}

// readReply returns the id of the comment that c answers.
func readReply(c forge.Comment) (to int64, ok bool) {
	var marker struct{ To int64 }
	ok = readMarker(c.Body[strings.LastIndex(c.Body, "\n")+1:], "reply", &marker)
	return marker.To, ok
}

func readMarker[T any](line, kind string, into *T) bool {
	text, ok := strings.CutPrefix(line, "<!-- humangate:"+kind+" ")
	return ok && json.Unmarshal([]byte(strings.TrimSuffix(text, " -->")), into) == nil
}

// contextOf returns the status context for a target without capitals.
func contextOf(target string) string {
	if target == "main" {
		return "humangate"
	}
	return "humangate/" + target
}

// Open has the agent open a pull request that adds files to main.
func (s *story) Open(files map[string]string) *pull {
	return s.OpenCommit(s.Agent, s.Repo.Commit(s.Repo.Tip("main"), files), "main")
}

// OpenCommit opens a pull request from a new branch at a commit.
func (s *story) OpenCommit(as gate.Person, head, target string) *pull {
	branch := "topic"
	for n := 2; s.Repo.Tip(branch) != ""; n++ {
		branch = fmt.Sprint("topic-", n)
	}
	s.Repo.Push(as, branch, head)
	return &pull{Number: s.Repo.Open(as, branch, target, false), Branch: branch, Author: as, story: s}
}

// Live returns the pull request as the forge has it now.
func (p *pull) Live() gate.Pull { return p.story.Repo.Pull(p.Number) }

// Head returns the head commit.
func (p *pull) Head() string { return p.Live().Head }

// Push has the author add a commit with files, and returns the new head.
func (p *pull) Push(files map[string]string) string {
	return p.ForcePush(p.story.Repo.Commit(p.story.Repo.Tip(p.Branch), files))
}

// Rebase has the author put the change on the target's live tip, and returns the new head.
func (p *pull) Rebase() string {
	repo := p.story.Repo
	return p.ForcePush(repo.Squash(p.Head(), repo.Tip(p.Live().Target)))
}

// ForcePush makes a commit the head, and returns it.
func (p *pull) ForcePush(commit string) string {
	p.story.Repo.Push(p.Author, p.Branch, commit)
	return commit
}

// Report has a reporter call for a person, and returns the reply's code.
func (p *pull) Report(reason string) int {
	s := p.story
	path := fmt.Sprintf("/api/v1/repos/%s/%s/pulls/%d/reports", s.Forge.Name, s.Repo.Ref().FullName(), p.Number)
	return s.request(http.MethodPost, path, bearer(reporterToken), fmt.Appendf(nil, `{"escalate": true, "reason": %q}`, reason)).Code
}

// StatusOf returns the newest status of a commit for the live target, or a zero one.
func (p *pull) StatusOf(commit string) forge.Status {
	return p.story.Repo.Status(commit, contextOf(p.Live().Target))
}

// Status returns the status of the live head, without waiting for one.
func (p *pull) Status() forge.Status { return p.StatusOf(p.Head()) }

// WaitSignal waits until the live head's newest status is the bot's and shows signal.
func (p *pull) WaitSignal(signal gate.Signal) gate.Status {
	p.story.t.Helper()
	return p.WaitSignalOn(p.Head(), signal)
}

// WaitSignalOn is WaitSignal for any commit, such as an earlier head.
func (p *pull) WaitSignalOn(commit string, signal gate.Signal) gate.Status {
	p.story.t.Helper()
	p.story.Eventually(fmt.Sprintf("the bot's %s on %.7s", signal, commit), func() bool {
		status := p.StatusOf(commit)
		return status.Signal == signal && status.By.ID == p.story.Bot.ID
	})
	return p.StatusOf(commit).Status
}

// NeverGreenOn fails the test if the bot has ever given the commit a success for the live target.
func (p *pull) NeverGreenOn(commit string) {
	s := p.story
	s.t.Helper()
	for _, status := range s.Repo.Statuses() {
		if status.Commit == commit && status.Context == contextOf(p.Live().Target) && status.Signal == gate.Success && status.By.ID == s.Bot.ID {
			s.t.Fatalf("%.7s has been green", commit)
		}
	}
}

// Cards returns the bot's cards that are there now, of which there should be at most one.
func (p *pull) Cards() (cards []card) {
	for _, c := range p.story.Repo.Comments(p.Number) {
		if found, ok := readCard(c); ok && c.Author.ID == p.story.Bot.ID {
			cards = append(cards, found)
		}
	}
	return cards
}

// WaitState waits until the one card shows a state for the live head.
func (p *pull) WaitState(state string) card {
	p.story.t.Helper()
	return p.WaitCard("in state "+state, func(c card) bool { return c.State == state })
}

// WaitNewGate waits until a gate other than old's is waiting, for when the head
// stays the same and WaitState could return the old card.
func (p *pull) WaitNewGate(old card) card {
	p.story.t.Helper()
	return p.WaitCard("of a new gate", func(c card) bool { return c.State == "waiting" && c.GateID != old.GateID })
}

// WaitCard waits until there is one card, for the live head, that ok accepts.
// what completes "one card ..." in the failure.
func (p *pull) WaitCard(what string, ok func(card) bool) card {
	p.story.t.Helper()
	var cards []card
	p.story.Eventually(fmt.Sprintf("one card %s on #%d", what, p.Number), func() bool {
		cards = p.Cards()
		return len(cards) == 1 && cards[0].Head == p.Head() && ok(cards[0])
	})
	return cards[0]
}

// Say posts a comment and returns its id.
func (p *pull) Say(as gate.Person, body string) int64 {
	return p.story.Repo.Comment(as, p.Number, body)
}

// RepliesTo returns the bot's replies to a comment, or with 0 to reviews.
func (p *pull) RepliesTo(comment int64) (bodies []string) {
	for _, c := range p.story.Repo.Comments(p.Number) {
		if to, ok := readReply(c); ok && to == comment && c.Author.ID == p.story.Bot.ID {
			bodies = append(bodies, c.Body)
		}
	}
	return bodies
}

// WaitAnswer waits until a comment has the bot's 👍, or else its reply.
func (p *pull) WaitAnswer(comment int64) (accepted bool, reply string) {
	s := p.story
	s.t.Helper()
	s.Eventually(fmt.Sprint("an answer to comment ", comment), func() bool {
		accepted = slices.ContainsFunc(s.Repo.ThumbsUp(comment), func(who gate.Person) bool { return who.ID == s.Bot.ID })
		reply = strings.Join(p.RepliesTo(comment), "\n")
		return accepted || reply != ""
	})
	return accepted, reply
}

// Accepted posts a command and waits for the bot's 👍. A reply fails the test.
func (p *pull) Accepted(as gate.Person, body string) {
	p.story.t.Helper()
	if accepted, reply := p.WaitAnswer(p.Say(as, body)); !accepted {
		p.story.t.Fatalf("%q by %s was refused: %s", body, as.Login, reply)
	}
}

// Refused posts a command and returns the bot's reply. A 👍 fails the test.
func (p *pull) Refused(as gate.Person, body string) string {
	p.story.t.Helper()
	accepted, reply := p.WaitAnswer(p.Say(as, body))
	if accepted {
		p.story.t.Fatalf("%q by %s was accepted", body, as.Login)
	}
	return reply
}

// Approve waits for a gate, has the account approve it, and returns the approved card.
func (p *pull) Approve(as gate.Person) card {
	p.story.t.Helper()
	p.Accepted(as, "/approve "+p.WaitState("waiting").Digest)
	return p.WaitState("approved")
}
