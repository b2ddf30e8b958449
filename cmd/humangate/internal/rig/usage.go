package rig

import (
	"time"

	"github.com/prometheus/procfs"
	"github.com/samber/lo"
)

// Memory is what a server has resident, in MiB.
type Memory struct {
	Now, Peak float64
	Files     float64 // the part of Now that is its binary and libraries
}

// Memory needs Linux.
func (s *server) Memory() Memory {
	s.t.Helper()
	status := must(s.t, s.proc().NewStatus)
	const mib = 1 << 20
	return Memory{float64(status.VmRSS) / mib, float64(status.VmHWM) / mib, float64(status.RssFile) / mib}
}

func (s *server) proc() procfs.Proc {
	s.t.Helper()
	return must(s.t, func() (procfs.Proc, error) { return procfs.NewProc(s.process.ID()) })
}

// tick is the unit of /proc's times.
const tick = 10 * time.Millisecond

// CPU returns the time that the server's own threads have worked, in user and kernel mode. It needs Linux.
func (s *server) CPU() time.Duration {
	s.t.Helper()
	stat := must(s.t, s.proc().Stat)
	return time.Duration(stat.UTime+stat.STime) * tick
}

// ChildrenCPU is CPU for all the processes that it has started, whether they have ended or still run.
func (s *server) ChildrenCPU() time.Duration {
	s.t.Helper()
	children := lo.GroupBy(lo.FilterMap(must(s.t, procfs.AllProcs), func(p procfs.Proc, _ int) (procfs.ProcStat, bool) {
		stat, err := p.Stat()
		return stat, err == nil // or else it has just ended
	}), func(stat procfs.ProcStat) int { return stat.PPID })

	var below func(procfs.ProcStat) time.Duration
	below = func(parent procfs.ProcStat) time.Duration {
		sum := time.Duration(parent.CUTime+parent.CSTime) * tick
		for _, child := range children[parent.PID] {
			sum += time.Duration(child.UTime+child.STime)*tick + below(child)
		}
		return sum
	}
	return below(must(s.t, s.proc().Stat))
}
