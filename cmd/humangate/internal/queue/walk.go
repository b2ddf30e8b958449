package queue

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/interrupt"
	"humangate/cmd/humangate/internal/review"
)

// walk is a person's way through the queue.
type walk struct {
	term    *cli.Terminal
	options review.ReadingOptions

	left    []*entry // not yet answered, the oldest first
	summary summary
}

// run goes on until no gate is left or the person quits. An error ends the walk
// only if it is the terminal's: one that is a gate's goes into the summary.
func (w *walk) run(ctx context.Context) error {
	for len(w.left) > 0 {
		first := w.left[0]
		w.term.Printf("\n%s\n", w.term.Bold(fmt.Sprintf("Next: %s (%d left)", first, len(w.left))))
		g, err := w.open(ctx, first)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			w.settle(first, failure(err))
			continue
		}
		if err := g.reading.Show(ctx); err != nil {
			return err
		}
		g.describe(w.term)
		if quit, err := w.decide(ctx, g); quit || err != nil {
			return err
		}
	}
	return nil
}

// open reads a gate as it is now, and finds the others that have its content.
func (w *walk) open(ctx context.Context, e *entry) (g group, err error) {
	v, err := e.live(ctx)
	if err != nil {
		return g, err
	}
	e.seen.Verdict = v
	if g.reading, err = review.NewReading(ctx, w.term, e.Request, v, w.options); err != nil {
		return g, err
	}
	others, apart := join(ctx, e, g.reading.Diff.Change, w.left[1:])
	for _, err := range apart {
		w.term.Notef("%v", err)
	}
	g.members = append([]member{{entry: e}}, others...)
	for _, m := range others {
		g.reading.ShareMarks(ctx, m.Request)
	}
	g.reading.After = g.writeBeyond
	return g, nil
}

// decide asks until it has an answer, and acts on it.
func (w *walk) decide(ctx context.Context, g group) (quit bool, err error) {
	question := "[a]pprove, ask for [c]hanges, [d]eny, [s]kip or [q]uit?"
	if len(g.members) > 1 {
		question = fmt.Sprintf("For all %d: [a]pprove, ask for [c]hanges, [d]eny, [s]kip, take them [o]ne by one, or [q]uit?", len(g.members))
	}
	for done := false; !done && err == nil; {
		if err := w.term.DropTypeAhead(); err != nil {
			return false, fmt.Errorf("clearing the terminal's input: %w", err)
		}
		var answer string
		if answer, err = g.reading.Ask(ctx, question); err != nil || w.term.Ended() {
			return true, err
		}
		switch strings.ToLower(answer) {
		case "a", "approve":
			done, err = true, w.approve(ctx, g)
		case "c", "changes":
			done, err = w.askForChanges(ctx, g)
		case "d", "deny":
			done, err = w.deny(ctx, g)
		case "s", "skip", "":
			done, err = true, w.answer(ctx, g, func(*entry) outcome { return outcome{kind: skipped} })
		case "o", "one":
			lo.ForEach(g.members, func(m member, _ int) { m.alone = true })
			done = len(g.members) > 1
		case "q", "quit":
			return true, nil
		default:
			w.term.Notef("Nothing was sent. Answer with one of the letters in brackets.")
		}
	}
	return false, err
}

// approve marks what was shown as read once the bot has taken an approval.
func (w *walk) approve(ctx context.Context, g group) error {
	markSeen := sync.OnceFunc(g.reading.MarkSeen)
	return w.answer(ctx, g, func(e *entry) outcome {
		o := approve(ctx, e)
		if o.kind == approved || o.kind == voted {
			markSeen()
		}
		return o
	})
}

// askForChanges is not done if the person gives no text that can be sent.
func (w *walk) askForChanges(ctx context.Context, g group) (done bool, err error) {
	command, err := w.compose(ctx, w.term.AskLines, "What should change?", review.ChangesCommand)
	if command == "" {
		return false, err
	}
	taken := false
	err = w.answer(ctx, g, func(e *entry) outcome {
		o := refuse(ctx, e, command, changesRequested)
		taken = taken || o.kind == changesRequested
		return o
	})
	if taken && err == nil {
		err = g.reading.OfferMarks(ctx)
	}
	return true, err
}

// deny is not done if the person gives no reason.
func (w *walk) deny(ctx context.Context, g group) (done bool, err error) {
	command, err := w.compose(ctx, w.term.Ask, "A denial tells the author to stop for good. Why, in one line?", review.DenyCommand)
	if command == "" {
		return false, err
	}
	return true, w.answer(ctx, g, func(e *entry) outcome { return refuse(ctx, e, command, denied) })
}

// compose asks for the text of a command. It returns "" if there is none that can be sent.
func (w *walk) compose(ctx context.Context, ask func(context.Context, string) (string, error), question string, write func(string) (string, error)) (string, error) {
	text, err := ask(ctx, question)
	if err != nil {
		return "", err
	}
	command, unfit := write(text)
	if strings.TrimSpace(text) == "" {
		w.term.Notef("Nothing was sent, since there was no text.")
	} else if unfit != nil {
		w.term.Notef("Nothing was sent: %v.", unfit)
	}
	return command, nil
}

// answer acts on one gate after the other, as GitHub asks of writes. One that is refused stops no other.
func (w *walk) answer(ctx context.Context, g group, act func(*entry) outcome) error {
	for _, m := range g.members {
		o := act(m.entry)
		// From here on, an interruption leaves no command in doubt.
		if err := interrupt.Sending(ctx, ""); err != nil {
			return err
		}
		w.settle(m.entry, o)
	}
	return nil
}

// settle takes a gate out of the queue, and says what became of it.
func (w *walk) settle(e *entry, o outcome) {
	w.left = slices.DeleteFunc(w.left, func(other *entry) bool { return other == e })
	o.gate = e
	o.show(w.term)
	w.summary = append(w.summary, o)
}
