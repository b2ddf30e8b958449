package rig

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"humangate/forge/forgetest"
)

// NewBareStory is NewStoryWith for a repository that has no webhook and no protection yet.
func NewBareStory(t testing.TB, host forgetest.Host, files map[string]string, bot *Bot) *Story {
	t.Helper()
	s := &Story{t: t, Cast: host.Cast(), Host: host, Repo: host.NewRepo(t, files), Bot: bot}
	s.Work = forgetest.Clone(t, s.Repo, s.Agent)
	return s
}

// RepoURL returns the repository's web address.
func (s *Story) RepoURL() string { return s.Host.URL() + "/" + s.Repo.Ref().FullName() }

// OperatorCommand returns the program as whoever runs the bot would start it:
// with the bot's settings, and the admin's token.
func (s *Story) OperatorCommand(args ...string) *exec.Cmd {
	s.t.Helper()
	cmd := exec.Command(Binary(s.t), args...)
	cmd.Env = slices.Concat(Environ(), s.Host.Env(), []string{"HUMANGATE_PUBLIC_URL=" + s.Bot.URL, "HUMANGATE_TOKEN=" + s.Admin.Token})
	return cmd
}

// Finish runs cmd, or waits for it if Begin has started it, and returns all that
// it printed. The test fails unless it exits with code, or if it shows a secret.
func Finish(t testing.TB, cmd *exec.Cmd, code int) string {
	t.Helper()
	if cmd.Process == nil {
		Begin(t, cmd)
	}
	if err := cmd.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	printed := cmd.Stdout.(*bytes.Buffer).String()
	t.Logf("$ humangate %s\n%s", strings.Join(cmd.Args[1:], " "), printed)
	for _, fault := range logFaults(printed, cmd.Env) {
		t.Error("the output", fault)
	}
	if got := cmd.ProcessState.ExitCode(); got != code {
		t.Fatalf("it exited with %d, not %d", got, code)
	}
	return printed
}

// Begin starts cmd, for Finish.
func Begin(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	var printed bytes.Buffer
	cmd.Stdout, cmd.Stderr = &printed, &printed
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Process.Kill() }) // it has usually ended
}

// TryREST makes a request such as "GET /hooks" below the repository's own path in the forge's API.
func (s *Story) TryREST(as forgetest.Account, request, body string) (succeeded bool, reply string) {
	s.t.Helper()
	root := "/api/v3"
	if s.Host.Name() == "gitea" {
		root = "/api/v1"
	}
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequest(method, s.Host.URL()+root+"/repos/"+s.Repo.Ref().FullName()+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	req.Header.Set("Authorization", "token "+as.Token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := probe.Do(req)
	if err != nil {
		s.t.Fatal(err)
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	return resp.StatusCode < http.StatusMultipleChoices, string(text)
}

// Administer is TryREST by the admin, for a request that must succeed.
func (s *Story) Administer(request, body string) string {
	s.t.Helper()
	succeeded, reply := s.TryREST(s.Admin, request, body)
	if !succeeded {
		s.t.Fatalf("%s: %s", request, reply)
	}
	return reply
}
