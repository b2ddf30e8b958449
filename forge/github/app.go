package github

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"github.com/bradleyfalzon/ghinstallation/v2"
	sdk "github.com/google/go-github/v66/github"

	"humangate/forge"
	"humangate/gate"
)

// app is a GitHub App, with a session for each installation.
type app struct {
	server server
	signer *ghinstallation.AppsTransport
	client *sdk.Client // acts as the App itself

	mu       sync.Mutex
	sessions map[int64]*session
	lookedUp map[forge.Repo]int64 // installations that the caller lacked or had wrong
}

func newApp(server server, id int64, key []byte) (*app, error) {
	signer, err := ghinstallation.NewAppsTransport(server.wire.Transport(), id, key)
	if err != nil {
		return nil, fmt.Errorf("the GitHub App's private key must be the PEM file that GitHub generated: %w", err)
	}
	signer.BaseURL = server.api.String()
	return &app{
		server: server, signer: signer, client: server.client(signer),
		sessions: map[int64]*session{}, lookedUp: map[forge.Repo]int64{},
	}, nil
}

func (a *app) session(installation int64) *session {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.sessions[installation]
	if s == nil {
		s = a.server.session(newInstallationTokens(a.signer, installation))
		s.installation = installation
		a.sessions[installation] = s
	}
	return s
}

// known returns the session for repo as far as it is known without asking, or nil.
func (a *app) known(repo forge.Repo) *session {
	a.mu.Lock()
	installation, corrected := a.lookedUp[repo]
	a.mu.Unlock()
	if !corrected {
		installation = repo.Installation
	}
	if installation == 0 {
		return nil
	}
	return a.session(installation)
}

// lookUp asks which installation repo has now.
func (a *app) lookUp(ctx context.Context, repo forge.Repo) (*session, error) {
	found, _, err := a.client.Apps.FindRepositoryInstallation(ctx, url.PathEscape(repo.Owner), url.PathEscape(repo.Name))
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	if found.GetID() == repo.Installation {
		delete(a.lookedUp, repo)
	} else {
		a.lookedUp[repo] = found.GetID()
	}
	a.mu.Unlock()
	return a.session(found.GetID()), nil
}

// active returns the sessions of the installations that aren't suspended.
func (a *app) active(ctx context.Context) ([]*session, error) {
	all, err := list(func(page sdk.ListOptions) ([]*sdk.Installation, *sdk.Response, error) {
		return a.client.Apps.ListInstallations(ctx, &page)
	})
	var sessions []*session
	for _, installation := range all {
		if installation != nil && installation.SuspendedAt == nil {
			sessions = append(sessions, a.session(installation.GetID()))
		}
	}
	return sessions, err
}

// anyone returns a client that can read users, as the App's own credentials can't:
// an installation's, or nobody's in particular while there is none.
func (a *app) anyone(ctx context.Context) (*sdk.Client, error) {
	sessions, err := a.active(ctx)
	if err != nil {
		return nil, err
	} else if len(sessions) == 0 {
		return a.server.client(a.server.wire.Transport()), nil
	}
	return sessions[0].Client, nil
}

// account returns the App's bot user.
func (a *app) account(ctx context.Context) (gate.Person, error) {
	self, _, err := a.client.Apps.Get(ctx, "")
	if err != nil {
		return gate.Person{}, err
	}
	client, err := a.anyone(ctx)
	if err != nil {
		return gate.Person{}, err
	}
	bot, _, err := client.Users.Get(ctx, url.PathEscape(strings.ToLower(self.GetSlug())+"[bot]"))
	return person(bot), err
}
