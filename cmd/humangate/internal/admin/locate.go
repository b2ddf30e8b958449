package admin

import (
	"net/url"
	"regexp"
	"strings"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/operator"
	"humangate/config"
	"humangate/forge"
	"humangate/internal/rest"
)

// location is where a repository is.
type location struct {
	forge operator.Forge
	repo  forge.Repo
}

var namePart = regexp.MustCompile(`^[\w.-]*[\w-][\w.-]*$`)

// locate finds the configured forge that address is on. It takes a clone URL,
// or any page of the repository. No error repeats a password in it.
func locate(settings *config.Forges, address string) (location, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return location{}, cli.Usagef("REPO_URL is not a web address; write it as https://HOST/OWNER/NAME")
	}
	var known []string
	for _, served := range operator.Forges(settings) {
		known = append(known, served.URL)
		root, err := url.Parse(served.URL)
		if err != nil {
			return location{}, err
		}
		path, below := strings.CutPrefix(u.Path+"/", root.Path+"/")
		if !rest.SameOrigin(root, u) || !below {
			continue
		}
		parts := strings.Split(path+"/", "/")
		repo := forge.Repo{Owner: parts[0], Name: strings.TrimSuffix(parts[1], ".git")}
		if !namePart.MatchString(repo.Owner) || !namePart.MatchString(repo.Name) {
			return location{}, cli.Usagef("REPO_URL names no repository; write it as %s/OWNER/NAME", served.URL)
		}
		return location{served, repo}, nil
	}
	return location{}, cli.Usagef("REPO_URL is not below %s, and the token goes nowhere else; correct it, or HUMANGATE_GITEA_URL or HUMANGATE_GITHUB_URL",
		strings.Join(known, " or "))
}
