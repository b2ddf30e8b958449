package signin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/oauth2"

	"humangate/config"
	"humangate/forge"
	"humangate/gate"
	"humangate/internal/rest"
)

// Provider is a forge that people sign in with.
type Provider struct {
	Name  string // as in routes
	Title string // as people write it
	Hint  string // for someone whom the forge turns away; may be empty
	oauth oauth2.Config
	api   string
	// seeingIsReading says that whoever is shown a repository can read its code.
	// Gitea also shows one to someone who may read only its issues.
	seeingIsReading bool
}

// Gitea asks to read only. With no scope, Gitea would grant everything.
func Gitea(c config.Gitea, publicURL string) *Provider {
	p := newProvider("gitea", "Gitea", c.URL, c.ClientID, c.ClientSecret, publicURL)
	p.api, p.oauth.Scopes = rest.GiteaAPI(c.URL), []string{"read:user", "read:repository"}
	return p
}

// GitHub asks for no scope: an App's tokens have none, and the only one that
// shows an OAuth app private repositories also lets it write to them.
func GitHub(c config.GitHub, publicURL string) *Provider {
	p := newProvider("github", "GitHub", c.URL, c.ClientID, c.ClientSecret, publicURL)
	p.api, p.seeingIsReading = rest.GitHubAPI(c.URL), true
	if c.AppID != 0 {
		p.Hint = "If GitHub doesn't let you in and you are an outside collaborator, the bot signs people in through a private App. " +
			"Ask its operator to register an OAuth App for that."
	}
	return p
}

func newProvider(name, title, address, id string, secret config.Secret, publicURL string) *Provider {
	return &Provider{Name: name, Title: title, oauth: oauth2.Config{
		ClientID: id, ClientSecret: secret.Reveal(), RedirectURL: publicURL + "/auth/" + name + "/callback",
		Endpoint: oauth2.Endpoint{
			AuthURL: address + "/login/oauth/authorize", TokenURL: address + "/login/oauth/access_token", AuthStyle: oauth2.AuthStyleInParams,
		},
	}}
}

// Enabled reports whether there is a provider, and it has a client id.
func (p *Provider) Enabled() bool { return p != nil && p.oauth.ClientID != "" }

// State returns what the forge must bring back to the browser that holds nonce.
func (p *Provider) State(nonce string) string { return derive(nonce, "state "+p.Name) }

// AuthURL returns where to send the browser that holds nonce.
func (p *Provider) AuthURL(nonce string) string {
	return p.oauth.AuthCodeURL(p.State(nonce), oauth2.S256ChallengeOption(derive(nonce, "verifier")))
}

const patience = 15 * time.Second // a person is waiting for the page

var wire = rest.NewWire(nil)

// withClient has oauth2 send each request once, and to the forge alone: a code
// or a refresh token is good for one use.
func withClient(ctx context.Context) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, rest.Direct(patience))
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
	user, err := get[gate.Person](ctx, p, "/user", token)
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
	}](ctx, p, fmt.Sprint("/repositories/", repo), token)
	if errors.Is(err, forge.ErrNotFound) {
		return false, nil
	}
	return err == nil && found.ID == repo && (found.Permissions.Pull || p.seeingIsReading), err
}

// get reads with a person's token. What they may not see is [forge.ErrNotFound].
func get[T any](ctx context.Context, p *Provider, path, token string) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply, _, err := rest.Get[T](ctx, wire.Client(p.api, token), path)
	switch code := rest.StatusOf(err); code {
	case 0:
		return reply, err
	case http.StatusUnauthorized:
		return reply, ErrSignedOut
	case http.StatusNotFound, http.StatusForbidden:
		return reply, forge.ErrNotFound
	default: // not wrapped, since forge.ErrRefused would read as a declined sign-in
		return reply, fmt.Errorf("the forge answered %d %s", code, http.StatusText(code))
	}
}
