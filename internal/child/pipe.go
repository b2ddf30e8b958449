package child

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"
)

// heldOpen is set once a pipe has outlasted the patience for it.
var heldOpen atomic.Bool

// patience is how long a pipe is read after its program has exited, since a
// wrapper may pass the output through another process, such as tee. A wrapper
// that leaves a process behind does so each time, and is waited for in full once.
func patience() time.Duration {
	if heldOpen.Load() {
		return 50 * time.Millisecond
	}
	return time.Second
}

// pipe is the reading end of a program's output.
type pipe struct{ file *os.File }

// endAt has the pipe end at that time, or as soon after as it is empty.
func (p pipe) endAt(deadline time.Time) { _ = p.file.SetReadDeadline(deadline) } // fails if it is closed already

func (p pipe) close() { _ = p.file.Close() }

func (p pipe) Read(b []byte) (int, error) {
	n, err := p.file.Read(b)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	// On a busy machine the deadline can pass with the program's answer unread.
	n, err = readNow(p.file, b)
	if errors.Is(err, errEmpty) {
		heldOpen.Store(true)
		return 0, io.EOF
	}
	return n, err
}

var errEmpty = errors.New("the pipe is open and empty")
