//go:build unix

package child

import (
	"os"
	"syscall"
)

// suspend stops a process until resume is called, unless it has ended already.
func suspend(p *os.Process) (resume func()) {
	_ = p.Signal(syscall.SIGSTOP)
	return func() { _ = p.Signal(syscall.SIGCONT) }
}
