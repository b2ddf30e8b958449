package git

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// impose has the kernel hold a process to the budget.
func (b budget) impose(p *os.Process) error {
	if b == (budget{}) {
		return nil
	}
	for resource, most := range map[int]uint64{unix.RLIMIT_DATA: b.memory, unix.RLIMIT_CPU: uint64(b.cpu.Seconds()), unix.RLIMIT_CORE: 0} {
		var limit unix.Rlimit
		err := unix.Prlimit(p.Pid, resource, nil, &limit)
		if err == nil && most < limit.Cur {
			limit.Cur = most
			err = unix.Prlimit(p.Pid, resource, &limit, nil)
		}
		if err != nil && !errors.Is(err, unix.ESRCH) {
			return fmt.Errorf("limiting git's memory and time: %w", err)
		}
	}
	return nil
}

// ended reports whether a process ran out of time, or of stack in a deep tree.
func (budget) ended(state *os.ProcessState) bool {
	status, ok := state.Sys().(syscall.WaitStatus)
	return ok && (status.Signal() == syscall.SIGXCPU || status.Signal() == syscall.SIGSEGV)
}
