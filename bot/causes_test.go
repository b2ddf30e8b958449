package bot_test

import (
	"strings"
	"testing"

	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

func TestAReplyDoesNotQuoteAFailure(t *testing.T) {
	on(t, fakeforge.Gitea, nil, func(t *testing.T, s *story) {
		pull := s.Open(files("src", 1))
		pull.WaitSignal(gate.Success)
		s.Inject(func(c call) fault { return fault{Fail: c.Method == "Merge"} })
		if reply := pull.Refused(s.Maintainer, "/merge"); !strings.Contains(reply, "keeps failing") || strings.Contains(reply, errInjected.Error()) {
			t.Errorf("the reply is %q", reply)
		}
	})
}
