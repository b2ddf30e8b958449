package queue

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/cli"
	"humangate/gate"
)

// kind is what became of a gate, in the words that the person sees.
type kind string

const (
	approved         kind = "approved"
	voted            kind = "voted for"
	changesRequested kind = "sent back for changes"
	denied           kind = "denied"
	skipped          kind = "skipped"
	settled          kind = "passed over"
	needsPasskey     kind = "waiting for your passkey"
	failed           kind = "refused or failed"
)

type outcome struct {
	gate   *entry
	kind   kind
	detail string
}

func failure(err error) outcome {
	return outcome{kind: lo.Ternary(errors.Is(err, errSettled), settled, failed), detail: err.Error()}
}

func (o outcome) show(term *cli.Terminal) {
	word := string(o.kind)
	switch o.kind {
	case approved, voted:
		word = term.Green(word)
	case denied, failed:
		word = term.Red(word)
	case changesRequested, needsPasskey:
		word = term.Yellow(word)
	}
	if o.detail != "" {
		word += ": " + gate.Visible(strings.Join(strings.Fields(o.detail), " "))
	}
	term.Println(gate.MarkOrder(gate.Visible(o.gate.String()) + " " + word))
}

// summary is the outcomes of a walk, in their order.
type summary []outcome

func (s summary) failed() bool {
	return slices.ContainsFunc(s, func(o outcome) bool { return o.kind == failed })
}

// show counts the outcomes, and repeats those that leave the person something to do.
// left gates were not reached, and unread repositories or pull requests not searched.
func (s summary) show(term *cli.Terminal, left, unread int) {
	counts := lo.CountValuesBy(s, func(o outcome) kind { return o.kind })
	var parts []string
	for _, k := range []kind{approved, voted, changesRequested, denied, skipped, settled, needsPasskey, failed} {
		if counts[k] > 0 {
			parts = append(parts, fmt.Sprint(counts[k], " ", k))
		}
	}
	if left > 0 {
		parts = append(parts, fmt.Sprint(left, " left"))
	}
	term.Printf("\n%s\n", term.Bold(cli.Count(len(s)+left, "gate")+": "+strings.Join(parts, ", ")+"."))
	for _, o := range s {
		if o.kind == needsPasskey || o.kind == failed {
			o.show(term)
		}
	}
	if unread > 0 {
		term.Println("More may wait in what was left out at the start.")
	}
}
