package child

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// linger leaves a process that holds stdout and stderr until the test is over.
const linger = `while [ -d "$PWD" ]; do sleep 0.2; done & `

func shell(t *testing.T, script string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
	cmd.Dir = t.TempDir()
	return cmd
}

func TestAProcessLeftBehindIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	var out, said strings.Builder
	cmd := shell(t, linger+"echo answer; echo complaint >&2; exit 3")
	err := Run(t.Context(), cmd, &out, &said)
	if out.String() != "answer\n" || said.String() != "complaint\n" || err == nil || cmd.ProcessState.ExitCode() != 3 {
		t.Errorf("got %q, %q and %v", &out, &said, err)
	}
}

func TestAnAnswerIsWholeHoweverLateItIsRead(t *testing.T) {
	t.Parallel()
	for _, held := range []bool{false, true} {
		from, to, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer from.Close()
		defer to.Close()
		text := strings.Repeat("a line\n", 1000) // more than one read takes, and less than a pipe holds
		if _, err := to.WriteString(text); err != nil {
			t.Fatal(err)
		}
		if !held {
			to.Close()
		}
		late := pipe{from}
		late.endAt(time.Now().Add(-time.Hour))
		if got, err := io.ReadAll(late); err != nil || string(got) != text {
			t.Errorf("held open %t: %d of %d bytes came, with the error %v", held, len(got), len(text), err)
		}
	}
}

func TestAnAnswerThatIsCalledOffIsNoAnswer(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	cmd := shell(t, "exec sleep 600")
	p, err := Start(ctx, cmd, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(p); err == nil {
		t.Error("the output seems whole")
	}
	if err := cmd.Process.Kill(); err != nil || p.Wait() == nil {
		t.Errorf("the program was not killed (%v)", err)
	}
}
