package pull

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"humangate/forge"
	"humangate/gate"
)

// Block is a part of a card: one of its own lines, or a fence with other people's text in it.
type Block struct {
	Line   string   // empty for a fence
	Info   string   // a fence's info string, such as "diff"
	Fenced []string // a fence's lines; nil for a line
}

// Blocks takes a card apart, so that nothing in a fence can pass for the card's own.
func Blocks(card string) (blocks []Block) {
	fence := ""
	for line := range strings.Lines(card) {
		line = strings.TrimRight(line, "\r\n")
		bare := strings.TrimRight(line, " ")
		info := strings.TrimLeft(bare, "`")
		switch ticks := bare[:len(bare)-len(info)]; {
		case fence != "" && info == "" && len(ticks) >= len(fence):
			fence = ""
		case fence != "":
			last := &blocks[len(blocks)-1]
			last.Fenced = append(last.Fenced, line)
		case len(ticks) >= 3 && !strings.Contains(info, "`"):
			fence, blocks = ticks, append(blocks, Block{Info: info, Fenced: []string{}})
		default:
			blocks = append(blocks, Block{Line: bare})
		}
	}
	return blocks
}

// Asked is a request for changes, as a card has it.
type Asked struct {
	By    string `json:"by"`
	Head  string `json:"head"` // its first digits
	Text  string `json:"-"`    // with hidden characters spelled out; empty for a review that has none
	Words string `json:"text"` // Text as it was typed, where a [Verdict] has found that
}

var askedLine = regexp.MustCompile("^[*][*]`([^`]+)` asked for changes[*][*] at `([0-9a-f]+)`")

// AskedOn returns a card's requests for changes, the oldest first.
func AskedOn(card string) (asked []Asked) {
	textFollows := false
	for _, b := range Blocks(card) {
		m := askedLine.FindStringSubmatch(b.Line)
		switch {
		case m != nil:
			asked, textFollows = append(asked, Asked{By: m[1], Head: m[2]}), true
		case textFollows && b.Info == "text":
			asked[len(asked)-1].Text, textFollows = strings.Join(b.Fenced, "\n"), false
		case b.Line != "":
			textFollows = false
		}
	}
	return asked
}

// inOwnWords fills in Words. Writers can edit a comment, and the bot doesn't put that
// right, so one counts only if a card would show it just as this card has it.
func inOwnWords(asked []Asked, comments []forge.Comment) []Asked {
	for i, a := range asked {
		asked[i].Words = a.Text
		for _, comment := range comments {
			if comment.Author.Login != a.By {
				continue
			}
			first, _ := gate.ParseCommand(comment.Body)
			for _, c := range append([]gate.Command{first}, first.Then...) {
				if c.Verb == gate.Changes && gate.MarkOrder(gate.VisibleLines(c.Reason)) == a.Text {
					asked[i].Words = c.Reason
				}
			}
		}
	}
	return asked
}

// askedOfTwin returns the requests on the card of the twin whose verdict v shows.
// It has none while that card is behind the status.
func (r *Request) askedOfTwin(ctx context.Context, v Verdict) ([]Asked, error) {
	comments, err := r.client.Comments(ctx, r.repo, v.Twin)
	if err != nil {
		return nil, fmt.Errorf("reading the card of #%d: %w", v.Twin, err)
	}
	twin := Verdict{State: gate.ChangesRequested, Pull: v.Pull, Bot: v.Bot}
	return twin.withCard(comments).Asked, nil
}
