package interrupt

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/procfs"

	"humangate/internal/child"
)

// No test here is parallel, since a signal ends every process that any has started.

func TestTheCommandIsCalledOffBeforeProcessesAreListed(t *testing.T) {
	signals, started := make(chan os.Signal, 1), make(chan context.Context, 1)
	listed := false
	err := stopOn(t.Context(), signals, func() []int {
		if !listed {
			listed = true
			if Sending(<-started, "it may have been sent") == nil {
				t.Error("the command may still send")
			}
		}
		return nil
	}, func(ctx context.Context) error {
		started <- ctx
		signals <- os.Interrupt
		<-ctx.Done()
		return ctx.Err()
	})
	if !listed || err == nil || err.Error() != "interrupted" {
		t.Errorf("listed %t, and ended with %v", listed, err)
	}
}

func TestAProgramStandsStillWhileProcessesAreListed(t *testing.T) {
	signals := make(chan os.Signal, 1)
	var program, hook int
	var ended error
	listed := false
	err := stopOn(t.Context(), signals, func() []int {
		if !listed {
			listed = true
			if state := settledState(program); state != "T" {
				t.Errorf("the program is in the state %q, and not stopped", state)
			}
		}
		return descendants()
	}, func(ctx context.Context) error {
		// Without its environment, the hook can be told only by its parent.
		cmd := exec.CommandContext(ctx, "sh", "-c", `env -i /bin/sh -c 'echo $$; exec sleep 600' & wait`)
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
		p, err := child.Start(ctx, cmd, io.Discard)
		if err != nil {
			return err
		}
		program = cmd.Process.Pid
		if _, err := fmt.Fscan(bufio.NewReader(p), &hook); err != nil {
			return err
		}
		signals <- os.Interrupt
		ended = p.Wait()
		return ended
	})
	if !errors.Is(err, ErrInterrupted) {
		t.Fatalf("ended with %v", err)
	}
	if exit, ok := errors.AsType[*exec.ExitError](ended); !ok || exit.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM {
		t.Errorf("the program had no chance to remove its locks: %v", ended)
	}
	for name, id := range map[string]int{"program": program, "hook": hook} {
		if state := settledState(id); state != "gone" {
			t.Errorf("the %s is left in the state %q", name, state)
			_ = syscall.Kill(id, syscall.SIGKILL)
		}
	}
}

func TestOurOwnSignalIsWaitedForOnceOneHasEndedAProgram(t *testing.T) {
	_, err := child.Output(t.Context(), exec.CommandContext(t.Context(), "sh", "-c", "kill -TERM $$"))
	if err == nil {
		t.Fatal("the program survived")
	}
	synctest.Test(t, func(t *testing.T) {
		signals := make(chan os.Signal, 1)
		time.AfterFunc(grace/2, func() { signals <- os.Interrupt })
		if !cameToo(signals, err) {
			t.Error("the signal was missed")
		}
		if cameToo(signals, err) {
			t.Error("a signal to the program alone was taken for ours")
		}
	})
}

// settledState waits for a process to be stopped, "T", or "gone".
func settledState(id int) (state string) {
	for deadline := time.Now().Add(30 * time.Second); state != "T" && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		proc, err := procfs.NewProc(id)
		if err != nil {
			return "gone"
		}
		stat, err := proc.Stat()
		if state = stat.State; err != nil || state == "Z" {
			return "gone"
		}
	}
	return state
}
