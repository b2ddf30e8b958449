package bot_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

// action is a repository with an action, whose first release the story's workflow uses.
type action struct {
	*fakeforge.Repo
	released string // the commit of v2.0.0
}

func (s *story) NewAction() action {
	a := action{Repo: s.Forge.NewRepo(map[string]string{"action.yml": "name: setup\n"})}
	a.released = a.Commit(a.Tip("main"), files("dist", 1))
	a.SetTag("v2.0.0", a.released)
	s.PushTo("main", workflow("uses: "+a.Ref().FullName()+"@v1"))
	return a
}

// pinnedTo returns the workflow with a commit that claims to be v2.0.0.
func (a action) pinnedTo(commit string) map[string]string {
	return workflow(fmt.Sprintf("uses: %s@%s # v2.0.0", a.Ref().FullName(), commit))
}

// CountLookups counts the lookups of tags from now on, and fails them if down is set.
func (s *story) CountLookups(down bool) *atomic.Int64 {
	lookups := new(atomic.Int64)
	s.Inject(func(c call) fault {
		if c.Method != "Tag" {
			return fault{}
		}
		lookups.Add(1)
		return fault{Fail: down}
	})
	return lookups
}

func TestAConfirmedPinPassesAndIsNotLookedUpAgain(t *testing.T) {
	onBoth(t, policyFile(routineWorkflows), func(t *testing.T, s *story) {
		a := s.NewAction()
		pull := s.Open(a.pinnedTo(a.released))
		pull.WaitSignal(gate.Success)

		lookups := s.CountLookups(true)
		pull.Refused(s.Reader, "/deny")
		s.Start()
		s.WaitSweep()
		if lookups.Load() != 0 {
			t.Errorf("a comment, a restart and a sweep took %d lookups", lookups.Load())
		}
		if cards := pull.Cards(); len(cards) > 0 {
			t.Errorf("it was gated:\n%s", cards[0].Body)
		}
	})
}

func TestACommitThatIsNotTheTagsNeedsAPerson(t *testing.T) {
	betweenSweeps(t, policyFile(routineWorkflows), func(_ *testing.T, s *story) {
		a := s.NewAction()
		s.Open(a.pinnedTo(a.released)).WaitSignal(gate.Success)

		fork := a.Commit(a.released, files("theirs", 1))
		a.Push(s.Stranger, "stranger:v2.0.0", fork)
		pull := s.Open(a.pinnedTo(fork))
		pull.WaitWords("waiting", "is not routine", "the tag points to another commit")
		pull.NeverGreen()
		pull.Approve(s.Maintainer)
	})
}

func TestALookupThatFailsGatesUntilTheSiteIsBack(t *testing.T) {
	betweenSweeps(t, policyFile(routineWorkflows), func(t *testing.T, s *story) {
		a, lookups := s.NewAction(), s.CountLookups(true)
		pull := s.Open(a.pinnedTo(a.released))
		shown := pull.WaitWords("waiting", "the lookup failed, and will be tried again")
		s.Open(files("src", 1)).WaitSignal(gate.Success)
		time.Sleep(time.Minute)
		pull.Keeps(shown)
		pull.NeverGreen()
		if n := lookups.Load(); n < 5 || n > 20 {
			t.Errorf("a minute had %d tries", n)
		}

		s.Inject(nil)
		time.Sleep(20 * time.Second)
		if status := pull.Status(); status.Signal != gate.Success {
			t.Errorf("the red stuck: %+v", status)
		}
	})
}

func TestWithoutASiteANewPinGatesAndNamesTheSetting(t *testing.T) {
	betweenSweeps(t, policyFile(routineWorkflows), func(_ *testing.T, s *story) {
		s.Settings.ActionsURL = ""
		s.Start()
		a := s.NewAction()
		s.Open(a.pinnedTo(a.released)).WaitWords("waiting", "`HUMANGATE_ACTIONS_URL`")
	})
}
