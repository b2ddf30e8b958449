// Package adapter is what the GitHub and Gitea adapters share above the REST
// layer: it puts errors, names and accounts in the terms of package forge.
package adapter

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"humangate/forge"
	"humangate/gate"
	"humangate/internal/rest"
)

// Failed says what was being done when err happened, and is nil if err is. Every
// failure of a call leaves an adapter through it. The text may end up in a
// status, so it holds no URL, and the forge's own words are cut and made safe to show.
func Failed(doing string, err error) error {
	if err = rest.Cause(err); err == nil {
		return nil
	}
	if reply, ok := errors.AsType[*rest.Error](err); ok {
		reply.Message = gate.Visible(fmt.Sprintf("%.160s", reply.Message))
	} else if limited, ok := errors.AsType[*rest.LimitedError](err); ok {
		err = &forge.LimitedError{Until: limited.Until}
	}
	return fmt.Errorf("%s: %w", doing, err)
}

// ParseAddress reads a forge's configured address. The result has no trailing
// slash. The error doesn't quote the address, which might hold a password.
func ParseAddress(address string) (string, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(address), "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return "", errors.New("the URL must start with http:// or https:// and a host")
	}
	if u.User != nil || u.RawQuery != "" || u.ForceQuery || u.Fragment != "" {
		return "", errors.New("the URL must have no user, password, query or fragment")
	}
	u.Host = strings.ToLower(u.Host)
	return u.String(), nil
}

// RepoPath returns owner/name for use in a URL.
func RepoPath(repo forge.Repo) string {
	return url.PathEscape(repo.Owner) + "/" + url.PathEscape(repo.Name)
}

// RepoRoute returns where both APIs have a repository: under its id, or its name if it has none.
func RepoRoute(repo forge.Repo) string {
	if repo.ID == 0 {
		return "repos/" + RepoPath(repo)
	}
	return fmt.Sprint("repositories/", repo.ID)
}

// SplitTeam takes "org/team" apart. Anything else names no team: ErrForbidden.
func SplitTeam(team string) (org, name string, err error) {
	org, name, _ = strings.Cut(team, "/")
	if strings.Trim(org, ".") == "" || strings.Trim(name, ".") == "" || strings.Contains(name, "/") {
		return "", "", HiddenTeam(team)
	}
	return org, name, nil
}

// HiddenTeam is the error for a team that is missing or that the bot can't see.
func HiddenTeam(team string) error {
	return fmt.Errorf("the bot can't see a team %q: %w", team, forge.ErrForbidden)
}

// Self remembers the bot's own account. The zero value is ready.
type Self struct {
	mu     sync.Mutex
	person gate.Person
}

// Get calls ask until it has succeeded once.
func (s *Self) Get(ask func() (gate.Person, error)) (gate.Person, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.person.ID != 0 {
		return s.person, nil
	}
	person, err := ask()
	if err == nil && person.ID == 0 {
		err = errors.New("the reply names no account")
	}
	if err != nil {
		return gate.Person{}, Failed("reading the token's own account", err)
	}
	s.person = person
	return person, nil
}
