package bot_test

import (
	"testing"

	"humangate/gate"
)

func TestATwinWhoseAuthorsRightsAreUnknownHasItsSay(t *testing.T) {
	betweenSweeps(t, nil, func(_ *testing.T, s *story) {
		first := s.Open(files("src", 12))
		first.Approve(s.Maintainer)
		s.Inject(func(c call) fault { return fault{Fail: c.Method == "Member"} })
		twin := s.OpenCommit(s.Agent, first.Head(), "main")
		twin.WaitSignal(gate.Failure)
		twin.WaitState("waiting") // and the card that says what to do
	})
}
