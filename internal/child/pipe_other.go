//go:build !unix

package child

import (
	"errors"
	"os"
)

// readNow is never called here, where a pipe takes no deadline.
func readNow(*os.File, []byte) (int, error) { return 0, errors.ErrUnsupported }
