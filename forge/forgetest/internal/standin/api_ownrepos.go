package standin

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// ownRepoJSON is a repository in the list of those that the caller has access to.
type ownRepoJSON struct {
	repoJSON
	Permissions rightsJSON `json:"permissions"`
}

// listOwnRepos is for people alone, and in GitHub's default order, by full name.
func listOwnRepos(c *call) (reply, error) {
	if c.who.installation != nil {
		return reply{}, errIntegration
	}
	if c.query("type") != "" && c.query("visibility")+c.query("affiliation") != "" {
		return reply{}, invalid("If you specify visibility or affiliation, you cannot specify type.")
	}
	repos := lo.Filter(lo.Values(c.s.repos), func(r *Repo, _ int) bool { return r.visible(c.who) })
	slices.SortFunc(repos, func(a, b *Repo) int {
		return cmp.Compare(strings.ToLower(a.fullName()), strings.ToLower(b.fullName()))
	})
	return ok(page(c, repos, func(r *Repo) ownRepoJSON {
		out := ownRepoJSON{r.json(), rightsOf(r.role(c.who.user))}
		out.OpenIssues = lo.CountBy(r.pulls, (*pull).open) // GitHub counts pull requests as issues
		out.OpenIssuesCount = out.OpenIssues
		return out
	}))
}
