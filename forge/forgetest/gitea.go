package forgetest

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"humangate/forge"
	"humangate/forge/gitea"
)

// giteaVariable names the file that describes a running Gitea.
const giteaVariable = "HUMANGATE_TEST_GITEA"

// giteaOrg owns every new repository.
const giteaOrg = "acme"

// Gitea is a real Gitea on loopback. The cast's Admin owns its organizations;
// Maintainer, Second and the bot are admins of each repository.
type Gitea struct {
	site    giteaSite
	adapter forge.Forge
	server  *giteaServer // nil if another process owns it
}

var _ Host = (*Gitea)(nil)

// giteaSite is all that a process needs to use a running Gitea.
type giteaSite struct {
	URL           string
	Dir           string
	WebhookSecret string
	Operator      Account // the site admin, who takes no part in stories
	Bot           Account
	Cast          Cast
}

// StartGitea starts a Gitea that ends with Close or with this process. Under a
// process that called [Gitea.Share], it uses that one's Gitea instead.
func StartGitea() (*Gitea, error) {
	g := &Gitea{}
	var err error
	if file := os.Getenv(giteaVariable); file != "" {
		err = g.attach(file)
	} else {
		err = g.start()
	}
	if err == nil {
		g.adapter, err = gitea.New(gitea.Options{URL: g.URL(), Token: g.site.Bot.Token, WebhookSecret: g.site.WebhookSecret})
	}
	if err != nil {
		g.Close()
		return nil, fmt.Errorf("starting Gitea: %w", err)
	}
	return g, nil
}

func (g *Gitea) attach(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("%s names no running Gitea; unset it: %w", giteaVariable, err)
	}
	return json.Unmarshal(text, &g.site)
}

func (g *Gitea) start() (err error) {
	if g.server, err = startGiteaServer(); err != nil {
		return err
	}
	g.site.URL, g.site.Dir, g.site.WebhookSecret = g.server.url, g.server.dir, rand.Text()
	if g.site.Operator, err = g.server.createOperator(); err != nil {
		return err
	}
	g.site.Bot, err = g.createAccount("humangate", "write:repository", "write:issue", "read:user", "read:organization")
	if err != nil {
		return err
	}
	cast := &g.site.Cast
	cast.Bot = g.site.Bot.Person
	for _, part := range []struct {
		login   string
		account *Account
	}{
		{"owner", &cast.Admin}, {"maintainer", &cast.Maintainer}, {"second-maintainer", &cast.Second},
		{"writer", &cast.Writer}, {"agent", &cast.Agent}, {"reader", &cast.Reader}, {"stranger", &cast.Stranger},
	} {
		if *part.account, err = g.createAccount(part.login, sdk.AccessTokenScopeAll); err != nil {
			return err
		}
	}
	return g.createOrg(giteaOrg)
}

// Share returns the variable, as NAME=value, that makes StartGitea in another
// process use this Gitea.
func (g *Gitea) Share() (string, error) {
	if g.server == nil {
		return giteaVariable + "=" + os.Getenv(giteaVariable), nil
	}
	file := filepath.Join(g.server.dir, "site.json")
	text, err := json.Marshal(g.site)
	return giteaVariable + "=" + file, errors.Join(err, os.WriteFile(file, text, 0o600))
}

// Close stops Gitea and removes its files, unless another process started it.
func (g *Gitea) Close() {
	if g.server == nil {
		return
	}
	if err := g.server.stop(); err != nil {
		fmt.Fprintln(os.Stderr, "Gitea is stopped, but left files behind:", err)
	}
}

// Name implements [Host].
func (g *Gitea) Name() string { return "gitea" }

// URL implements [Host].
func (g *Gitea) URL() string { return g.site.URL }

// Env implements [Host].
func (g *Gitea) Env() []string {
	return []string{
		"HUMANGATE_GITEA_URL=" + g.URL(),
		"HUMANGATE_GITEA_TOKEN=" + g.site.Bot.Token,
		"HUMANGATE_GITEA_WEBHOOK_SECRET=" + g.site.WebhookSecret,
	}
}

// Adapter implements [Host].
func (g *Gitea) Adapter() forge.Forge { return g.adapter }

// Cast implements [Host].
func (g *Gitea) Cast() Cast { return g.site.Cast }

// NewAccount implements [Host].
func (g *Gitea) NewAccount(t testing.TB) Account {
	t.Helper()
	account, err := g.createAccount(giteaName("user"), sdk.AccessTokenScopeAll)
	if err != nil {
		t.Fatal(err)
	}
	return account
}

// RenameAccount implements [Host].
func (g *Gitea) RenameAccount(t testing.TB, who Account) Account {
	t.Helper()
	to := struct {
		Login string `json:"new_username"`
	}{giteaName("renamed")}
	g.call(t, g.site.Operator, http.MethodPost, "/admin/users/"+who.Login+"/rename", to, nil)
	who.Login = to.Login
	return who
}

// NewOAuthApp registers an application that signs people in and sends them back to callback.
func (g *Gitea) NewOAuthApp(t testing.TB, callback string) (clientID, clientSecret string) {
	t.Helper()
	var app sdk.Oauth2
	g.call(t, g.Cast().Admin, http.MethodPost, "/user/applications/oauth2",
		sdk.CreateOauth2Option{Name: "humangate", RedirectURIs: []string{callback}, ConfidentialClient: true}, &app)
	return app.ClientID, app.ClientSecret
}

func (g *Gitea) createAccount(login string, scopes ...sdk.AccessTokenScope) (Account, error) {
	account := Account{Password: strings.ToLower(rand.Text()[:12])}
	var user sdk.User
	err := g.send(g.site.Operator, http.MethodPost, "/admin/users", sdk.CreateUserOption{
		Username: login, Email: login + "@example.com", Password: account.Password, MustChangePassword: new(false),
	}, &user)
	if err != nil {
		return Account{}, err
	}
	account.Person = giteaPerson(&user)
	var token sdk.AccessToken
	err = g.send(account, http.MethodPost, "/users/"+login+"/tokens", sdk.CreateAccessTokenOption{Name: "api", Scopes: scopes}, &token)
	account.Token = token.Token
	return account, err
}

func (g *Gitea) createOrg(name string) error {
	return g.send(g.Cast().Admin, http.MethodPost, "/orgs", sdk.CreateOrgOption{Name: name, Visibility: sdk.VisibleTypePublic}, nil)
}

// giteaName returns a name that no other test has, in any process.
func giteaName(kind string) string { return kind + "-" + strings.ToLower(rand.Text()[:8]) }
