package main

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

// TestPullRequests plays the stories in testdata/pull, each with a repository
// and a bot of its own. A story starts in the agent's checkout, as the agent.
func TestPullRequests(t *testing.T) {
	t.Parallel()
	for _, run := range []struct{ dir, forge string }{{"both", "gitea"}, {"both", "github"}, {"gitea", "gitea"}, {"github", "github"}} {
		t.Run(run.dir+"-on-"+run.forge, func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{
				Dir:   "testdata/pull/" + run.dir,
				Setup: func(env *testscript.Env) error { return startStage(env, run.forge) },
				Cmds: map[string]func(*testscript.TestScript, bool, []string){
					"exits": scriptExits, "pages": scriptPages, "put": scriptPut, "land": scriptLand, "capture": scriptCapture,
					"remember": scriptRemember, "unchanged": scriptUnchanged, "terminal": scriptTerminal,
					"as": verb((*stage).as), "open": verb((*stage).open), "policy": verb((*stage).policy),
					"await": verb((*stage).await), "say": verb((*stage).say), "comments": verb((*stage).comments),
					"heard": verb((*stage).heard), "bot": verb((*stage).bot), "forge": verb((*stage).forge),
				},
			})
		})
	}
}

// stage is a story, and the pull request that was opened last.
type stage struct {
	*rig.Story
	t    testing.TB
	pull *rig.Pull
}

func verb(do func(*stage, *testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) { do(ts.Value(stage{}).(*stage), ts, args) }
}

func startStage(env *testscript.Env, forge string) error {
	t := env.T().(testing.TB)
	var host forgetest.Host
	if forge == "gitea" {
		host = rig.Gitea(t)
	} else {
		github, err := forgetest.StartGitHub(forgetest.GitHubOptions{})
		if err != nil {
			return err
		}
		t.Cleanup(github.Close)
		host = github
	}
	const apiToken = "a-token-that-reads-the-bots-api-0123456789"
	s := &stage{t: t, Story: rig.NewStory(t, host, map[string]string{"README.md": "Read me.\n"}, "HUMANGATE_API_TOKEN="+apiToken)}
	env.Values[stage{}] = s

	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("a server that nothing names was sent %s %s", r.Method, r.URL)
	}))
	t.Cleanup(elsewhere.Close)

	vars, err := gitEnv(env.WorkDir)
	env.Vars = append(append(env.Vars, vars...),
		"CHECKOUT="+s.Work.Dir, "REPO="+s.Repo.Ref().FullName(), "FORGE="+host.URL(), "ELSEWHERE="+elsewhere.URL,
		"SETTING=HUMANGATE_"+strings.ToUpper(forge)+"_URL", "HUMANGATE_TOKEN="+s.Agent.Token,
		"HUMANGATE_PUBLIC_URL="+s.Bot.URL, "HUMANGATE_API_TOKEN="+apiToken)
	env.Cd = s.Work.Dir
	return err
}

func (s *stage) account(role string) forgetest.Account {
	return map[string]forgetest.Account{"maintainer": s.Maintainer, "second": s.Second, "writer": s.Writer,
		"agent": s.Agent, "reader": s.Reader, "stranger": s.Stranger}[role]
}

// as ROLE makes that account's token HUMANGATE_TOKEN.
func (s *stage) as(ts *testscript.TestScript, args []string) {
	ts.Setenv("HUMANGATE_TOKEN", s.account(args[0]).Token)
}

// open BRANCH TARGET [ROLE] opens a pull request, and sets $PR and $URL.
func (s *stage) open(ts *testscript.TestScript, args []string) {
	args = append(args, "agent")
	s.follow(ts, s.Repo.Open(s.t, s.account(args[2]), args[0], args[1]))
}

func (s *stage) follow(ts *testscript.TestScript, number int) {
	s.pull = s.Pull(number)
	ts.Setenv("PR", strconv.Itoa(number))
	ts.Setenv("URL", s.Host.Adapter().PullURL(s.Repo.Ref(), number))
}

// policy TEXT puts a policy on main; the text takes \n.
func (s *stage) policy(_ *testscript.TestScript, args []string) {
	s.Advance("main", map[string]string{string(gate.PolicyPath): strings.ReplaceAll(args[0], `\n`, "\n")})
}

// await SIGNAL waits for that status. await STATE waits for that card, and sets $DIGEST, $HASH and $GATE.
func (s *stage) await(ts *testscript.TestScript, args []string) {
	switch signal := gate.Signal(args[0]); signal {
	case gate.Success, gate.Failure, gate.Error:
		s.pull.WaitSignal(signal)
	default:
		card := s.pull.WaitState(args[0])
		ts.Setenv("DIGEST", card.Digest)
		ts.Setenv("HASH", card.DiffSHA256)
		ts.Setenv("GATE", card.GateID)
	}
}

