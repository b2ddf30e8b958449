//go:build !unix

package child

import "os"

// suspend does nothing here, where no signal stops a process.
func suspend(*os.Process) (resume func()) { return func() {} }
