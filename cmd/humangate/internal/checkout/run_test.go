package checkout

import (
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
