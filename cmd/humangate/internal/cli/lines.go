package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"humangate/gate"
)

// AskLines puts a question on Err, and returns the lines of In up to one that is a
// full stop alone, or up to the end of input. An empty line ends nothing, so that
// paragraphs can be pasted.
func (t *Terminal) AskLines(ctx context.Context, question string) (string, error) {
	fmt.Fprintln(t.Err, gate.Visible(question), `End with a line that has only "." or with Ctrl-D.`)
	var text strings.Builder
	for {
		line, err := t.readLine(ctx)
		if strings.TrimSpace(line) == "." {
			return text.String(), nil
		}
		if text.WriteString(line); errors.Is(err, io.EOF) {
			return text.String(), nil
		} else if err != nil {
			return "", err
		}
	}
}

// readLine returns the next line of In, with its end. If it has none, it ends the line on Err.
func (t *Terminal) readLine(ctx context.Context) (string, error) {
	type answer struct {
		line string
		err  error
	}
	answered := make(chan answer, 1)
	go func() {
		line, err := t.answers.ReadString('\n')
		answered <- answer{line, err}
	}()
	var a answer
	select {
	case <-ctx.Done():
		a.err = ctx.Err()
	case a = <-answered:
	}
	if t.ended = errors.Is(a.err, io.EOF); a.err != nil {
		fmt.Fprintln(t.Err)
	}
	return a.line, a.err
}
