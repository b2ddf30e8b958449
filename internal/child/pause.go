package child

import (
	"os/exec"
	"sync"
)

var pausing sync.RWMutex

// Pause calls do. A program whose context ends meanwhile is stopped where it is,
// and ended once do has returned. So it does nothing more, and do can still tell
// by their parent which processes it has started.
func Pause(do func()) {
	pausing.Lock()
	defer pausing.Unlock()
	do()
}

// heedPause has cmd's Cancel wait for the end of a Pause.
func heedPause(cmd *exec.Cmd) {
	cancel := cmd.Cancel
	if cancel == nil {
		return
	}
	cmd.Cancel = func() error {
		if !pausing.TryRLock() {
			resume := suspend(cmd.Process)
			defer resume()
			pausing.RLock()
		}
		defer pausing.RUnlock()
		return cancel()
	}
}
