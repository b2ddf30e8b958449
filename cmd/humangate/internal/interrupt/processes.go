package interrupt

import (
	"slices"
	"syscall"
	"time"

	"github.com/samber/lo"
)

// process is one that runs on this machine, and is no zombie.
type process struct {
	id, parent int
	ours       bool // this command started it, as far as can be told without its ancestors
}

// descendants returns the ids of the processes that this one started, directly
// or not. They can't have a process group to themselves, which would be simpler
// to end: ssh and gpg could then not ask at the terminal. Nor is every child
// among them: a shell hands over its own with "exec", and so with "> >(tee log)".
func descendants() []int {
	all := processes()
	found := lo.FilterMap(all, func(p process, _ int) (int, bool) { return p.id, p.ours })
	children := lo.GroupBy(all, func(p process) int { return p.parent })
	for i := 0; i < len(found); i++ {
		for _, p := range children[found[i]] {
			if !slices.Contains(found, p.id) {
				found = append(found, p.id)
			}
		}
	}
	return found
}

// end asks processes to end, which lets git remove its locks and a pager put
// the terminal back, and kills those that don't.
func end(ids []int) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		for _, id := range ids {
			_ = syscall.Kill(id, signal) // it may have ended just now
		}
		for deadline := time.Now().Add(grace); len(ids) > 0 && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
			ids = lo.Intersect(ids, lo.Map(processes(), func(p process, _ int) int { return p.id }))
		}
	}
}