// heard TEXT waits until someone has posted that comment.
func (s *stage) heard(_ *testscript.TestScript, args []string) {
	rig.Eventually(s.t, func() error {
		for _, c := range s.Repo.Comments(s.t, s.pull.Number) {
			if c.Body == args[0] {
				return nil
			}
		}
		return errors.New("nobody has said " + args[0])
	})
}

// say ROLE TEXT posts a comment.
func (s *stage) say(_ *testscript.TestScript, args []string) {
	s.pull.Say(s.account(args[0]), args[1])
}

// comments prints what people have said, as "login: text".
func (s *stage) comments(ts *testscript.TestScript, _ []string) {
	var said strings.Builder
	for _, c := range s.Repo.Comments(s.t, s.pull.Number) {
		if c.Author.ID != s.Cast.Bot.ID {
			said.WriteString(c.Author.Login + ": " + c.Body + "\n")
		}
	}
	_, err := io.WriteString(ts.Stdout(), said.String())
	ts.Check(err)
}

// bot pause freezes the bot, and bot resume lets it go on.
func (s *stage) bot(_ *testscript.TestScript, args []string) {
	map[string]func(){"pause": s.Bot.Pause, "resume": s.Bot.Resume}[args[0]]()
}

// forge does what people do on the forge's own pages, or what the forge does itself.
func (s *stage) forge(ts *testscript.TestScript, args []string) {
	switch args[0] {
	case "close":
		s.Repo.Close(s.t, s.Agent, s.pull.Number)
	case "merge":
		rig.Eventually(s.t, func() error {
			if !s.pull.Merge(s.Agent) {
				return errors.New("the merge is refused")
			}
			return nil
		})
	case "retarget": // BRANCH
		s.Repo.Retarget(s.t, s.Agent, s.pull.Number, args[1])
	case "edit-card": // OLD NEW
		card := s.pull.Cards()[0]
		s.Repo.EditComment(s.t, s.Writer, card.ID, strings.ReplaceAll(card.Body, args[1], args[2]))
	case "copy-card": // OLD NEW
		s.pull.Say(s.Agent, strings.ReplaceAll(s.pull.Cards()[0].Body, args[1], args[2]))
	case "green": // ROLE
		s.Repo.PostStatus(s.t, s.account(args[1]), s.pull.Head(), "humangate", gate.Success)
	case "request-changes": // ROLE; a review with no text
		s.Repo.(forgetest.Objections).RequestChanges(s.t, s.account(args[1]), s.pull.Number, " ")
	case "fork": // ROLE; sets $FORK
		ts.Setenv("FORK", s.Repo.Fork(s.t, s.account(args[1])))
	case "lag": // the API shows the head before the last push
		s.Repo.(*forgetest.GitHubRepo).Lag(s.pull.Number, 0, 1000)
	case "catch-up":
		s.Repo.(*forgetest.GitHubRepo).Lag(s.pull.Number, 0, 0)
	case "open-blocking": // BRANCH; by a new account, which has blocked the bot
		author := s.Host.NewAccount(s.t)
		s.Repo.SetRole(s.t, author, gate.RoleWrite)
		s.Host.(*forgetest.Gitea).BlockBot(s.t, author)
		s.follow(ts, s.Repo.Open(s.t, author, args[1], "main"))
	case "agit": // TOPIC
		s.follow(ts, s.Repo.(*forgetest.GiteaRepo).AGit(s.t, s.Work, "main", args[1]))
	default:
		ts.Fatalf("forge can't %s", args[0])
	}
}

// terminal TYPED CODE ARG... runs humangate in a terminal, where someone types
// a line, or several with \n. It must exit with that code. What the terminal showed is stdout.
func scriptTerminal(ts *testscript.TestScript, _ bool, args []string) {
	cmd := exec.Command("humangate", args[2:]...)
	cmd.Dir = ts.MkAbs(".")
	for _, name := range strings.Fields("PATH HOME TMPDIR GORACE GIT_CONFIG_NOSYSTEM GIT_CEILING_DIRECTORIES NO_COLOR PAGER HUMANGATE_TOKEN " + ts.Getenv("SETTING")) {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	screen, err := pty.Start(cmd)
	ts.Check(err)
	defer screen.Close()
	_, err = io.WriteString(screen, strings.ReplaceAll(args[0], `\n`, "\n")+"\n")
	ts.Check(err)
	shown, err := io.ReadAll(screen)
	if !errors.Is(err, syscall.EIO) { // which is how a terminal ends on Linux
		ts.Check(err)
	}
	_, err = io.WriteString(ts.Stdout(), strings.ReplaceAll(string(shown), "\r\n", "\n"))
	ts.Check(err)
	if err := cmd.Wait(); strconv.Itoa(cmd.ProcessState.ExitCode()) != args[1] {
		ts.Fatalf("want exit code %s, got %v", args[1], err)
	}
}
