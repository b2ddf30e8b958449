package cli

import "golang.org/x/sys/unix"

func flushInput(terminal int) error { return unix.IoctlSetInt(terminal, unix.TCFLSH, unix.TCIFLUSH) }
