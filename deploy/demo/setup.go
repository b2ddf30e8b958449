package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"humangate/forge/forgetest"
	"humangate/gate"
)

const statusContext = "humangate"

type demo struct {
	*script
	program string

	gitea       *forgetest.Gitea
	bot         *forgetest.Process
	env         []string // the bot's
	pages, hook string   // its public URL, and its webhook's
	repo        *forgetest.GiteaRepo
	work        *forgetest.Work
	small, mass int // the pull requests
}

func (d *demo) setUp() {
	heading("Setting up")
	var err error
	d.gitea, err = forgetest.StartGitea()
	d.check(err)
	d.did("Gitea runs at %s", d.gitea.URL())

	d.startBot()
	d.did("humangate runs at %s", d.pages)

	files := loadFiles()
	d.repo = d.gitea.NewNamedRepo(d, "orders", files.main)
	d.repo.Hook(d, d.hook, false)
	d.repo.Protect(d, "main", statusContext)
	d.did("%s needs a green %s status to merge into main", d.repo.Ref().FullName(), statusContext)

	heading("An agent opens two pull requests")
	d.work = forgetest.Clone(d, d.repo, d.gitea.Cast().Agent)
	d.small = d.open("fix-readme", "Fix a typo in the README", files.small)
	d.did("#%d fixes a typo. It is %s: %s", d.small, green("green"), d.awaitStatus(d.small, gate.Success))
	d.mass = d.open("retry-payments", "Retry failed payments", files.mass)
	d.did("#%d changes %d files. It is %s: %s", d.mass, len(files.mass), red("red"), d.awaitStatus(d.mass, gate.Failure))
}

func (d *demo) startBot() {
	address, err := forgetest.FreeAddress()
	d.check(err)
	d.pages = "http://" + strings.Replace(address, "127.0.0.1", "localhost", 1) // passkeys need a host name
	clientID, clientSecret := d.gitea.NewOAuthApp(d, d.pages+"/auth/gitea/callback")

	log, err := os.Create(d.logFile())
	d.check(err)
	defer log.Close()
	cmd := exec.Command(d.program, "serve")
	cmd.Stdout, cmd.Stderr = log, log
	// The user's own settings could point the demo at a real forge or store.
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HUMANGATE_") })
	cmd.Env = slices.Concat(inherited, d.gitea.Env(), []string{
		"HUMANGATE_LISTEN=" + address,
		"HUMANGATE_PUBLIC_URL=" + d.pages,
		"HUMANGATE_DATA_DIR=" + filepath.Join(d.dir, "data"),
		"HUMANGATE_GITEA_CLIENT_ID=" + clientID,
		"HUMANGATE_GITEA_CLIENT_SECRET=" + clientSecret,
	})
	d.env = cmd.Env
	d.bot, err = forgetest.StartProcess(cmd, d.dir)
	d.check(err)
	if err := d.bot.Await(func() bool { d.check(nil); return answers("http://" + address + "/readyz") }); err != nil {
		d.Fatalf("starting humangate: %w", err)
	}
	d.hook = "http://" + address + "/hooks/gitea"
}

func answers(url string) bool {
	resp, err := http.Get(url)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}

func (d *demo) open(branch, title string, files map[string]string) int {
	d.work.Branch(d, branch, "main")
	d.work.Commit(d, files)
	d.work.Push(d)
	return d.repo.OpenTitled(d, d.gitea.Cast().Agent, branch, "main", title)
}

// awaitStatus waits until the bot shows signal on a pull request, and returns its words.
func (d *demo) awaitStatus(number int, signal gate.Signal) string {
	head := d.repo.Pull(d, number).Head
	var last forgetest.Status
	d.await(fmt.Sprintf("the status %s on #%d", signal, number), func() bool {
		if statuses := d.repo.Statuses(d, head); len(statuses) > 0 {
			last = statuses[len(statuses)-1]
		}
		return last.Signal == signal
	})
	return last.Description
}

func (d *demo) logFile() string { return filepath.Join(d.dir, "humangate.log") }

// botLog returns the bot's log as part of a failure, if the bot was started.
func (d *demo) botLog() error {
	if d.bot == nil {
		return nil
	}
	text, err := os.ReadFile(d.logFile())
	if err != nil {
		return err
	}
	return fmt.Errorf("\nhumangate's log:\n%s", text)
}

func (d *demo) tearDown() {
	if d.bot != nil {
		d.bot.Kill()
	}
	if d.gitea != nil {
		d.gitea.Close()
	}
	fmt.Println("\nGitea and humangate are stopped.")
}
