package queue

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
)

func TestMain(m *testing.M) { rig.Main(m) }

// person runs humangate with a forge's address and a token.
type person struct {
	t     *testing.T
	host  forgetest.Host
	token string
}

func (p person) command(args ...string) *exec.Cmd {
	home := p.t.TempDir()
	cmd := exec.CommandContext(p.t.Context(), rig.Binary(p.t), args...)
	cmd.Dir, cmd.Env = home, append(rig.Environ(), "HOME="+home, "XDG_STATE_HOME="+home, "NO_COLOR=1", "HUMANGATE_PAGER=cat",
		"HUMANGATE_TOKEN="+p.token, "HUMANGATE_"+strings.ToUpper(p.host.Name())+"_URL="+p.host.URL())
	return cmd
}

// run runs a command that must exit with code. It has no terminal, and every answer on its input.
func (p person) run(code int, args ...string) (stdout, stderr string) {
	p.t.Helper()
	var out, errOut bytes.Buffer
	cmd := p.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("a\ny\n"), &out, &errOut
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		p.t.Fatalf("%v: want exit code %d, got %v\n%s%s", args, code, err, &out, &errOut)
	}
	return out.String(), errOut.String()
}

// waitsFor fails the test unless the JSON has exactly those pull requests, in that order.
func (p person) waitsFor(want []string, args ...string) []entryJSON {
	p.t.Helper()
	out, _ := p.run(0, append([]string{"review", "--json"}, args...)...)
	var gates []entryJSON
	if err := json.Unmarshal([]byte(out), &gates); err != nil || gates == nil {
		p.t.Fatalf("%v in %s", err, out)
	}
	if got := lo.Map(gates, func(g entryJSON, _ int) string { return fmt.Sprint(g.Repository, "#", g.Number) }); !slices.Equal(got, want) {
		p.t.Fatalf("the queue is %v, want %v", got, want)
	}
	return gates
}

// screen is "humangate review" in a terminal.
type screen struct {
	t      *testing.T
	cmd    *exec.Cmd
	keys   *os.File
	closed chan struct{}

	mu    sync.Mutex
	shown strings.Builder
	read  int
}

// reviewIn starts it in a checkout, or outside any if that is "".
func (p person) reviewIn(checkout string, args ...string) *screen {
	p.t.Helper()
	s := &screen{t: p.t, cmd: p.command(append([]string{"review"}, args...)...), closed: make(chan struct{})}
	s.cmd.Dir = cmp.Or(checkout, s.cmd.Dir)
	var err error
	if s.keys, err = pty.Start(s.cmd); err != nil {
		p.t.Fatal(err)
	}
	go func() {
		defer close(s.closed)
		_, _ = io.Copy(s, s.keys) // on Linux a terminal ends with an error
	}()
	p.t.Cleanup(func() {
		s.keys.Close()
		s.mu.Lock()
		defer s.mu.Unlock()
		p.t.Log("the terminal showed:\n" + s.shown.String())
	})
	return s
}

func (s *screen) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shown.WriteString(strings.ReplaceAll(string(text), "\r", ""))
	return len(text), nil
}

// upTo waits for text, and returns all that was shown between the last wait's text and its end.
func (s *screen) upTo(text string) (shown string) {
	s.t.Helper()
	ended := false
	rig.Until(s.t, text, func() bool {
		select {
		case <-s.closed:
			ended = true
		default:
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if before, _, found := strings.Cut(s.shown.String()[s.read:], text); found {
			shown = before + text
			s.read += len(shown)
		}
		return shown != "" || ended
	})
	if shown == "" {
		s.t.Fatalf("it ended without showing %q", text)
	}
	return shown
}

// question waits until a gate is asked about, and returns what was shown of it.
func (s *screen) question() string {
	s.t.Helper()
	return s.upTo("[q]uit?")
}

func (s *screen) types(text string) {
	s.t.Helper()
	if _, err := s.keys.WriteString(text); err != nil {
		s.t.Fatal(err)
	}
}

// ends waits for the summary and the exit code, and returns what was shown since the last wait.
func (s *screen) ends(summary string, code int) string {
	s.t.Helper()
	shown := s.upTo(summary)
	<-s.closed
	if err := s.cmd.Wait(); s.cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("want exit code %d, got %v", code, err)
	}
	return shown + s.shown.String()[s.read:]
}

// has fails the test unless text has each of words exactly n times.
func has(t *testing.T, text string, n int, words ...string) {
	t.Helper()
	for _, word := range words {
		if got := strings.Count(text, word); got != n {
			t.Errorf("%q is there %d times, want %d, in:\n%s", word, got, n, text)
		}
	}
}

// gated is a pull request whose gate has been seen to wait.
type gated struct {
	*rig.Pull
	name string
	card rig.Card
}

func waiting(s *rig.Story, p *rig.Pull) gated {
	return gated{p, fmt.Sprint(s.Repo.Ref().FullName(), "#", p.Number), p.WaitState("waiting")}
}

func names(gates ...gated) []string {
	return lo.Map(gates, func(g gated, _ int) string { return g.name })
}

// standIns returns a repository for each policy, all on one stand-in and under one bot.
func standIns(t *testing.T, policies ...string) []rig.StandIn {
	t.Helper()
	host := rig.GitHub(t)
	bot := rig.StartBot(t, host)
	return lo.Map(policies, func(policy string, _ int) rig.StandIn {
		return rig.AsStandIn(rig.NewStoryWith(t, host, map[string]string{".humangate.yml": "threshold: 2\n" + policy}, bot))
	})
}

func open(s rig.StandIn, files ...map[string]string) gated {
	return waiting(s.Story, s.Add(rig.Join(files...)))
}
