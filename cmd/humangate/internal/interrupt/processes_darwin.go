package interrupt

import "golang.org/x/sys/unix"

// processes marks none, so a process whose parent has gone is not found.
func processes() (all []process) {
	const zombie = 5                                       // SZOMB
	procs, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // without the list, the context still ends git itself
	for _, p := range procs {
		if p.Proc.P_stat != zombie {
			all = append(all, process{id: int(p.Proc.P_pid), parent: int(p.Eproc.Ppid)})
		}
	}
	return all
}
