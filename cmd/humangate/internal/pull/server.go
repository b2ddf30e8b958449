package pull

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"humangate/forge"
	"humangate/internal/rest"
)

const publicGitHub = "https://github.com"

// server is where a forge runs.
type server struct {
	origin string // scheme://host, and the port unless it is the scheme's own
	path   string // under which the forge is served; usually empty
	kind   kind   // zero until the forge has been asked

	overSSH bool // known from an SSH remote, which doesn't tell the path
	assumed bool // github.com, though nothing names it: only GitHub's own tokens go there
}

func (s server) url() string { return s.origin + s.path }

func (s server) hostname() string {
	u, _ := url.Parse(s.origin) // it was made from a parsed one
	return u.Hostname()
}

func (s server) api() string { return s.kind.api(s.url()) }

// webAddress splits an HTTP or HTTPS URL, in one spelling for each place.
func webAddress(text string) (s server, ok bool) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Hostname() == "" {
		return s, false
	}
	usual, ok := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	s.origin, s.path = u.Scheme+"://"+strings.TrimSuffix(strings.ToLower(u.Host), usual), strings.TrimRight(u.EscapedPath(), "/")
	if s.origin == "https://www.github.com" {
		s.origin = publicGitHub
	}
	if host, secure := strings.CutPrefix(s.origin, "https://"); secure && rest.RunByGitHub(host) {
		s.kind = kindGitHub
	}
	return s, ok
}

var (
	sshRemote = regexp.MustCompile(`^(?:(?:git\+)?ssh://(?:[^@/]*@)?([\w.-]+|\[[\w:]+\])(?::\d*)?/|(?:[^@/:]*@)?([\w.-]+):/?)([^/:].*)$`)
	repoPath  = regexp.MustCompile(`^(.*)/([\w.-]+)/([\w.-]+?)(?:\.git)?$`)
	pullPath  = regexp.MustCompile(`^(.*?)/(\.*[\w-][\w.-]*)/(\.*[\w-][\w.-]*)/pulls?/([1-9]\d{0,8})(?:[/.].*)?$`)
)

// parseRemote returns the forge and the repository that a git URL names.
func parseRemote(text string) (s server, repo forge.Repo, ok bool) {
	ssh := sshRemote.FindStringSubmatch(text)
	if ssh != nil {
		host := strings.ToLower(ssh[1] + ssh[2])
		if host == "ssh.github.com" { // GitHub's SSH on port 443
			host = "github.com"
		}
		text = "https://" + host + "/" + ssh[3]
	}
	s, ok = webAddress(text)
	m := repoPath.FindStringSubmatch(s.path)
	if !ok || m == nil {
		return server{}, repo, false
	}
	s.path, s.overSSH = m[1], ssh != nil
	return s, forge.Repo{Owner: m[2], Name: m[3]}, true
}

// parseLink reads the address of a pull request, or of one of its tabs. The
// server that it returns is only a claim: see [servers.admit].
func parseLink(text string) (s server, repo forge.Repo, number int, ok bool) {
	s, ok = webAddress(text)
	m := pullPath.FindStringSubmatch(s.path)
	if !ok || m == nil {
		return server{}, repo, 0, false
	}
	s.path = m[1]
	number, _ = strconv.Atoi(m[4]) // nine digits at most
	return s, forge.Repo{Owner: m[2], Name: m[3]}, number, true
}

// servers are the only places to which a token may go.
type servers []server

// configured returns the forges that the environment names.
func configured(getenv func(string) string) (all servers, err error) {
	for _, setting := range []struct {
		name string
		kind kind
	}{{"HUMANGATE_GITEA_URL", kindGitea}, {"HUMANGATE_GITHUB_URL", kindGitHub}} {
		text := strings.TrimSpace(getenv(setting.name))
		if text == "" {
			continue
		}
		s, ok := webAddress(text)
		if !ok {
			return nil, fmt.Errorf("%s is not a URL; write it with https:// or http:// in front", setting.name)
		}
		s.kind = setting.kind
		all = append(all, s)
	}
	return all, nil
}

// serving returns the configured forge that a remote is on, or else the remote's own server.
func (all servers) serving(remote server) server {
	return lo.FindOrElse(all, remote, func(s server) bool {
		return s.url() == remote.url() || remote.overSSH && s.hostname() == remote.hostname()
	})
}

// admit returns the server that a link leads to, if a token may go there. What
// kind of forge that is never comes from the link.
func (all servers) admit(link server) (server, error) {
	for _, s := range all {
		if s.origin == link.origin && (s.path == link.path || s.overSSH) {
			s.path = link.path
			return s, nil
		}
	}
	// github.com is the default of HUMANGATE_GITHUB_URL, unless another GitHub is named.
	if link.url() == publicGitHub && !slices.ContainsFunc(all, func(s server) bool { return s.kind.ghTokens }) {
		return server{origin: publicGitHub, kind: kindGitHub, assumed: true}, nil
	}
	return server{}, fmt.Errorf("%s is neither this checkout's remote nor a configured forge, so nothing was sent there; "+
		"if it is your forge, set HUMANGATE_GITEA_URL or HUMANGATE_GITHUB_URL to it", link.url())
}
