package pull

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"humangate/forge"
)

var repoName = regexp.MustCompile(`^(\.*[\w-][\w.-]*)/(\.*[\w-][\w.-]*)$`)

// ParseRepo reads OWNER/NAME.
func ParseRepo(text string) (forge.Repo, bool) {
	m := repoName.FindStringSubmatch(strings.Trim(strings.TrimSpace(text), "/"))
	if m == nil {
		return forge.Repo{}, false
	}
	return forge.Repo{Owner: m[1], Name: m[2]}, true
}

// home returns the forge that is meant when no link names one. repo may be zero.
//
// That is the checkout's, unless the checkout is of another repository on another
// forge than the configured one: the token is then hardly meant for its remote.
func (f *finder) home(repo forge.Repo, getenv func(string) string) (server, error) {
	isRemote := slices.ContainsFunc(f.targets, func(t target) bool { return strings.EqualFold(t.repo.FullName(), repo.FullName()) })
	isNamed := slices.ContainsFunc(f.named, func(s server) bool { return s.url() == f.own.url() })
	switch {
	case f.own.origin != "" && (isRemote || isNamed || len(f.named) == 0):
		return f.own, nil
	case len(f.named) == 1:
		return f.named[0], nil
	case len(f.named) > 1:
		return server{}, errors.New("HUMANGATE_GITEA_URL and HUMANGATE_GITHUB_URL are both set, and no checkout says which forge is meant; unset one")
	case strings.TrimSpace(getenv("HUMANGATE_TOKEN")) != "":
		return server{}, errors.New("nothing says which forge HUMANGATE_TOKEN is for; set HUMANGATE_GITEA_URL or HUMANGATE_GITHUB_URL")
	}
	return server{origin: publicGitHub, kind: kindGitHub, assumed: true}, nil
}
