package setup_test

import (
	"bufio"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// visit asks for a page, or posts a form to it, and follows redirects.
func visit(t *testing.T, address string, form url.Values) (status int, page string) {
	t.Helper()
	request := http.Get
	if form != nil {
		request = func(address string) (*http.Response, error) { return http.PostForm(address, form) }
	}
	resp, err := request(address)
	check(t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	check(t, err)
	return resp.StatusCode, string(text)
}

// beginApp starts setup github-app with no setting of a bot, and returns the address that it prints.
func beginApp(t *testing.T, cmd *exec.Cmd) (start string) {
	t.Helper()
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if strings.Contains(lines.Text(), "/start/") {
			return strings.TrimSpace(lines.Text())
		}
	}
	t.Fatal("it printed no address")
	return ""
}

func TestTheAppIsMadeFromAManifestAndItsSettingsRunABot(t *testing.T) {
	t.Parallel()
	host, err := forgetest.StartGitHub(asApp)
	check(t, err)
	t.Cleanup(host.Close)
	bot, dir := rig.NewBot(t, host), filepath.Join(t.TempDir(), "the secrets")
	s := rig.NewBareStory(t, host, map[string]string{"README.md": "hello\n"}, bot)
	command := func() *exec.Cmd {
		cmd := exec.Command(rig.Binary(t), "setup", "github-app", "--org", s.Repo.Ref().Owner, "--dir", dir)
		cmd.Env = append(rig.Environ(), "HUMANGATE_GITHUB_URL="+host.URL(), "HUMANGATE_PUBLIC_URL="+bot.URL+"/")
		return cmd
	}

	given := command()
	beginApp(t, given)
	check(t, given.Process.Signal(os.Interrupt))
	same(t, "Ctrl-C is a failure", given.Wait() != nil, true)
	left, err := os.ReadDir(dir)
	check(t, err)
	same(t, "files left by Ctrl-C", len(left), 0)

	cmd := command()
	start := beginApp(t, cmd)
	here, _, _ := strings.Cut(start, "/start/")
	status, _ := visit(t, here+"/done?code=another&state=guess", nil)
	same(t, "a code without the state", status, http.StatusForbidden)
	_, page := visit(t, start, nil)
	form := regexp.MustCompile(`(?s)action="([^"]*)".*name="manifest" value="([^"]*)"`).FindStringSubmatch(page)
	_, page = visit(t, html.UnescapeString(form[1]), url.Values{"manifest": {html.UnescapeString(form[2])}})
	says(t, page, "Install humangate")
	check(t, cmd.Wait())
	for _, name := range []string{"humangate-app.pem", "humangate-app.env"} {
		info, err := os.Stat(filepath.Join(dir, name))
		check(t, err)
		same(t, "the mode of "+name, info.Mode(), 0o600)
	}
	says(t, rig.Finish(t, command(), 1), "may hold another App's secrets")

	// The saved settings are all that setup needs.
	bot.Start()
	wire := exec.Command("sh", "-ac", `. "$1/humangate-app.env" && "$2" setup --yes "$3"`, "-", dir, rig.Binary(t), s.RepoURL())
	wire.Env = append(rig.Environ(), "HUMANGATE_TOKEN="+s.Admin.Token)
	same(t, "setup's last word", lastLine(rig.Finish(t, wire, 0)), "enforced")
}
