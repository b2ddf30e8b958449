package stories

import (
	"fmt"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestEachRuleIsAQuorumAndChangedTermsAskAgain(t *testing.T) {
	t.Parallel()
	rig.OnStandIn(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)
		team := s.Repo.NewTeam(t, s.Writer, s.Second)
		policy := func(approvals int, more ...string) {
			t.Helper()
			s.SetPolicy(append(more, "rules:", "  - {name: network, kind: egress, paths: [/deploy/network/], approvers: ["+team+"], approvals: "+fmt.Sprint(approvals)+"}")...)
		}
		policy(1)

		// One file under the rule needs its team, and nobody else.
		pull := s.Open(rig.Files("deploy/network", 1))
		card := pull.WaitWords("waiting", "falls under the rule `network`", "Risk: egress")
		says(t, pull.Refused(s.Maintainer, "/approve "+card.Digest), "not an approver", strings.ToLower(team))
		approved := pull.Approve(s.Writer)

		policy(1, "threshold: 5", "timeout: 3d", "approvals: 2")
		pull.Keeps(approved)

		// Its quorum grows: the same content is asked for again, and a person counts once.
		policy(2, "threshold: 5")
		card = pull.WaitNewGate(approved)
		pull.WaitSignal(gate.Failure)
		says(t, card.Body, "The content is the same as in the version last approved", "Needs 2 approvals")

		// Five files add the top level's quorum. One person can fill a seat in both.
		pull.Push(rig.Files("src", 4))
		approve := "/approve " + pull.WaitWords("waiting", "Needs 1 approval from `role:maintain`").Digest
		pull.Accepted(s.Writer, approve)
		pull.WaitWords("waiting", "(has 1)", "Approved so far by `"+s.Writer.Login+"`")
		says(t, pull.Refused(s.Writer, approve), "counts once")
		pull.NeverGreen()
		pull.Accepted(s.Second, approve)
		pull.WaitSignal(gate.Success)
	})
}

func TestAnEarlierVoteCountsOnlyWhileItsVoterHasTheRight(t *testing.T) {
	t.Parallel()
	rig.OnStandIn(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, rig.PolicyFile("approvals: 2"))
		pull := s.Open(rig.Files("src", 10))
		card := pull.WaitState("waiting")
		pull.Accepted(s.Second, "/approve "+card.Digest)
		s.Repo.SetRole(t, s.Second, gate.RoleRead)
		pull.Accepted(s.Maintainer, "/approve "+card.Digest)
		pull.WaitWords("waiting", "(has 1)")
		pull.NeverGreen()

		// With self_approval the author is an approver like any other, if they match.
		s.SetPolicy("self_approval: true")
		card = pull.WaitNewGate(card)
		says(t, pull.Refused(s.Agent, "/approve "+card.Digest), "not an approver")
		s.Repo.SetRole(t, s.Agent, gate.RoleMaintain)
		pull.Accepted(s.Agent, "/approve "+card.Digest)
		pull.WaitSignal(gate.Success)
	})
}

func TestLinesAndDeletionsAreObservedAndThenEnforced(t *testing.T) {
	t.Parallel()
	rig.OnStandIn(t, func(t *testing.T, host forgetest.Host) {
		limits := []string{"lines: 20", "deletions: 2"}
		s := rig.NewStory(t, host, rig.Join(rig.Files("old", 2), rig.PolicyFile(append(limits, "mode: observe")...)))
		lines := func(n int) string { return strings.Repeat("line\n", n) }

		pull := s.Open(map[string]string{"long.txt": lines(20), "work/notes.txt": lines(500)})
		says(t, pull.WaitSignal(gate.Success).Description, "would have been gated: 20 lines change")
		if comments := s.Repo.Comments(t, pull.Number); len(comments) != 0 {
			t.Errorf("mode: observe wrote comments: %+v", comments)
		}

		// Enforcing judges the open pull request again, with no event of its own.
		s.SetPolicy(limits...)
		pull.WaitWords("waiting", "20 lines change in counted files (limit 20)")
		pull.WaitSignal(gate.Failure)
		pull.Push(map[string]string{"long.txt": lines(18), "old/file-01.txt": ""})
		pull.WaitState("clear")
		pull.Push(map[string]string{"long.txt": "\x00binary"})
		pull.WaitWords("waiting", "1 file is binary")
		pull.Push(map[string]string{"long.txt": "", "old/file-02.txt": ""})
		pull.WaitWords("waiting", "2 files are deleted (limit 2)")

		s.SetPolicy(append(limits, "mode: observe")...)
		pull.WaitWords("clear", "Observing only")
		says(t, pull.WaitSignal(gate.Success).Description, "would have been gated: 2 files are deleted")
	})
}
