package stories

import (
	"strings"
	"testing"
	"time"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestADenialCannotBeEscaped(t *testing.T) {
	t.Parallel()
	rig.OnStandIn(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)
		change := rig.Files("src", 2)
		pull := s.Open(change)
		pull.WaitSignal(gate.Success)

		// Even a small change can be denied, by an approver alone.
		says(t, pull.Refused(s.Writer, "/deny"), "not an approver")
		pull.Accepted(s.Maintainer, "/deny ask @admin first")
		says(t, pull.WaitSignal(gate.Failure).Description, "Denied by "+s.Maintainer.Login)
		denied := pull.WaitWords("denied", "`ask @admin first`")
		says(t, pull.Refused(s.Second, "/approve "+denied.Digest), "was denied")
		says(t, pull.Refused(s.Agent, "/gate"), "only when the pull request is clear or expired")

		// Not by shrinking, nor by closing and reopening.
		pull.Push(map[string]string{"src/file-02.txt": ""})
		shrunk := pull.WaitWords("waiting", "denied this pull request")
		s.Repo.Close(t, s.Agent, pull.Number)
		pull.WaitState("closed")
		says(t, pull.Refused(s.Maintainer, "/approve "+shrunk.Digest), "is closed")
		s.Repo.Reopen(t, s.Agent, pull.Number)
		pull.WaitNewGate(shrunk)
		pull.NeverGreen()

		// Nor by opening the first change again. An approver can still say yes, and take it back.
		again := s.Open(change)
		again.WaitWords("waiting", "denied the same change in another pull request")
		approved := again.Approve(s.Second)
		again.WaitSignal(gate.Success)
		again.Accepted(s.Maintainer, "/deny")
		again.WaitSignal(gate.Failure)
		if again.Merge(s.Agent) {
			t.Fatal("a denied pull request was merged")
		}

		// An approver's /gate asks afresh, and the spent digest stays spent.
		again.Accepted(s.Maintainer, "/gate")
		again.WaitNewGate(approved)
		says(t, again.Refused(s.Second, "/approve "+approved.Digest), "not the open gate's")
	})
}

func TestClosingFirstDoesNotDodgeADenial(t *testing.T) {
	t.Parallel()
	s := rig.NewStory(t, rig.GitHub(t), nil)
	pull := s.Open(rig.Files("src", 2))
	pull.WaitSignal(gate.Success)
	s.Repo.Close(t, s.Agent, pull.Number)
	pull.WaitSignal(gate.Pending)
	pull.Accepted(s.Maintainer, "/deny")
	s.Open(rig.Files("src", 2)).WaitWords("waiting", "denied the same change")
	s.Repo.Reopen(t, s.Agent, pull.Number)
	pull.WaitWords("waiting", "denied this pull request")
}

func TestAVoteDoesNotBuryADenialWhoseDeliveryWasLost(t *testing.T) {
	t.Parallel()
	s := rig.NewStory(t, rig.GitHub(t), rig.PolicyFile("approvals: 2"))
	pull := s.Open(rig.Files("src", 10))
	card := pull.WaitState("waiting")
	deliver := s.Repo.(*forgetest.GitHubRepo).DropDeliveries(nil)
	pull.Say(s.Second, "/deny not like this")
	deliver()
	waitUntil(t, time.Now().Add(time.Second)) // the forge keeps whole seconds
	pull.Accepted(s.Maintainer, "/approve "+card.Digest)
	s.Bot.Stop()
	s.Bot.Start("HUMANGATE_SWEEP=1s")
	pull.WaitWords("denied", "not like this")
}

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

func TestAVoteIsSharedWithOneWriterOnOneGate(t *testing.T) {
	t.Parallel()
	rig.OnStandIn(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)
		pull := s.Open(rig.Files("src", 10))
		first := pull.WaitState("waiting")
		says(t, pull.Refused(s.Maintainer, "/delegate @"+s.Agent.Login), "is the author")
		says(t, pull.Refused(s.Maintainer, "/delegate @"+s.Reader.Login), "no write access")
		says(t, pull.Refused(s.Maintainer, "/delegate @no-such-account"), "no write access")
		if !s.Cast.Bot.Bot {
			says(t, pull.Refused(s.Maintainer, "/delegate @"+s.Cast.Bot.Login), "is a bot")
		}
		pull.Accepted(s.Maintainer, "/delegate @"+strings.ToUpper(s.Writer.Login))
		pull.WaitWords("waiting", "shares their vote with `"+s.Writer.Login+"`")
		says(t, pull.Refused(s.Writer, "/delegate @"+s.Second.Login), "can't be passed on")
		pull.Accepted(s.Writer, "/approve "+first.Digest)
		says(t, pull.WaitSignal(gate.Success).Description, "Approved by "+s.Writer.Login)

		pull.Push(map[string]string{"src/file-01.txt": "other\n"})
		says(t, pull.Refused(s.Writer, "/approve "+pull.WaitState("waiting").Digest), "not an approver")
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
