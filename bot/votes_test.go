package bot_test

import (
	"fmt"
	"strings"
	"testing"

	"humangate/gate"
)

func TestAVoteIsSharedWithOneWriterOnOneGate(t *testing.T) {
	betweenSweeps(t, nil, func(t *testing.T, s *story) {
		pull := s.Open(files("src", 10))
		first := pull.WaitState("waiting")
		says(t, pull.Refused(s.Maintainer, "/delegate @"+s.Agent.Login), "is the author")
		says(t, pull.Refused(s.Maintainer, "/delegate @"+s.Reader.Login), "no write access")
		says(t, pull.Refused(s.Maintainer, "/delegate @no-such-account"), "no write access")
		says(t, pull.Refused(s.Maintainer, "/delegate @"+s.Bot.Login), "is a bot")
		pull.Accepted(s.Maintainer, "/delegate @"+strings.ToUpper(s.Writer.Login))
		pull.WaitWords("waiting", "shares their vote with `"+s.Writer.Login+"`")
		says(t, pull.Refused(s.Writer, "/delegate @"+s.Second.Login), "can't be passed on")
		pull.Accepted(s.Writer, "/approve "+first.Digest)
		says(t, pull.WaitSignal(gate.Success).Description, "Approved by "+s.Writer.Login)

		pull.Push(map[string]string{"src/file-01.txt": "other\n"})
		says(t, pull.Refused(s.Writer, "/approve "+pull.WaitState("waiting").Digest), "not an approver")
	})
}

func TestEachRuleIsAQuorumAndChangedTermsAskAgain(t *testing.T) {
	betweenSweeps(t, nil, func(t *testing.T, s *story) {
		team := s.Repo.NewTeam(s.Writer, s.Second)
		setRule := func(approvals int, more ...string) {
			s.SetPolicy(append(more, "rules:", "  - {name: network, kind: egress, paths: [/deploy/network/], approvers: ["+team+"], approvals: "+fmt.Sprint(approvals)+"}")...)
		}
		setRule(1)

		// One file under the rule needs its team, and nobody else.
		pull := s.Open(files("deploy/network", 1))
		shown := pull.WaitWords("waiting", "falls under the rule `network`", "Risk: egress")
		says(t, pull.Refused(s.Maintainer, "/approve "+shown.Digest), "not an approver", strings.ToLower(team))
		approved := pull.Approve(s.Writer)

		setRule(1, "threshold: 5", "timeout: 3d", "approvals: 2")
		pull.Keeps(approved)

		// Its quorum grows: the same content is asked for again, and a person counts once.
		setRule(2, "threshold: 5")
		shown = pull.WaitNewGate(approved)
		pull.WaitSignal(gate.Failure)
		says(t, shown.Body, "The content is the same as in the version last approved", "Needs 2 approvals")

		// Five files add the top level's quorum. One person can fill a seat in both.
		pull.Push(files("src", 4))
		approve := "/approve " + pull.WaitWords("waiting", "Needs 1 approval from `role:").Digest
		pull.Accepted(s.Writer, approve)
		pull.WaitWords("waiting", "(has 1)", "Approved so far by `"+s.Writer.Login+"`")
		says(t, pull.Refused(s.Writer, approve), "counts once")
		pull.NeverGreen()
		pull.Accepted(s.Second, approve)
		pull.WaitSignal(gate.Success)
	})
}

func TestAnEarlierVoteCountsOnlyWhileItsVoterHasTheRight(t *testing.T) {
	betweenSweeps(t, policyFile("approvals: 2"), func(t *testing.T, s *story) {
		pull := s.Open(files("src", 10))
		shown := pull.WaitState("waiting")
		pull.Accepted(s.Second, "/approve "+shown.Digest)
		s.Repo.SetRole(s.Second, gate.RoleRead)
		pull.Accepted(s.Maintainer, "/approve "+shown.Digest)
		pull.WaitWords("waiting", "(has 1)")
		pull.NeverGreen()

		// With self_approval the author is an approver like any other, if they match.
		s.SetPolicy("self_approval: true")
		shown = pull.WaitNewGate(shown)
		says(t, pull.Refused(s.Agent, "/approve "+shown.Digest), "not an approver")
		s.Repo.SetRole(s.Agent, gate.RoleMaintain)
		pull.Accepted(s.Agent, "/approve "+shown.Digest)
		pull.WaitSignal(gate.Success)
	})
}
