package stories

import (
	"fmt"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestAForkThatIsBehindItsTargetCountsOnlyItsOwnFiles(t *testing.T) {
	t.Parallel()
	rig.OnBoth(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)
		fork, work := s.Repo.Fork(t, s.Reader), forgetest.Clone(t, s.Repo, s.Reader)
		s.Advance("main", rig.Files("since", 15))
		work.Branch(t, "topic", "origin/main")
		work.Commit(t, rig.Files("src", 9))
		work.PushTo(t, fork, "topic")
		pull := s.Pull(s.Repo.Open(t, s.Reader, s.Reader.Login+":topic", "main"))
		says(t, pull.WaitSignal(gate.Success).Description, "9 changed, 9 counted")

		// Its own policy has no say, and is one more file.
		head := work.Commit(t, rig.PolicyFile("threshold: 100"))
		work.PushTo(t, fork, "topic")
		pull.WaitSignalOn(head, gate.Failure)
		pull.WaitWords("waiting", "10 files need a maintainer's approval (threshold 10)", "`"+s.Reader.Login+"/", ":topic` → `main`")
		approved := pull.Approve(s.Maintainer)

		// Merging the target in brings 15 files, and none of them is its change.
		work.Git(t, "pull", "--quiet", "--no-rebase", "--no-edit", "origin", "main")
		work.PushTo(t, fork, "topic")
		pull.WaitSignalOn(work.Git(t, "rev-parse", "HEAD"), gate.Success)
		if card := pull.WaitState("approved"); card.GateID != approved.GateID || card.Counted != 10 {
			t.Errorf("after the merge the card is %+v", card)
		}
	})
}

func TestAGitAndOddFileNamesCountRight(t *testing.T) {
	t.Parallel()
	odd := map[string]string{}
	for _, name := range []string{
		"line\nbreak", "tab\there", " space ", "-rf", ":(glob)*", `back\slash"quote`, "caf\u00e9", "cafe\u0301",
		"@admin #1 [x](y) <img src=x> ```", "evil\u202egpj.sh",
	} {
		odd["odd/"+name] = fmt.Sprintf("%q\n", name)
	}
	odd["work/line\nbreak"] = "scratch\n"
	check := func(t *testing.T, pull *rig.Pull) {
		t.Helper()
		card := pull.WaitWords("waiting", "11 changed: 10 counted; 1 under `work/`", "+11 −0 lines")
		says(t, card.Body, `"odd/line\nbreak"`, `"odd/evil\u202egpj.sh"`, "````diff", `+":(glob)*"`)
		if strings.Contains(card.Body, "\u202e") {
			t.Errorf("a hidden character is on the card:\n%s", card.Body)
		}
	}
	rig.OnBoth(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)
		repo, hasAGit := s.Repo.(*forgetest.GiteaRepo)
		if !hasAGit {
			check(t, s.Open(odd))
			return
		}
		work := forgetest.Clone(t, repo, s.Reader)
		work.Commit(t, rig.Files("work", 1))
		pull := s.Pull(repo.AGit(t, work, "main", "topic"))
		says(t, pull.WaitSignal(gate.Success).Description, "1 changed, 0 counted")
		head := work.Commit(t, rig.Join(odd, map[string]string{"work/file-01.txt": ""}))
		repo.AGit(t, work, "main", "topic")
		pull.WaitSignalOn(head, gate.Failure)
		check(t, pull)
		pull.Approve(s.Maintainer)
		pull.WaitSignal(gate.Success)
	})
}
