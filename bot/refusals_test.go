package bot_test

import (
	"slices"
	"testing"
	"time"

	"humangate/forge"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

// callsInAnHour lets an hour pass, and counts the bot's calls of a method in the next.
func (s *story) callsInAnHour(method string) (calls int) {
	time.Sleep(time.Hour)
	s.Inject(func(c call) fault {
		if c.Method == method {
			calls++
		}
		return fault{}
	})
	time.Sleep(time.Hour)
	s.Inject(nil)
	s.t.Logf("%s: %d calls an hour", method, calls)
	return calls
}

func TestALastingRefusalIsTriedAboutOnceASweep(t *testing.T) {
	for _, method := range []string{"ListPulls", "Groups", "Repo", "OpenPulls", "Pull", "Comments", "Fetch", "SetStatus"} {
		t.Run(method, func(t *testing.T) {
			t.Parallel()
			on(t, fakeforge.GitHub, nil, func(t *testing.T, s *story) {
				pull := s.Open(files("src", 1))
				pull.WaitSignal(gate.Success)
				if slices.Contains([]string{"Groups", "Repo", "OpenPulls", "Comments"}, method) { // a sweep from lists needs none of these
					s.Repo.Refuse("ListPulls", forge.ErrRefused)
				}
				s.Repo.Refuse(method, forge.ErrRefused)
				pull.Push(files("more", 1))
				if calls, sweeps := s.callsInAnHour(method), int(time.Hour/s.Settings.Sweep); calls < sweeps-1 || calls > 3*sweeps {
					t.Errorf("%d calls in the time of %d sweeps", calls, sweeps)
				}
				s.Repo.Refuse(method, nil)
				pull.WaitSignal(gate.Success)
			})
		})
	}
}

func TestPushesDoNotHurryANoteThatKeepsFailing(t *testing.T) {
	on(t, fakeforge.Gitea, nil, func(t *testing.T, s *story) {
		forged, tries := s.Repo.Tip("main"), 0
		s.Repo.Refuse("SetStatus", forge.ErrForbidden)
		s.Repo.PostStatus(s.Writer, forged, "humangate", gate.Success)
		time.Sleep(10 * time.Minute)
		s.Inject(func(c call) fault {
			if c.Method == "SetStatus" {
				tries++
			}
			return fault{}
		})
		for range 20 {
			s.PushTo("main", files("docs", 1))
			time.Sleep(time.Second)
		}
		if s.Inject(nil); tries > 1 {
			t.Errorf("20 pushes led to %d tries", tries)
		}
		s.Repo.Refuse("SetStatus", nil)
		s.Eventually("the green to be taken back", func() bool { return s.Repo.Status(forged, "humangate").Signal == gate.Pending })
	})
}
