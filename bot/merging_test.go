package bot_test

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"humangate/config"
	"humangate/forge"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

// merging tells a story on the forge that merges, with no sweep to help.
func merging(t *testing.T, tell func(*testing.T, *story)) {
	t.Helper()
	on(t, fakeforge.Gitea, nil, tell, func(settings *config.Server) { settings.Sweep = 24 * time.Hour })
}

// slowMerges makes each merge take a while, and fails the test if two overlap.
func slowMerges(t *testing.T, s *story) {
	const takes = 3 * time.Second
	var last atomic.Int64
	s.Inject(func(c call) fault {
		if c.Method != "Merge" {
			return fault{}
		}
		if before := last.Swap(time.Now().UnixNano()); time.Since(time.Unix(0, before)) < takes {
			t.Errorf("#%s is merged while another is", c.About)
		}
		return fault{Stall: takes}
	})
}

func TestABranchTakesOneMergeAtATime(t *testing.T) {
	merging(t, func(t *testing.T, s *story) {
		var pulls []*pull
		for i := range 9 {
			pulls = append(pulls, s.Open(files(fmt.Sprint("part-", i), 1)))
			pulls[i].WaitSignal(gate.Success)
		}
		slowMerges(t, s)
		for _, pull := range pulls {
			pull.Say(s.Agent, "/merge")
			time.Sleep(500 * time.Millisecond)
		}
		s.Eventually("nine merges", func() bool { return !slices.ContainsFunc(pulls, func(p *pull) bool { return !p.Live().Merged }) })
	})
}

func TestAMergeIsJudgedAgainstWhatTheOneBeforeHasLeft(t *testing.T) {
	merging(t, func(t *testing.T, s *story) {
		stricter, next := s.Open(policyFile("threshold: 2")), s.Open(files("src", 3))
		stricter.Approve(s.Maintainer)
		next.WaitSignal(gate.Success)
		slowMerges(t, s)
		s.Route(func(d fakeforge.Delivery) []time.Duration {
			if d.Kind == forge.BranchMoved {
				return nil
			}
			return []time.Duration{0}
		})
		stricter.Say(s.Agent, "/merge")
		time.Sleep(2 * time.Second)
		says(t, next.Refused(s.Agent, "/merge"), "has changed")
		next.WaitState("waiting")
	})
}

func TestOnlyARefusalThatMayPassIsTriedAgain(t *testing.T) {
	merging(t, func(t *testing.T, s *story) {
		pull := s.Open(files("src", 1))
		s.Repo.Refuse("Merge", &forge.DeclinedError{Why: "it is a draft"})
		says(t, pull.Refused(s.Agent, "/merge"), "refused: it is a draft.")

		s.Repo.Refuse("Merge", &forge.DeclinedError{Why: "it conflicts", Passing: true})
		says(t, pull.Refused(s.Agent, "/merge"), "refused: it conflicts.")

		merge := pull.Say(s.Agent, "/merge")
		says(t, pull.Refused(s.Reader, "/deny"), "write access") // it holds up no other answer
		time.Sleep(20 * time.Second)
		s.Repo.Refuse("Merge", nil)
		if accepted, reply := pull.WaitAnswer(merge); !accepted || !pull.Live().Merged {
			t.Errorf("it is not merged: %s", reply)
		}
	})
}

func TestADenialStopsAMergeThatWaits(t *testing.T) {
	merging(t, func(t *testing.T, s *story) {
		pull := s.Open(files("src", 1))
		s.Repo.Refuse("Merge", &forge.DeclinedError{Why: "it is being tested", Passing: true})
		merge := pull.Say(s.Agent, "/merge")
		time.Sleep(5 * time.Second)
		pull.Accepted(s.Maintainer, "/deny")
		s.Repo.Refuse("Merge", nil)
		if accepted, _ := pull.WaitAnswer(merge); accepted || pull.Live().Merged {
			t.Error("it was merged")
		}
	})
}

func TestAReactionThatKeepsFailingHoldsUpNothing(t *testing.T) {
	merging(t, func(t *testing.T, s *story) {
		s.Inject(func(c call) fault { return fault{Fail: c.Method == "ThumbsUp"} })
		pull := s.Open(files("src", 12))
		pull.WaitState("waiting")
		denial := pull.Say(s.Maintainer, "/deny")
		time.Sleep(time.Minute)
		says(t, pull.Refused(s.Agent, "/merge"), "not green")
		says(t, pull.WaitSignal(gate.Failure).Description, "Denied by")

		pull.Say(s.Maintainer, "/gate")
		pull.Say(s.Maintainer, "/approve "+pull.WaitState("waiting").Digest)
		pull.WaitState("approved")
		pull.Say(s.Agent, "/merge")
		pull.WaitWords("merged", "Approved by `maintainer`")

		s.Inject(func(call) fault { return fault{} })
		if accepted, reply := pull.WaitAnswer(denial); !accepted {
			t.Error(reply)
		}
	})
}
