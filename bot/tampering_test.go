package bot_test

import (
	"testing"
	"time"

	"humangate/gate"
)

func TestAForgedGreenIsPutRightThoughTheStoreFailsOnce(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		first := pull.WaitState("waiting")
		time.Sleep(time.Second)
		locked := false
		s.Inject(func(c call) fault { // the first commit under the status's lock
			fail := locked && c.Method == "store.Commit"
			if locked = locked || c.Method == "store.Lock"; fail {
				s.faults = nil
			}
			return fault{Fail: fail}
		})
		s.Repo.PostStatus(s.Writer, pull.Head(), "humangate", gate.Success)
		pull.WaitNewGate(first)
		time.Sleep(time.Minute)
		if status := pull.Status(); status.Signal != gate.Failure {
			t.Errorf("a minute later the status is %s, by %s", status.Signal, status.By.Login)
		}
	})
}
