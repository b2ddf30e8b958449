package browser

import (
	"fmt"
	"net/http"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestTheInboxLeavesOutAGateWhereMyVoteFillsNoSeat(t *testing.T) {
	t.Parallel()
	s := onApp(t, nil)
	s.Advance("main", policy(fmt.Sprintf("threshold: 2\nrules: [{name: net, paths: [/net/], approvers: [%s]}]\n", s.Writer.Login)))
	pull := s.Open(rig.Join(rig.Files("src", 2), rig.Files("net", 1)))
	card, c := pull.WaitState("waiting"), s.client(s.Maintainer)
	c.waitsFor(card)
	pull.Accepted(s.Second, "/approve "+card.Digest)
	c.waitsFor()
	lacks(t, c.get(s.page(card)).is(http.StatusOK, "are there already").text(), "Approve all", "Delegate")
	s.client(s.Writer).waitsFor(card)

	t.Log("the seat is empty again once its voter has lost the right")
	s.Repo.SetRole(t, s.Second, gate.RoleRead)
	c.waitsFor(card)
}

func TestAFailureIsNeverAnEmptyPage(t *testing.T) {
	t.Parallel()
	s := onApp(t, nil)
	s.Advance("main", policy(fmt.Sprintf("threshold: 2\napprovers: [%s]\n", s.Repo.NewTeam(t, s.Writer))))
	s.Open(rig.Files("src", 2)).WaitState("waiting")
	c := s.client(s.Writer)
	outage := s.github().Inject(forgetest.GitHubFault{Everyone: true, Status: http.StatusBadGateway})
	lacks(t, c.get(s.url).is(http.StatusOK, "can't tell what waits").text(), "Nothing waits")
	lacks(t, c.get(s.url+"/stats").is(http.StatusOK, "Statistics incomplete").text(), "Nothing was judged")
	outage.Clear()

	s.Repo.(*forgetest.GitHubRepo).WithholdPermission("members")
	lacks(t, c.get(s.url).is(http.StatusOK, "can't read your role or teams").text(), "Nothing waits")
}
