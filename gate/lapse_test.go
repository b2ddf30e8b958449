package gate_test

import (
	"strings"
	"testing"

	"humangate/gate"
)

func TestAVoteThatNoLongerCountsIsNamedNowhere(t *testing.T) {
	r := story(t)
	r.policy.Approvals = 2
	p := r.mass().say(maintainer, "/delegate @writer").approve(writer)
	contains(t, p.Record.Card(p.view()), "Approved so far by `writer`")

	r.setRole(maintainer, gate.RoleWrite)
	card := p.look().audits(gate.EventVoided, gate.EventVoided).Record.Card(p.view())
	for _, stale := range []string{"Approved so far", "shares their vote", "(has 1)"} {
		same(t, strings.Contains(card, stale), false)
	}

	r.setRole(maintainer, gate.RoleMaintain)
	p.approve(admin).is(gate.Waiting).approve(maintainer).is(gate.Approved)
	same(t, p.Record.Status("").Description, "Approved by admin, maintainer")
}

func TestAVoteStaysWhileItsOwnersRightsAreUnread(t *testing.T) {
	r := story(t)
	r.policy.Approvals = 2
	p := r.mass().approve(maintainer)
	r.members = nil
	same(t, len(p.look().Record.Gate.Votes), 1)
}

func TestARefusalNamesOnlyRolesThatTheForgeHas(t *testing.T) {
	p := story(t).mass()
	p.facts.NoMaintain = true
	p.approve(writer).refused("Ask one: `role:admin`.")
	same(t, p.Record.Gate.Terms.Approvers()[0], "role:maintain") // the digest covers the terms
}

func TestAWaitingCardNeverShowsEverySeatTaken(t *testing.T) {
	r := story(t)
	r.policy.Rules = []gate.Rule{{Name: "all", Paths: patterns("*"), Approvers: []string{"role:admin"}}}
	p := r.mass().approve(maintainer).is(gate.Waiting)

	r.setRole(maintainer, gate.RoleAdmin) // it takes a vote to count theirs for the rule
	same(t, strings.Count(p.look().is(gate.Waiting).Record.Card(p.view()), "(has 1)"), 1)
	p.approve(maintainer).is(gate.Approved)
}
