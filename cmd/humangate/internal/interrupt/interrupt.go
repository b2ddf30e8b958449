// Package interrupt stops a command on a signal, whatever it is doing, and
// leaves none of its processes or temporary folders behind.
package interrupt

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"humangate/internal/child"
)

// ErrInterrupted is how a command ends that a signal has stopped.
var ErrInterrupted = errors.New("interrupted")

// grace is how long a process, and then the command, is given to end by itself.
const grace = time.Second

// Stop runs a command, and on a signal ends its context and its processes. If
// it still doesn't return, as in a long computation or a write to a full pipe,
// it is left running, and the caller must exit. Further signals change nothing:
// timeout(1) sends two.
func Stop(ctx context.Context, command func(context.Context) error) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	return stopOn(ctx, signals, descendants, command)
}

func stopOn(ctx context.Context, signals <-chan os.Signal, descendants func() []int, command func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- command(ctx) }()
	select {
	case <-signals:
	case err := <-done:
		if !cameToo(signals, err) {
			return err
		}
		done <- err
	}

	// The context ends first: reading the processes of a busy machine takes long
	// enough for the command to post an approval.
	var running []int
	child.Pause(func() {
		cancel()
		running = descendants()
	})
	end(running)
	result := interruption()
	select {
	case err := <-done:
		if err == nil {
			result = nil
		}
	case <-time.After(grace):
	}
	held.Lock()
	defer held.Unlock()
	end(descendants())
	return errors.Join(result, removeTempDirs())
}

// cameToo reports whether there is a signal for a command that has just ended
// with err. Ctrl-C reaches git as well, and can end that before it is seen here.
func cameToo(signals <-chan os.Signal, err error) bool {
	if len(signals) > 0 || err == nil || !child.Signalled() {
		return len(signals) > 0
	}
	select {
	case <-signals:
		return true
	case <-time.After(grace):
		return false
	}
}

// Await runs a command that has work to finish or take back when its context
// ends. A signal ends the context, and a second SIGINT or SIGTERM the process.
func Await(ctx context.Context, command func(context.Context) error) error {
	if !signal.Ignored(syscall.SIGHUP) {
		var release context.CancelFunc
		ctx, release = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer release()
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	err := command(ctx)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return ErrInterrupted
	}
	return err
}

var held sync.RWMutex

// Hold keeps Stop from returning until release is called. It is for steps that
// must not be left half done, and that end soon after their context does.
func Hold() (release func()) {
	held.RLock()
	return held.RUnlock
}
