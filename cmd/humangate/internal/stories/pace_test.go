package stories

import (
	"fmt"
	"testing"
	"time"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
)

func TestACardThatCanNotBeEditedIsTriedAgainAtAPace(t *testing.T) {
	t.Parallel()
	s := rig.NewStandIn(t, nil)
	pull := s.Add(rig.Files("src", 12))
	digest := pull.WaitState("waiting").Digest
	fault := s.Hub.Inject(forgetest.GitHubFault{Match: rig.On(rig.EditComment), Status: 404})
	began := time.Now()
	pull.Say(s.Maintainer, "/approve "+digest)
	const tries = 6
	rig.Eventually(t, func() error {
		if fault.Hits() < tries {
			return fmt.Errorf("the card was tried %d times", fault.Hits())
		}
		return nil
	})
	// Each retry waits half a second at least. A busy machine can only make that longer.
	if hits, took := fault.Hits(), time.Since(began); hits > tries-2+int(took/(500*time.Millisecond)) {
		t.Errorf("%d tries in %s", hits, took)
	}
	fault.Clear()
	pull.WaitState("approved")
}
