package signin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"humangate/config"
	"humangate/forge"
	"humangate/gate"
)

// Provider is a forge that people sign in with.
type Provider struct {
	Name  string // as in routes
	Title string // as people write it
	oauth oauth2.Config
	api   string
}

// Gitea asks to read only. With no scope, Gitea would grant everything.
func Gitea(c config.Gitea, publicURL string) *Provider {
	p := newProvider("gitea", "Gitea", c.URL, c.ClientID, c.ClientSecret, publicURL)
	p.api, p.oauth.Scopes = c.URL+"/api/v1", []string{"read:user", "read:repository"}
	return p
}

// GitHub asks for no scope: an App's tokens have none, and the only one that
// shows an OAuth app private repositories also lets it write to them.
func GitHub(c config.GitHub, publicURL string) *Provider {
	p := newProvider("github", "GitHub", c.URL, c.ClientID, c.ClientSecret, publicURL)
	p.api = c.URL + "/api/v3"
	if u, err := url.Parse(c.URL); err == nil && (u.Hostname() == "github.com" || strings.HasSuffix(u.Hostname(), ".ghe.com")) {
		p.api = "https://api." + u.Hostname()
	}
	return p
}

func newProvider(name, title, site, id string, secret config.Secret, publicURL string) *Provider {
	return &Provider{Name: name, Title: title, oauth: oauth2.Config{
		ClientID: id, ClientSecret: secret.Reveal(), RedirectURL: publicURL + "/auth/" + name + "/callback",
		Endpoint: oauth2.Endpoint{
			AuthURL: site + "/login/oauth/authorize", TokenURL: site + "/login/oauth/access_token", AuthStyle: oauth2.AuthStyleInParams,
		},
	}}
}

// State returns what the forge must bring back to the browser that holds nonce.
func (p *Provider) State(nonce string) string { return derive(nonce, "state "+p.Name) }

// AuthURL returns where to send the browser that holds nonce.
func (p *Provider) AuthURL(nonce string) string {
	return p.oauth.AuthCodeURL(p.State(nonce), oauth2.S256ChallengeOption(derive(nonce, "verifier")))
}

var client = &http.Client{Timeout: 15 * time.Second}

func withClient(ctx context.Context) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, client)
}

// grantError keeps the body of the forge's reply out of the log, and tells a
// refusal from an outage.
func grantError(err error) error {
	refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case !answered:
		return err
	case refusal.ErrorCode == "":
		return fmt.Errorf("the forge answered %s", refusal.Response.Status)
	}
	return fmt.Errorf("%w: %.60q", forge.ErrRefused, refusal.ErrorCode)
}

func (p *Provider) whose(ctx context.Context, token string) (gate.Person, error) {
	user, err := get[struct {
		ID    int64  `json:"id"`
		Login string `json:"login"`
	}](ctx, p.api+"/user", token)
	if err == nil && (user.ID <= 0 || user.Login == "") {
		err = errors.New("the forge named no account")
	}
	return gate.Person{ID: user.ID, Login: user.Login}, err
}

func (p *Provider) canRead(ctx context.Context, token string, repo int64) (bool, error) {
	found, err := get[struct {
		ID          int64 `json:"id"`
		Permissions struct {
			Pull bool `json:"pull"`
		} `json:"permissions"`
	}](ctx, fmt.Sprint(p.api, "/repositories/", repo), token)
	if errors.Is(err, forge.ErrNotFound) {
		return false, nil
	}
	// Gitea also shows a repository to someone who may read only its issues.
	return err == nil && found.ID == repo && (found.Permissions.Pull || p.Name == "github"), err
}

func get[T any](ctx context.Context, address, token string) (reply T, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return reply, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("User-Agent", "humangate")
	resp, err := client.Do(req)
	if err != nil {
		return reply, err
	}
	defer resp.Body.Close()
	limited := resp.Header.Get("Retry-After") != "" || resp.Header.Get("X-RateLimit-Remaining") == "0"
	switch code := resp.StatusCode; {
	case code == http.StatusOK:
		return reply, json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&reply)
	case code == http.StatusUnauthorized:
		return reply, ErrSignedOut
	case code == http.StatusNotFound, code == http.StatusForbidden && !limited:
		return reply, forge.ErrNotFound
	}
	return reply, fmt.Errorf("the forge answered %s", resp.Status)
}
