//go:build unix

package child

import (
	"cmp"
	"errors"
	"io"
	"os"
	"syscall"
)

// readNow reads what is in a pipe, whatever its deadline, and doesn't wait for more.
func readNow(file *os.File, b []byte) (n int, err error) {
	raw, err := file.SyscallConn()
	if err != nil {
		return 0, err
	}
	closed := raw.Control(func(fd uintptr) { n, err = syscall.Read(int(fd), b) })
	switch err = cmp.Or(closed, err); {
	case errors.Is(err, syscall.EAGAIN):
		return 0, errEmpty
	case err != nil:
		return 0, err
	case n == 0:
		return 0, io.EOF
	}
	return n, nil
}
