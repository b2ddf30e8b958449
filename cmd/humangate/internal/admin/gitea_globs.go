package admin

import (
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// quoteGlob returns the pattern that matches only text.
var quoteGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace

// unquoteGlob undoes quoteGlob for a branch's name, which never has a backslash.
func unquoteGlob(pattern string) string { return strings.ReplaceAll(pattern, `\`, "") }

// isGlob reports whether a pattern has a special character that is not quoted.
var isGlob = regexp.MustCompile(`(^|[^\\])[*?\[{]`).MatchString

// contextMatches reports whether Gitea counts a status for a required pattern.
// Case matters, and a slash is a character like any other.
func contextMatches(pattern, context string) bool {
	unslash := strings.NewReplacer("/", "\x00").Replace
	matched, _ := doublestar.Match(unslash(pattern), unslash(context)) // a broken pattern matches nothing
	return matched
}
