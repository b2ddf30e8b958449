package interrupt

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

var began = time.Now()

// processes takes for ours only the children that are younger than this
// program, so a process whose parent has gone is not found.
func processes() (all []process) {
	const zombie = 5                                       // SZOMB
	procs, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // without the list, the context still ends git itself
	for _, p := range procs {
		if p.Proc.P_stat != zombie {
			parent, born := int(p.Eproc.Ppid), time.Unix(p.Proc.P_starttime.Unix())
			all = append(all, process{id: int(p.Proc.P_pid), parent: parent, ours: parent == os.Getpid() && born.After(began)})
		}
	}
	return all
}
