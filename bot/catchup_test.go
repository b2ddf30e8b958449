package bot_test

import (
	"net/http"
	"testing"
	"time"

	"humangate/gate"
)

// refuseWrites leaves the store readable, as a full one is.
func (s *story) refuseWrites() {
	s.Inject(func(c call) fault { return fault{Fail: c.Method == "store.Commit"} })
}

func TestADenialThatTheBotMissedCountsAsSoonAsItIsBack(t *testing.T) {
	for name, c := range map[string]struct{ leave, comeBack func(*story) }{
		"the store is full": {(*story).refuseWrites, func(s *story) { s.Inject(nil) }},
		"the bot is down":   {(*story).Kill, (*story).Start},
	} {
		t.Run(name, func(t *testing.T) {
			betweenSweeps(t, nil, func(t *testing.T, s *story) {
				commented, reviewed := s.Open(files("src", 1)), s.Open(files("lib", 1))
				commented.WaitSignal(gate.Success)
				reviewed.WaitSignal(gate.Success)
				time.Sleep(time.Minute)
				c.leave(s)
				commented.Say(s.Maintainer, "/deny")
				s.Repo.Review(s.Maintainer, reviewed.Number, "/deny", false)
				time.Sleep(time.Second)
				c.comeBack(s)
				time.Sleep(2 * time.Second)
				for _, pull := range []*pull{commented, reviewed} {
					if status := pull.Status(); status.Signal != gate.Failure {
						t.Errorf("the status of #%d is %+v", pull.Number, status)
					}
				}
			})
		})
	}
}

func TestADenialThatALoadBalancerKeptAwayCounts(t *testing.T) {
	betweenSweeps(t, nil, func(t *testing.T, s *story) {
		pull := s.Open(files("src", 1))
		pull.WaitSignal(gate.Success)
		s.refuseWrites()
		if code, _ := s.Get("/readyz"); code != http.StatusServiceUnavailable {
			t.Fatalf("/readyz is %d", code)
		}
		s.LoseDeliveries()
		s.Inject(nil)
		time.Sleep(4 * time.Second) // it has not asked again yet
		pull.Say(s.Maintainer, "/deny")
		time.Sleep(10 * time.Second)
		if status := pull.Status(); status.Signal != gate.Failure {
			t.Errorf("the status is %+v", status)
		}
	})
}

func TestCatchingUpLeavesALateApprovalToItsDelivery(t *testing.T) {
	betweenSweeps(t, nil, func(t *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		digest := pull.WaitState("waiting").Digest
		stop := s.LoseDeliveries()
		approval := pull.Say(s.Maintainer, "/approve "+digest)
		stop()
		s.Start()
		time.Sleep(5 * time.Second)
		s.RepeatDeliveries()
		if accepted, reply := pull.WaitAnswer(approval); !accepted {
			t.Errorf("it was refused: %s", reply)
		}
	})
}
