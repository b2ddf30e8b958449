package main

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os/exec"
	"regexp"
	"strings"

	"humangate/forge/forgetest"
	"humangate/gate"
)

// openGuarded opens a pull request in a repository whose policy asks for a
// passkey, and returns its gate's page.
func (d *demo) openGuarded() string {
	files, agent := loadFiles(), d.gitea.Cast().Agent
	repo := d.gitea.NewNamedRepo(d, "network", files.network)
	repo.Hook(d, d.hook, false)
	repo.Protect(d, "main", statusContext)
	work := forgetest.Clone(d, repo, agent)
	work.Branch(d, "open-egress", "main")
	head := work.Commit(d, files.egress)
	work.Push(d)
	repo.OpenTitled(d, agent, "open-egress", "main", "Let the workers reach a new host")

	var status forgetest.Status
	d.await("the gate in "+repo.Ref().FullName(), func() bool {
		for _, status = range repo.Statuses(d, head) {
			if status.Signal == gate.Failure {
				return true
			}
		}
		return false
	})
	d.did("It opens a third in %s, where only a passkey approves. It is %s: %s", repo.Ref().FullName(), red("red"), status.Description)
	return status.URL
}

// invitation plays the operator.
func (d *demo) invitation(login string) string {
	var complaint strings.Builder
	cmd := exec.Command(d.program, "passkey", "invite", login)
	cmd.Env, cmd.Stderr = d.env, &complaint
	out, err := cmd.Output()
	if err != nil {
		d.Fatalf("humangate passkey invite: %w: %s", err, complaint.String())
	}
	return strings.TrimSpace(string(out))
}

var (
	hiddenField = regexp.MustCompile(`<input type="hidden" name="(\w+)" value="([^"]*)"`)
	gateLink    = regexp.MustCompile(`/gates/[0-9a-f]{32}`)
	tag         = regexp.MustCompile(`<[^>]*>`)
)

// readFirstGate signs in as a browser would, and returns the text on the page of the first gate in the inbox.
func (d *demo) readFirstGate(as forgetest.Account) string {
	jar, err := cookiejar.New(nil)
	d.check(err)
	browser := &http.Client{Jar: jar, Timeout: forgetest.Patience}
	read := func(resp *http.Response, err error) string {
		d.check(err)
		defer resp.Body.Close()
		page, err := io.ReadAll(resp.Body)
		d.check(err)
		if resp.StatusCode != http.StatusOK {
			d.Fatalf("%s answered %s", resp.Request.URL.Path, resp.Status)
		}
		return string(page)
	}
	submit := func(page, path string, form url.Values) string {
		for _, field := range hiddenField.FindAllStringSubmatch(page, -1) {
			form.Set(field[1], html.UnescapeString(field[2]))
		}
		return read(browser.PostForm(d.gitea.URL()+path, form)) //nolint:bodyclose // read closes it
	}
	page := read(browser.Get(d.pages + "/auth/gitea")) //nolint:bodyclose // read closes it
	page = submit(page, "/user/login", url.Values{"user_name": {as.Login}, "password": {as.Password}})
	inbox := submit(page, "/login/oauth/grant", url.Values{"granted": {"true"}})
	page = read(browser.Get(d.pages + gateLink.FindString(inbox))) //nolint:bodyclose // read closes it
	return tag.ReplaceAllString(page, "")
}
