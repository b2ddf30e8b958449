package bot_test

import (
	"strings"
	"testing"

	"humangate/gate"
)

// WaitWithout waits until the card shows a state and lacks some words.
func (p *pull) WaitWithout(state, words string) {
	p.story.t.Helper()
	p.WaitCard("in state "+state+" without "+words, func(c card) bool { return c.State == state && !strings.Contains(c.Body, words) })
}

func TestAnApprovedCardNamesTheTwinThatKeepsItRed(t *testing.T) {
	betweenSweeps(t, nil, func(_ *testing.T, s *story) {
		first := s.Open(files("src", 12))
		first.Approve(s.Maintainer)
		twin := s.OpenCommit(s.Agent, first.Head(), "main")
		first.WaitWords("approved", "can't merge yet: #2")
		first.WaitWithout("approved", "/merge")

		twin.Approve(s.Maintainer)
		first.WaitWithout("approved", "#2")
		twin.Accepted(s.Maintainer, "/gate")
		first.WaitWords("approved", "#2")
		s.Repo.Close(s.Agent, twin.Number)
		first.WaitWithout("approved", "#2")
	})
}

func TestTheSweepTakesAVoteThatNoLongerCountsOffTheCard(t *testing.T) {
	onBoth(t, policyFile("approvals: 2"), func(_ *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		pull.Accepted(s.Second, "/approve "+pull.WaitState("waiting").Digest)
		pull.WaitWords("waiting", "Approved so far by `second`", "(has 1)")
		s.Repo.SetRole(s.Second, gate.RoleWrite)
		pull.WaitWithout("waiting", "`second`")
		pull.WaitWithout("waiting", "(has 1)")
	})
}

func TestTheCardNamesARoleThatTheForgeHas(t *testing.T) {
	betweenSweeps(t, nil, func(_ *testing.T, s *story) {
		s.Open(files("src", 12)).WaitWords("waiting", map[string]string{"gitea": "from `role:admin`", "github": "from `role:maintain`"}[s.Forge.Name])
	})
}
