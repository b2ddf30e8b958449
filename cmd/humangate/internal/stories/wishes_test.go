package stories

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge"
	"humangate/forge/forgetest"
	"humangate/gate"
)

// mergeAs runs "humangate merge" with an account's token, and returns what it printed.
func mergeAs(t *testing.T, s *rig.Story, as forgetest.Account, pull *rig.Pull, code int, flags ...string) string {
	t.Helper()
	cmd := exec.Command(rig.Binary(t), append([]string{"merge", s.Host.Adapter().PullURL(s.Repo.Ref(), pull.Number)}, flags...)...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(rig.Environ(), "HUMANGATE_"+strings.ToUpper(s.Host.Name())+"_URL="+s.Host.URL(), "HUMANGATE_TOKEN="+as.Token)
	return rig.Finish(t, cmd, code)
}

func noMergeWasPosted(t *testing.T, s *rig.Story, pull *rig.Pull) {
	t.Helper()
	if slices.ContainsFunc(s.Repo.Comments(t, pull.Number), func(c forge.Comment) bool { return strings.HasPrefix(c.Body, "/merge") }) {
		t.Fatal("a command was posted")
	}
}

func TestAMergeWaitsForTheApprovalAndForAnotherRequiredCheck(t *testing.T) {
	t.Parallel()
	s := rig.NewStory(t, rig.Gitea(t), nil, "HUMANGATE_SWEEP=24h") // so only the check's own event can bring the merge
	s.Administer("PATCH /branch_protections/main", `{"enable_status_check": true, "status_check_contexts": ["humangate", "ci/test"]}`)
	s.Repo.(*forgetest.GiteaRepo).AllowMerge(t, "main", s.Cast.Bot)
	pull := s.Open(rig.Files("src", 12))
	pull.WaitState("waiting")
	s.WaitSwept()
	says(t, mergeAs(t, s, s.Agent, pull, 42), "--when-green")
	says(t, mergeAs(t, s, s.Reader, pull, 1, "--when-green"), "write access")
	noMergeWasPosted(t, s, pull)

	says(t, mergeAs(t, s, s.Agent, pull, 0, "--when-green"), "A merge waits")
	pull.WaitWords("waiting", "A merge waits", s.Agent.Login)
	pull.Push(map[string]string{"src/file-01.txt": "another line\n"})
	rig.Until(t, "word of the cancellation", func() bool { return len(pull.Replies()) == 1 })
	says(t, pull.Replies()[0].Text, "is cancelled: the content changed")

	mergeAs(t, s, s.Agent, pull, 0, "--when-green")
	pull.Approve(s.Maintainer)
	s.Advance("main", rig.Files("other", 1))
	head := pull.Rebase()
	pull.WaitState("approved")
	s.Repo.PostStatus(t, s.Writer, head, "ci/test", gate.Failure)
	says(t, mergeAs(t, s, s.Agent, pull, 1), "another required check")
	pull.Rejudge()
	s.Repo.PostStatus(t, s.Writer, head, "ci/test", gate.Success)
	pull.WaitWords("merged", "Approved by")
	says(t, mergeAs(t, s, s.Agent, pull, 0), "merged already")

	small := s.Open(rig.Files("notes", 1))
	small.WaitSignal(gate.Success)
	s.Repo.PostStatus(t, s.Writer, small.Head(), "ci/test", gate.Success)
	says(t, mergeAs(t, s, s.Agent, small, 0), "Merged:")

	denied := s.Open(rig.Files("more", 1))
	denied.Accepted(s.Maintainer, "/deny not this")
	says(t, mergeAs(t, s, s.Agent, denied, 43, "--when-green"), "not this")
	noMergeWasPosted(t, s, denied)
}

func TestOnGitHubMergingIsLeftToAutoMerge(t *testing.T) {
	t.Parallel()
	s := rig.NewStory(t, rig.GitHub(t), nil)
	pull := s.Open(rig.Files("notes", 1))
	says(t, mergeAs(t, s, s.Agent, pull, 1, "--when-green"), "auto-merge")
	noMergeWasPosted(t, s, pull)
	says(t, pull.Refused(s.Agent, "/merge when green"), "auto-merge")
}
