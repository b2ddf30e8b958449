package child

import (
	"os"
	"slices"
	"sync/atomic"
	"syscall"
)

var signalled atomic.Bool

// Signalled reports whether SIGINT, SIGTERM or SIGHUP has ended a program. A
// terminal sends those to this process too, which may learn of its own later.
func Signalled() bool { return signalled.Load() }

func noteSignal(state *os.ProcessState) {
	if state == nil {
		return
	}
	status, ok := state.Sys().(syscall.WaitStatus)
	if ok && status.Signaled() && slices.Contains([]syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}, status.Signal()) {
		signalled.Store(true)
	}
}
