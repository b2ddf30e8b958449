package admin

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"humangate/config"
	"humangate/forge"
)

// UsageError is a fault in the command line or the settings. Nobody has been called.
type UsageError struct{ error }

// location is where a repository is.
type location struct {
	forge, site string
	repo        forge.Repo
}

var namePart = regexp.MustCompile(`^[\w.-]*[\w-][\w.-]*$`)

// locate finds the configured forge that address is on. It takes a clone URL,
// or any page of the repository. No error repeats a password in it.
func locate(settings *config.Forges, address string) (location, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return location{}, UsageError{errors.New("REPO_URL is not a web address; write it as https://HOST/OWNER/NAME")}
	}
	var sites []location
	if settings.Gitea.Enabled() {
		sites = append(sites, location{forge: "gitea", site: settings.Gitea.URL})
	}
	if settings.GitHub.Enabled() {
		sites = append(sites, location{forge: "github", site: settings.GitHub.URL})
	}
	var known []string
	for _, at := range sites {
		known = append(known, at.site)
		site, err := url.Parse(at.site)
		if err != nil {
			return at, err
		}
		rest, below := strings.CutPrefix(u.Path+"/", site.Path+"/")
		if origin(u) != origin(site) || !below {
			continue
		}
		parts := strings.Split(rest+"/", "/")
		at.repo = forge.Repo{Owner: parts[0], Name: strings.TrimSuffix(parts[1], ".git")}
		if !namePart.MatchString(at.repo.Owner) || !namePart.MatchString(at.repo.Name) {
			return at, UsageError{fmt.Errorf("REPO_URL names no repository; write it as %s/OWNER/NAME", at.site)}
		}
		return at, nil
	}
	return location{}, UsageError{fmt.Errorf("REPO_URL is not below %s, and the token goes nowhere else; correct it, or HUMANGATE_GITEA_URL or HUMANGATE_GITHUB_URL",
		strings.Join(known, " or "))}
}

// origin is what must be equal for a token to be sent.
func origin(u *url.URL) [3]string {
	usual := "443"
	if u.Scheme == "http" {
		usual = "80"
	}
	return [3]string{u.Scheme, strings.ToLower(u.Hostname()), cmp.Or(u.Port(), usual)}
}
