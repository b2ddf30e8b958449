package manifest

import (
	"regexp"
	"slices"
	"strings"

	"humangate/internal/meaning/rule"
)

var (
	// schemeOrUser finds where a name goes on as a URL, or as a user with a password.
	schemeOrUser = regexp.MustCompile(`://|:.*@`)
	// address finds the host in a URL or in git's user@host:path, and two parts of its path.
	address = regexp.MustCompile(`^(?:[\w+.-]+://(?:[^/?#\\]*@)?|[\w.-]+@)([\w-]+(?:\.[\w-]+)+)(?::\d+)?(?:$|[?#]|/([\w.-]+/[\w.-]+)?|:([\w.-]+/[\w.-]+)(?:$|#))`)

	publicForges = []string{"github.com", "gitlab.com", "bitbucket.org", "codeberg.org"}
)

// show quotes a name from a file, up to where it could hold credentials.
func show(name string) string {
	if at := schemeOrUser.FindStringIndex(name); at != nil {
		name = name[:at[0]] + "…"
	}
	return rule.Quote(name)
}

// showPlace returns words to append that say where a URL leads, or "" if that is unclear.
// They have only its host, or its repository on a public forge: private registries put tokens in the path too.
func showPlace(url string) string {
	m := address.FindStringSubmatch(url)
	if m == nil {
		return ""
	}
	place := m[1]
	if repo := m[2] + m[3]; repo != "" && slices.Contains(publicForges, place) {
		place += "/" + strings.TrimSuffix(repo, ".git")
	}
	return " at " + rule.Quote(place)
}

func withArticle(noun string) string {
	if strings.IndexAny(strings.TrimPrefix(noun, "`"), "aeio") == 0 {
		return "an " + noun
	}
	return "a " + noun
}
