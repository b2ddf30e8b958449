package rig

import "github.com/prometheus/procfs"

// Memory is what a server has resident, in MiB.
type Memory struct {
	Now, Peak float64
	Files     float64 // the part of Now that is its binary and libraries
}

// Memory needs Linux.
func (s *server) Memory() Memory {
	s.t.Helper()
	process := must(s.t, func() (procfs.Proc, error) { return procfs.NewProc(s.process.ID()) })
	status := must(s.t, process.NewStatus)
	const mib = 1 << 20
	return Memory{float64(status.VmRSS) / mib, float64(status.VmHWM) / mib, float64(status.RssFile) / mib}
}
