package forgetest

import "github.com/prometheus/procfs"

// Memory returns the bytes that the server has resident now, and the most that
// it has had. It needs Linux.
func (p *Process) Memory() (now, peak uint64, err error) {
	proc, err := procfs.NewProc(p.cmd.Process.Pid)
	if err != nil {
		return 0, 0, err
	}
	status, err := proc.NewStatus()
	return status.VmRSS, status.VmHWM, err
}
