package interrupt

import (
	"os"
	"slices"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"humangate/internal/child"
)

// processes leaves out those that it can't read.
func processes() (all []process) {
	session, _ := unix.Getsid(0) // one's own can always be read
	procs, _ := procfs.AllProcs()
	for _, proc := range procs {
		stat, err := proc.Stat()
		if err != nil || stat.State == "Z" {
			continue
		}
		p := process{id: proc.PID, parent: stat.PPID}
		if stat.Session == session || p.parent == os.Getpid() { // a daemon is neither, and stays
			env, _ := proc.Environ()
			p.ours = slices.Contains(env, child.Mark)
		}
		all = append(all, p)
	}
	return all
}
