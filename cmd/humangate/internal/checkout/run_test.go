package checkout

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
)

// lateReader takes its first bytes only when git has long exited, as a busy machine might.
type lateReader struct{ got int }

func (w *lateReader) Write(p []byte) (int, error) {
	if w.got == 0 {
		time.Sleep(2 * leftoverPatience)
	}
	w.got += len(p)
	return len(p), nil
}

func TestGitsAnswerIsWholeHoweverLateItIsRead(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("a line\n", 8_000) // more than one read takes, and less than a pipe holds
	var late lateReader
	_, err := runner{dir: t.TempDir()}.reading(strings.NewReader(text)).run(t.Context(), &late, "stripspace")
	if err != nil || late.got != len(text) {
		t.Errorf("%d of %d bytes came, with the error %v", late.got, len(text), err)
	}
}

// interrupter calls off the run when its first bytes come.
type interrupter context.CancelFunc

func (cancel interrupter) Write(p []byte) (int, error) {
	cancel()
	return len(p), nil
}

func TestAnInterruptEndsTheWaitForAChildThatKeepsStdoutOpen(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	// The child stays until the test is over.
	git := runner{dir: t.TempDir()}.withConfig("alias.linger", `!(echo; while [ -d "$PWD" ]; do sleep 0.2; done) 2>/dev/null &`)
	if _, err := git.run(ctx, interrupter(cancel), "linger"); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}
