// Package child runs a program and reads all that it prints, without waiting
// for the processes that it leaves behind. A hook or a wrapper around git may
// start one that keeps the program's output open for hours.
package child

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// Mark is in the environment of every program started here, and so of what
// that starts. It tells whose a process is after its parent has gone.
var Mark = fmt.Sprintf("HUMANGATE_PARENT=%d-%d", os.Getpid(), time.Now().UnixNano())

// Process is a running program. Reading it reads its standard output.
type Process struct {
	cmd            *exec.Cmd
	stdout, stderr pipe
	copied         chan error // gets the result of copying stderr
	release        func() bool

	watching sync.Once
	exited   chan error
}

// Start starts cmd, whose standard error goes to stderr. The end of ctx fails
// any read; ending the program is left to cmd. The caller must call Wait.
func Start(ctx context.Context, cmd *exec.Cmd, stderr io.Writer) (*Process, error) {
	out, outEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer outEnd.Close()
	said, saidEnd, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, out.Close())
	}
	defer saidEnd.Close()
	cmd.Stdout, cmd.Stderr, cmd.Env = outEnd, saidEnd, append(cmd.Environ(), Mark)
	heedPause(cmd)
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, out.Close(), said.Close())
	}
	p := &Process{cmd: cmd, stdout: pipe{out}, stderr: pipe{said}, copied: make(chan error, 1), exited: make(chan error, 1)}
	p.release = context.AfterFunc(ctx, p.stdout.close)
	go func() {
		_, err := io.Copy(stderr, p.stderr)
		p.stderr.close()
		p.copied <- err
	}()
	return p, nil
}

// watch starts to wait for the program. Until then its process id can't be
// another's, so the caller of Start may use it.
func (p *Process) watch() {
	p.watching.Do(func() {
		go func() {
			err := p.cmd.Wait()
			noteSignal(p.cmd.ProcessState)
			if errors.Is(err, exec.ErrWaitDelay) { // it succeeded, and what it left behind holds its stdin
				err = nil
			}
			deadline := time.Now().Add(patience())
			p.stdout.endAt(deadline)
			p.stderr.endAt(deadline)
			p.exited <- err
		}()
	})
}

// Read returns io.EOF only after every byte that the program wrote.
func (p *Process) Read(b []byte) (int, error) {
	p.watch()
	return p.stdout.Read(b)
}

// Wait returns how the program ended, once its standard error is copied.
func (p *Process) Wait() error {
	p.watch()
	defer p.release()
	defer p.stdout.close()
	return cmp.Or(<-p.exited, <-p.copied)
}

// Run runs cmd, and copies what it prints.
func Run(ctx context.Context, cmd *exec.Cmd, stdout, stderr io.Writer) error {
	p, err := Start(ctx, cmd, stderr)
	if err != nil {
		return err
	}
	_, err = io.Copy(stdout, p)
	p.stdout.close() // so that the program, if the copy has failed, doesn't wait to write more
	return cmp.Or(err, p.Wait())
}

// Output runs cmd, and returns its standard output.
func Output(ctx context.Context, cmd *exec.Cmd) (string, error) {
	var out strings.Builder
	err := Run(ctx, cmd, &out, io.Discard)
	return out.String(), err
}
