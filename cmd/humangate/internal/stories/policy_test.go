package stories

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestTheServersPolicyAppliesUntilARepositoryHasItsOwn(t *testing.T) {
	t.Parallel()
	rig.OnStandIn(t, func(t *testing.T, host forgetest.Host) {
		file := filepath.Join(t.TempDir(), "policy.yml")
		if err := os.WriteFile(file, []byte("threshold: 2\napprovers: ["+host.Cast().Reader.Login+"]\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		s := rig.NewStory(t, host, nil, "HUMANGATE_POLICY_FILE="+file)

		// Only the default branch is gated.
		release := s.Branch("main", map[string]string{"VERSION": "1\n"})
		aside := s.OpenInto(release, rig.Files("aside", 10))
		if reply := aside.Refused(s.Maintainer, "/gate"); !strings.Contains(reply, "doesn't gate pull requests into") {
			t.Errorf("the reply is %q", reply)
		}

		// The policy's one approver has no write access.
		pull := s.Open(rig.Files("src", 2))
		pull.WaitWords("waiting", "(threshold 2)", "Nobody could approve this", "change `approvers` in `.humangate.yml`")
		if statuses, comments := s.Repo.Statuses(t, aside.Head()), s.Repo.Comments(t, aside.Number); len(statuses) != 0 || len(comments) != 2 {
			t.Errorf("an ungated pull request has the statuses %+v and the comments %+v", statuses, comments)
		}

		// The repository's file replaces the server's whole.
		s.SetPolicy("branches: [main, change-*]")
		pull.WaitState("clear")
		aside.WaitSignal(gate.Failure)
		aside.Approve(s.Maintainer)
		for _, status := range s.Repo.Statuses(t, aside.Head()) {
			if status.Context != "humangate/"+release {
				t.Errorf("a status for %s has the context %s", release, status.Context)
			}
		}

		s.SetPolicy("branches: []")
		aside.WaitState("ungated")
		aside.WaitSignal(gate.Pending)
	})
}

func TestTheCardNamesTheWayOutWhenRolesOrTeamsCannotBeRead(t *testing.T) {
	t.Parallel()
	s := rig.NewStory(t, rig.Gitea(t), nil)
	repo := s.Repo.(*forgetest.GiteaRepo)
	repo.DemoteBot(t)
	pull := s.Open(rig.Files("src", 10))
	card := pull.WaitWords("waiting", "Nobody could approve this", "who has `role:admin`", "Make its account an admin")
	says(t, pull.Refused(s.Maintainer, "/approve "+card.Digest), "can't read roles", "who has `role:admin`")

	s.SetPolicy("approvers: [" + repo.NewHiddenTeam(t, s.Maintainer) + "]")
	card = pull.WaitWords("waiting", "can't read the team", "adding the bot to it")
	says(t, pull.Refused(s.Maintainer, "/approve "+card.Digest), "can't read the team")

	s.SetPolicy("approvers: [" + s.Maintainer.Login + "]")
	pull.WaitNewGate(card)
	pull.Approve(s.Maintainer)
}
