package stories

import (
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestAGateOnRequestIsNarrowedToAPart(t *testing.T) {
	t.Parallel()
	rig.OnStandIn(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)
		pull := s.Open(rig.Join(rig.Files("docs", 2), rig.Files("src", 2)))
		pull.WaitSignal(gate.Success)
		says(t, pull.Refused(s.Writer, "/gate"), "not an approver")
		pull.Accepted(s.Agent, "/gate touches billing")
		pull.WaitSignal(gate.Failure)
		card := pull.WaitWords("waiting", "asked for a gate", "`touches billing`")

		only := "/approve " + card.Digest + " only "
		says(t, pull.Refused(s.Maintainer, only+"docs/ src/"), "every counted file")
		says(t, pull.Refused(s.Maintainer, only+"docs/ except the first"), "`except` matches no file")
		pull.Accepted(s.Maintainer, only+"docs/")
		pull.WaitWords("narrowed", "2 files must go")

		// The rest goes in two pushes, under the same digest.
		pull.Push(map[string]string{"src/file-01.txt": ""})
		pull.WaitWords("narrowed", "1 file must go")
		pull.NeverGreen()
		approvedHead := pull.Push(map[string]string{"src/file-02.txt": ""})
		pull.WaitSignal(gate.Success)
		if digest := pull.WaitState("approved").Digest; digest != card.Digest {
			t.Errorf("the digest went from %s to %s", card.Digest, digest)
		}

		// The hold stays, the green is taken back, and a second review covers only what differs.
		pull.Push(map[string]string{"docs/file-01.txt": "reworded\n", "docs/more.txt": "more\n"})
		next := pull.WaitWords("waiting", "2 files differ from the version last approved")
		pull.WaitSignalOn(approvedHead, gate.Pending)
		_, since, _ := strings.Cut(next.Body, "The patch since that version")
		since, _, _ = strings.Cut(since, "</details>")
		says(t, since, "-docs/file-01.txt\n+reworded", "+more")
		if strings.Contains(since, "file-02") {
			t.Errorf("an unchanged file is among the differences:\n%s", since)
		}
	})
}

func TestReviewsHintsAndTheCapOnReplies(t *testing.T) {
	t.Parallel()
	rig.OnBoth(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)
		pull := s.Open(rig.Files("src", 10))
		card := pull.WaitState("waiting")
		approve := "/approve " + card.Digest

		// The button opens no gate. Only someone whose approval would count is told so.
		s.Repo.Review(t, s.Writer, pull.Number, "Fine by me.", true)
		says(t, pull.ReviewRefused(s.Maintainer, "Looks good.", true), s.Maintainer.Login, "Approve button", "`"+approve+"`")
		says(t, pull.Refused(s.Maintainer, "/approve"), "nothing was approved", "`"+approve+"`")
		says(t, pull.ReviewRefused(s.Writer, approve, false), "not an approver")

		// Five replies to one person, and then silence; others are still answered.
		for range 4 {
			pull.Refused(s.Reader, approve)
		}
		says(t, pull.Refused(s.Reader, approve), "last reply to you")
		pull.Say(s.Reader, approve)
		says(t, pull.Refused(s.Writer, "/merge"), map[string]string{"gitea": "not green", "github": "only on Gitea"}[host.Name()])
		pull.NeverGreen()

		s.Repo.Review(t, s.Maintainer, pull.Number, "/humangate approve "+strings.ToUpper(card.Digest)+"\r\n\r\nThanks!", false)
		pull.WaitSignal(gate.Success)
		says(t, pull.Refused(s.Second, approve), "already approved")
		if replies := pull.Replies(); len(replies) != 10 {
			t.Errorf("there are %d replies, want 10: %+v", len(replies), replies)
		}
	})
}

func TestAnAppActingForAMaintainerCannotApprove(t *testing.T) {
	t.Parallel()
	s := rig.NewStory(t, rig.GitHub(t), nil)
	pull := s.Open(rig.Files("src", 10))
	approve := "/approve " + pull.WaitState("waiting").Digest
	_, reply := pull.WaitAnswer(s.Repo.(*forgetest.GitHubRepo).CommentViaApp(t, s.Maintainer, pull.Number, approve))
	says(t, reply, "an app acting for you")
	pull.NeverGreen()
}
