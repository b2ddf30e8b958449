package checkout

import (
	"context"
	"errors"
	"testing"
)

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
