package stories

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

// openTwin opens a second pull request with the same head and target.
func openTwin(t *testing.T, s *rig.Story, of *rig.Pull) *rig.Pull {
	t.Helper()
	pushBranch(t, s, "twin", of.Head())
	return s.Pull(s.Repo.Open(t, s.Agent, "twin", "main"))
}

func TestTwinsShareTheWorstVerdict(t *testing.T) {
	t.Parallel()
	rig.OnStandIn(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)
		first := s.Open(rig.Files("src", 12))
		approved := first.Approve(s.Maintainer)

		// The approval doesn't carry over, and the twin's red covers both.
		twin := openTwin(t, s, first)
		twin.WaitState("waiting")
		says(t, twin.WaitSignal(gate.Failure).Description, fmt.Sprintf("#%d shares this commit", twin.Number))
		says(t, twin.Refused(s.Maintainer, "/approve "+approved.Digest), "not the open gate's")
		twin.Blocked()
		s.Repo.Close(t, s.Agent, twin.Number)
		first.WaitSignal(gate.Success)

		// Someone without write access can't block it that way.
		s.Work.PushTo(t, s.Repo.Fork(t, s.Reader), first.Head()+":refs/heads/guest")
		guest := s.Pull(s.Repo.Open(t, s.Reader, s.Reader.Login+":guest", "main"))
		guest.WaitState("waiting")
		if status := first.Status(); status.Signal != gate.Success {
			t.Fatalf("a guest's twin has turned the status to %+v", status)
		}

		// Nor do they inherit the green.
		s.Repo.Close(t, s.Agent, first.Number)
		guest.WaitSignal(gate.Failure)
	})
}

func TestADenialReachesTheSameChangeInTheMiddleOfItsFirstLook(t *testing.T) {
	t.Parallel()
	classifier := rig.StartClassifier(t)
	s := rig.NewStandIn(t, nil, classifier.Env(), "HUMANGATE_SWEEP=1h")
	denied := s.Add(rig.Files("a", 1))
	denied.Accepted(s.Maintainer, "/gate")
	s.Amend(denied, rig.Files("b", 1))
	denied.WaitState("waiting")

	// The classifier keeps the look between reading the denials and storing its verdict.
	asked, goOn := len(classifier.Questions()), make(chan struct{})
	classifier.Answer(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-goOn:
			rig.Respond(http.StatusOK, `{"escalate": false}`)(w, r)
		case <-r.Context().Done():
		}
	})
	again := s.Add(rig.Join(rig.Files("a", 1), rig.Files("b", 1)))
	rig.Until(t, "the question", func() bool { return len(classifier.Questions()) > asked })
	denied.Accepted(s.Maintainer, "/deny")
	close(goOn)
	rig.Until(t, "a status", func() bool { return again.Status().Signal != "" })
	again.NeverGreen()
	again.WaitState("waiting")
}

// Gitea can delete a pull request, and tells nobody.
func TestADeletedPullRequestDoesNotBindItsTwin(t *testing.T) {
	t.Parallel()
	s := rig.NewStory(t, rig.Gitea(t), nil, "HUMANGATE_API_TOKEN="+listToken)
	first := s.Open(rig.Files("notes", 1))
	first.Accepted(s.Maintainer, "/gate")
	twin := openTwin(t, s, first)
	rig.Until(t, "the twin's say", func() bool { return strings.Contains(twin.Status().Description, "shares this commit") })

	card := first.WaitState("waiting")
	s.Administer(fmt.Sprint("DELETE /issues/", first.Number), "")
	s.Bot.Restart()
	twin.WaitSignal(gate.Success)
	waitListed(t, s, card, false)
}
