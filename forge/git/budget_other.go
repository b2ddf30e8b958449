//go:build !linux

package git

import "os"

// Only Linux lets one process set another's limits.

func (budget) impose(*os.Process) error { return nil }

func (budget) ended(*os.ProcessState) bool { return false }
