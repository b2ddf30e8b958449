package rig

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"humangate/forge"
	"humangate/forge/forgetest"
	"humangate/gate"
)

// Card is the bot's card, read as an agent reads it: by its marker.
type Card struct {
	State      string    `json:"state"`
	GateID     string    `json:"gate_id"`
	Digest     string    `json:"digest"`
	Head       string    `json:"head"`
	DiffSHA256 string    `json:"diff_sha256"`
	Counted    int       `json:"counted"`
	ExpiresAt  time.Time `json:"expires_at"`

	ID   int64  `json:"-"` // of the comment
	Body string `json:"-"`
}

// Reply is an answer of the bot's.
type Reply struct {
	To   int64  `json:"to"` // the comment that it answers; 0 for a review
	Text string `json:"-"`  // without the marker
}

// A marker opens or ends its comment. One in between is quoted text, as in a patch.
var markerPattern = regexp.MustCompile(`\A<!-- humangate:(\w+) (\{.*?\}) -->|<!-- humangate:(\w+) (\{.*?\}) -->\s*\z`)

// marker returns the JSON of a comment's marker, if it has one of that kind.
func marker(body, kind string) string {
	match := markerPattern.FindStringSubmatch(body)
	if match == nil || match[1]+match[3] != kind {
		return ""
	}
	return match[2] + match[4]
}

// marked returns the bot's comments that have a kind of marker, oldest first.
func marked[T any](p *Pull, kind string, complete func(*T, forge.Comment)) (found []T) {
	p.t.Helper()
	for _, comment := range p.story.Repo.Comments(p.t, p.Number) {
		text := marker(comment.Body, kind)
		if text == "" || comment.Author.ID != p.story.Cast.Bot.ID {
			continue
		}
		var value T
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			p.t.Fatalf("the %s marker %s: %v", kind, text, err)
		}
		complete(&value, comment)
		found = append(found, value)
	}
	return found
}

// Cards returns the cards that are there now, of which there should be at most one.
func (p *Pull) Cards() []Card {
	p.t.Helper()
	return marked(p, "card", func(card *Card, c forge.Comment) { card.ID, card.Body = c.ID, c.Body })
}

// Replies returns the bot's replies so far, oldest first.
func (p *Pull) Replies() []Reply {
	p.t.Helper()
	return marked(p, "reply", func(reply *Reply, c forge.Comment) {
		reply.Text = strings.TrimSpace(markerPattern.ReplaceAllString(c.Body, ""))
	})
}

// WaitState waits until the one card shows a state for the live head.
func (p *Pull) WaitState(state string) Card {
	p.t.Helper()
	return p.WaitCard("in state "+state, func(card Card) bool { return card.State == state })
}

// WaitNewGate waits until a gate other than old's is waiting, for when the head
// stays the same and WaitState could return the old card.
func (p *Pull) WaitNewGate(old Card) Card {
	p.t.Helper()
	return p.WaitCard("of a new gate", func(card Card) bool { return card.State == "waiting" && card.GateID != old.GateID })
}

// WaitCard waits until there is one card, for the live head, that ok accepts.
// what completes "a card ..." in the failure.
func (p *Pull) WaitCard(what string, ok func(Card) bool) Card {
	p.t.Helper()
	head := p.Head()
	var cards []Card
	p.wait("one card "+what+" for the head "+head, func() bool {
		cards = p.Cards()
		return len(cards) == 1 && cards[0].Head == head && ok(cards[0])
	})
	return cards[0]
}

// Say posts a comment and returns its id.
func (p *Pull) Say(as forgetest.Account, body string) int64 {
	p.t.Helper()
	return p.story.Repo.Comment(p.t, as, p.Number, body)
}

// Accepted posts a command and waits for the bot's 👍. A reply fails the test.
func (p *Pull) Accepted(as forgetest.Account, body string) {
	p.t.Helper()
	if accepted, reply := p.WaitAnswer(p.Say(as, body)); !accepted {
		p.t.Fatalf("%q by %s was refused: %s", body, as.Login, reply)
	}
}

// Refused posts a command and returns the bot's reply. A 👍 fails the test.
func (p *Pull) Refused(as forgetest.Account, body string) string {
	p.t.Helper()
	accepted, reply := p.WaitAnswer(p.Say(as, body))
	if accepted {
		p.t.Fatalf("%q by %s was accepted\n%s", body, as.Login, p.describe())
	}
	return reply
}

// WaitAnswer waits until a comment has the bot's 👍, or else its reply.
func (p *Pull) WaitAnswer(comment int64) (accepted bool, reply string) {
	p.t.Helper()
	p.wait(fmt.Sprint("an answer to comment ", comment), func() bool {
		// The reply first: one that follows a 👍 is then never taken for a refusal.
		replies := p.repliesTo(comment)
		accepted = slices.ContainsFunc(p.story.Repo.ThumbsUp(p.t, comment), func(who gate.Person) bool {
			return who.ID == p.story.Cast.Bot.ID
		})
		reply = strings.Join(replies, "\n")
		return accepted || len(replies) > 0
	})
	return accepted, reply
}

// Approve waits for a gate, has the account approve it, and returns the approved card.
func (p *Pull) Approve(as forgetest.Account) Card {
	p.t.Helper()
	p.Accepted(as, "/approve "+p.WaitState("waiting").Digest)
	return p.WaitState("approved")
}

// ReviewRefused submits a review, and returns the bot's reply to it.
func (p *Pull) ReviewRefused(as forgetest.Account, body string, approve bool) string {
	p.t.Helper()
	before := len(p.repliesTo(0))
	p.story.Repo.Review(p.t, as, p.Number, body, approve)
	var replies []string
	p.wait("a reply to the review by "+as.Login, func() bool {
		replies = p.repliesTo(0)
		return len(replies) > before
	})
	return replies[before]
}

func (p *Pull) repliesTo(comment int64) (texts []string) {
	p.t.Helper()
	for _, reply := range p.Replies() {
		if reply.To == comment {
			texts = append(texts, reply.Text)
		}
	}
	return texts
}
