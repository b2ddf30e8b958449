package setup_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
)

// interruptAt runs cmd, presses Ctrl-C if it prints text, and returns all that it printed.
func interruptAt(t *testing.T, cmd *exec.Cmd, text string) string {
	t.Helper()
	pipe, err := cmd.StdoutPipe()
	check(t, err)
	cmd.Stderr = cmd.Stdout
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	var printed strings.Builder
	out := io.TeeReader(pipe, &printed)
	for lines := bufio.NewScanner(out); !strings.Contains(lines.Text(), text); {
		if !lines.Scan() {
			check(t, cmd.Wait())
			return printed.String()
		}
	}
	check(t, cmd.Process.Signal(os.Interrupt))
	_, err = io.Copy(io.Discard, out)
	check(t, err)
	same(t, "how it ended", fmt.Sprint(cmd.Wait()), "exit status 1")
	return printed.String()
}

func TestAHundredPullRequestsAreJudgedWithinGitHubsLimits(t *testing.T) {
	t.Parallel()
	s, repo := onGitHub(t, withToken, "")
	var commits []forgetest.GitHubCommit
	for i := range 100 {
		commits = append(commits, forgetest.GitHubCommit{Branch: fmt.Sprint("b", i), Files: map[string]string{"a": fmt.Sprint(i)}})
	}
	repo.Import(t, s.Agent, commits...)
	for _, c := range commits {
		repo.Open(t, s.Agent, c.Branch, "main")
	}
	before := s.settings()

	// On a machine too slow to reach the limit, setup just finishes.
	if printed := interruptAt(t, s.command("setup", "--yes"), "rate limit holds the bot until"); !strings.Contains(printed, "judged: 100") {
		says(t, printed, "of 100 open pull requests", "back  create a webhook", "interrupted; the settings are as they were")
		same(t, "the settings after Ctrl-C", s.settings(), before)
	}
	same(t, "GitHub has refused a call", slices.ContainsFunc(repo.Requests(), func(r forgetest.GitHubRequest) bool { return r.Status == http.StatusForbidden }), false)
}

// limit refuses the first request with each of the texts, for so many seconds.
func (f *front) limit(seconds int, texts ...string) {
	var refused sync.Map
	f.intercept.Store(new(func(w http.ResponseWriter, request string) bool {
		for _, text := range texts {
			if !strings.Contains(request, text) {
				continue
			}
			if _, before := refused.LoadOrStore(text, true); !before {
				w.Header().Set("Retry-After", fmt.Sprint(seconds))
				w.WriteHeader(http.StatusForbidden)
				return true
			}
		}
		return false
	}))
}

func TestTheCommandsWaitForARateLimitUnlessTheyAreInterrupted(t *testing.T) {
	t.Parallel()
	s, _ := onGitHub(t, asApp, "")
	front := newFront(t, s)
	const waits = "rate limit is reached; waiting until"

	front.limit(1, "/app/hook/deliveries", `"humangate: main"`)
	says(t, rig.Finish(t, front.command("setup", "--yes"), 0), waits, "done  add the ruleset", "enforced")
	front.limit(1, "/collaborators")
	says(t, rig.Finish(t, front.command("doctor"), 0), waits, "enforced")

	front.limit(3600, "DELETE")
	says(t, interruptAt(t, front.command("setup", "--undo", "--yes"), waits), "run this again to do the rest")
	front.limit(1, "DELETE")
	says(t, rig.Finish(t, front.command("setup", "--undo", "--yes"), 0), waits, "done  delete the ruleset")

	front.limit(3600, `"humangate: main"`)
	says(t, interruptAt(t, front.command("setup", "--yes"), waits), "interrupted; the settings are as they were")

	s.Host.(*forgetest.GitHub).Inject(forgetest.GitHubFault{Status: http.StatusTooManyRequests,
		Match: func(r forgetest.GitHubRequest) bool { return strings.Contains(r.Path, "/pulls") }})
	says(t, interruptAt(t, s.command("setup", "--yes"), waits), "interrupted; the settings are as they were")
}

func TestTakingStepsBackWaitsForARateLimit(t *testing.T) {
	t.Parallel()
	s, _ := onGitHub(t, withToken, "approvers: [nobody]\n")
	before, front := s.settings(), newFront(t, s)
	front.limit(1, "DELETE")
	says(t, rig.Finish(t, front.command("setup", "--yes"), 1), "waiting until", "back  create a webhook", "as they were")
	same(t, "the settings", s.settings(), before)
}
