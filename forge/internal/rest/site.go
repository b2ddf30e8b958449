package rest

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"humangate/forge"
	"humangate/gate"
)

// MaxPages ends a list that would otherwise never end.
const MaxPages = 1000

// ErrEndless is the failure of a list that reaches MaxPages.
var ErrEndless = fmt.Errorf("the list has more than %d pages", MaxPages)

// ParseAddress reads a forge's configured address. The result has no trailing
// slash. The error doesn't quote the address, which might hold a password.
func ParseAddress(address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(address), "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("the URL must start with http:// or https:// and a host")
	}
	if u.User != nil || u.RawQuery != "" || u.ForceQuery || u.Fragment != "" {
		return nil, errors.New("the URL must have no user, password, query or fragment")
	}
	u.Host = strings.ToLower(u.Host)
	return u, nil
}

// RepoPath returns owner/name for use in a URL.
func RepoPath(repo forge.Repo) string {
	return url.PathEscape(repo.Owner) + "/" + url.PathEscape(repo.Name)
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
