package bot_test

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"

	"humangate/forge"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

// LookedAt returns the numbers of the pull requests that the bot looks at within a minute of act.
func (s *story) LookedAt(act func()) (numbers []int) {
	time.Sleep(time.Minute)
	s.Inject(func(c call) fault {
		if _, number, isPull := strings.Cut(c.About, "/pull/"); c.Method == "store.Claim" && isPull {
			numbers = append(numbers, lo.Must(strconv.Atoi(number)))
		}
		return fault{}
	})
	act()
	time.Sleep(time.Minute)
	s.Inject(nil)
	return slices.Compact(slices.Sorted(slices.Values(numbers)))
}

func (s *story) LooksAtOnly(what string, act func(), want ...*pull) {
	s.t.Helper()
	if got := s.LookedAt(act); !slices.Equal(got, lo.Map(want, func(p *pull, _ int) int { return p.Number })) {
		s.t.Errorf("after %s the bot looked at %v, and not at %d of the pull requests", what, got, len(want))
	}
}

func TestAPushToATargetHasOnlyThoseLookedAtWhoseVerdictItCanChange(t *testing.T) {
	betweenSweeps(t, lo.Assign(policyFile("branches: [main, release]"), files("old", 2)), func(_ *testing.T, s *story) {
		start := s.Repo.Tip("main")
		s.Repo.Push(s.Admin, "release", start)
		s.Repo.Push(s.Admin, "ungated", start)
		edited := slices.Sorted(maps.Keys(files("old", 2)))[0]
		small, approved, editor := s.Open(files("one", 1)), s.Open(files("src", 12)), s.Open(map[string]string{edited: "edited"})
		released := s.OpenCommit(s.Agent, s.Repo.Commit(start, files("two", 1)), "release")
		ungated := s.OpenCommit(s.Agent, s.Repo.Commit(start, files("three", 12)), "ungated")
		approved.Approve(s.Maintainer)

		for _, branch := range []string{"main", "release", "ungated"} {
			s.LooksAtOnly("a push of other files to "+branch, func() { s.PushTo(branch, files("elsewhere", 3)) })
		}
		s.LooksAtOnly("a file's removal", func() { s.PushTo("main", map[string]string{edited: ""}) }, editor)
		editor.WaitSignal(gate.Failure)
		s.LooksAtOnly("a new merge base", func() { s.Repo.Push(s.Admin, "release", released.Head()) }, released)
		small.WaitSignal(gate.Success)
		approved.WaitState("approved")

		s.LooksAtOnly("a new policy", func() { s.SetPolicy("branches: [main, release, ungated]", "protected: [one/]") }, small, approved, editor, released, ungated)
		small.WaitSignal(gate.Failure)
		ungated.WaitSignal(gate.Failure)
	})
}

func TestAPushDuringALookIsHeldAgainstTheNewHead(t *testing.T) {
	betweenSweeps(t, map[string]string{"kept": "1"}, func(_ *testing.T, s *story) {
		pull := s.Open(files("one", 1))
		pull.WaitSignal(gate.Success)
		time.Sleep(time.Minute)
		// The look has the old tip when it stalls, and the store has the old head, which the push leaves alone.
		s.InjectOnce("Pull", fault{Stall: 5 * time.Second})
		pull.Push(map[string]string{"kept": "2"})
		time.Sleep(2 * time.Second)
		s.PushTo("main", map[string]string{"kept": ""})
		time.Sleep(time.Minute)
		pull.WaitSignal(gate.Failure)
	})
}

func TestAPushThatGitCannotCheckHasAllLookedAt(t *testing.T) {
	betweenSweeps(t, map[string]string{"kept": "1"}, func(t *testing.T, s *story) {
		pull := s.Open(map[string]string{"kept": "2"})
		pull.WaitSignal(gate.Success)
		time.Sleep(time.Minute)
		s.InjectOnce("Fetch", fault{Fail: true})
		s.PushTo("main", map[string]string{"kept": ""})
		pull.WaitSignal(gate.Failure)
		says(t, s.Journal(), "git can't tell what a push has changed")
	})
}

func TestASweepMakesUpForALostPushToTheTarget(t *testing.T) {
	onBoth(t, map[string]string{"kept": "1"}, func(_ *testing.T, s *story) {
		pull := s.Open(map[string]string{"kept": "2"})
		pull.WaitSignal(gate.Success)
		s.PushTo("main", files("elsewhere", 1))
		s.WaitSweep()
		s.Route(func(d fakeforge.Delivery) []time.Duration {
			return lo.Ternary(d.Kind == forge.BranchMoved, nil, []time.Duration{0})
		})
		s.PushTo("main", map[string]string{"kept": ""})
		s.WaitSweep()
		if got := pull.Status(); got.Signal != gate.Failure {
			s.t.Errorf("a sweep after the push left %+v", got)
		}
	})
}
