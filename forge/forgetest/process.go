package forgetest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// Patience is how long a test waits for something that should happen. It is
// long because a hundred stories may share two cores; only a failure uses it up.
const Patience = 2 * time.Minute

// Process is a server that dies with the program that started it, even if that
// one is killed or panics.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

// watchdog reads a pipe that only its parent can write to. If the pipe closes
// without a line, the parent died before the server did.
const watchdog = `read -r _ || { kill -9 "-$1"; [ -z "$2" ] || rm -rf "$2"; }`

// StartProcess starts cmd in a process group of its own. If the caller dies
// first, the group is killed and the folder scratch, unless "", is removed.
func StartProcess(cmd *exec.Cmd, scratch string) (*Process, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, done: make(chan struct{})}
	dog := exec.Command("sh", "-c", watchdog, "watchdog", strconv.Itoa(cmd.Process.Pid), scratch)
	dog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of Ctrl-C's reach
	leash, err := dog.StdinPipe()
	if err == nil {
		err = dog.Start()
	}
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	go func() {
		defer close(p.done)
		p.err = cmd.Wait()
		// The server is gone, so a watchdog that went first has nothing left to miss.
		_, _ = fmt.Fprintln(leash)
		_ = dog.Wait()
	}()
	return p, nil
}

// ID returns the server's process id.
func (p *Process) ID() int { return p.cmd.Process.Pid }

// Signal signals the server alone, not its children.
func (p *Process) Signal(signal syscall.Signal) error { return p.cmd.Process.Signal(signal) }

// Exited reports whether the server has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait waits for the server to end, and returns nil if it exited with 0.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Kill ends the server and its children at once, and waits for it.
func (p *Process) Kill() {
	if !p.Exited() {
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) // fails only if they just ended
	}
	<-p.done
}

// Await waits until ready is true. It fails if the server ends first.
func (p *Process) Await(ready func() bool) error {
	inTime := Poll(func() bool { return p.Exited() || ready() })
	switch {
	case p.Exited():
		return fmt.Errorf("it ended before it was ready (%s)", p.cmd.ProcessState)
	case !inTime:
		return fmt.Errorf("it was not ready after %s", Patience)
	}
	return nil
}

// Poll asks until done is true, and reports whether that was within [Patience].
// It asks less and less often, which leaves a busy machine's time to the work.
func Poll(done func() bool) bool {
	start := time.Now()
	for !done() {
		waited := time.Since(start)
		if waited > Patience {
			return false
		}
		time.Sleep(min(25*time.Millisecond+waited/4, time.Second))
	}
	return true
}

var portClaims struct {
	sync.Mutex
	held []net.PacketConn
}

// FreeAddress returns a loopback host:port that stays the caller's until this
// program ends, so a server can stop and start again on it. The port is below
// those that the system hands out, and holding its UDP twin keeps other callers,
// in any process, away from it.
func FreeAddress() (string, error) {
	var err error
	for range 100 {
		address := "127.0.0.1:" + strconv.Itoa(20000+rand.IntN(12000))
		if err = claimPort(address); err == nil {
			return address, nil
		}
	}
	return "", fmt.Errorf("finding a free port: %w", err)
}

func claimPort(address string) error {
	claim, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	if err := tryListening(address); err != nil {
		return errors.Join(err, claim.Close())
	}
	portClaims.Lock()
	defer portClaims.Unlock()
	portClaims.held = append(portClaims.held, claim)
	return nil
}

func tryListening(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	return listener.Close()
}
