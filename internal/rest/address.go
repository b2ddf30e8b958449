package rest

import (
	"cmp"
	"net/url"
	"strings"
)

// SameOrigin reports whether two URLs have one scheme, host and port, so that a
// token for the first may go to the second.
func SameOrigin(a, b *url.URL) bool {
	usual := "443"
	if a.Scheme == "http" {
		usual = "80"
	}
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && cmp.Or(a.Port(), usual) == cmp.Or(b.Port(), usual)
}

// GiteaAPI returns the root of the API of the Gitea at address.
func GiteaAPI(address string) string { return address + "/api/v1" }

// GitHubAPI returns the root of the API of the GitHub at address.
func GitHubAPI(address string) string {
	_, api := GitHubRoots(address)
	return api
}

// GitHubRoots returns where a GitHub has its pages and its API. It takes the
// API's own address too, since other tools are configured with that. None of the
// three ends in a slash.
func GitHubRoots(address string) (pages, api string) {
	if u, err := url.Parse(address); err == nil {
		host := strings.TrimSuffix(strings.ToLower(u.Host), ":443")
		if host = strings.TrimPrefix(strings.TrimPrefix(host, "www."), "api."); RunByGitHub(host) {
			return "https://" + host, "https://api." + host
		}
	}
	pages = strings.TrimSuffix(address, "/api/v3")
	return pages, pages + "/api/v3"
}

// RunByGitHub reports whether host is one of GitHub's own, and not a customer's server.
func RunByGitHub(host string) bool {
	return host == "github.com" || strings.HasSuffix(host, ".ghe.com")
}
