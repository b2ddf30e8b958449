package admin

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/samber/lo"

	"humangate/gate"
)

// check is one of the required checks of one branch, as the forge applies it.
type check struct {
	branch  string
	name    string                    // as the settings have it; on Gitea, a glob
	matches func(context string) bool // whether a status of that name counts for it
	place   place
	app     int64 // whose status alone counts; 0 is anyone's
	toBot   bool  // that App is the bot
}

// place is the rule, ruleset or classic protection that requires a check.
type place struct {
	name    string // as a person finds it
	ruleset int64  // 0 unless it is one
	single  bool   // it is made for one branch, so that a rename can take it along
	foreign bool   // it is not the repository's to edit
}

// likeOurs matches the checks that are named as the bot's are, and the globs of such names.
var likeOurs = regexp.MustCompile(`(?i)^humangate($|[/*?\[{])`)

// ourContexts returns every context that the bot could post in the repository.
func (r *Repo) ourContexts(branches []string) []string {
	contexts := []string{r.context(r.DefaultBranch), gate.Context(r.DefaultBranch, "")}
	for _, branch := range branches {
		contexts = append(contexts, r.context(branch))
	}
	return contexts
}

func (r *Repo) context(branch string) string { return gate.Context(branch, r.DefaultBranch) }

// owner is who a check is meant for.
type owner int

const (
	someoneElse owner = iota
	unknownOwner
	perhapsTheBot // it looks like what a rename leaves, but nothing shows that it is
	theBot
)

// owners tells the bot's checks from those of others. The name alone doesn't:
// "humangate/build" may be someone's CI, or what a branch "build" has left behind.
type owners struct {
	*Repo
	policy Policy
	posts  []post // nil until they are needed
}

// post is a status on a recent pull request.
type post struct {
	Context string
	Creator struct{ ID int64 }
}

func (o *owners) of(ctx context.Context, c check) (owner, error) {
	switch {
	case !likeOurs.MatchString(c.name):
		return someoneElse, nil
	case c.toBot:
		return theBot, nil
	case c.app != 0:
		return someoneElse, nil
	}
	if poster, err := o.poster(ctx, c); err != nil || poster != unknownOwner {
		return poster, err
	}
	renamed := c.place.single && c.branch != o.DefaultBranch // whose check has no branch's name in it
	switch {
	case o.namesABranch(c, slices.Concat(o.policy.branches, o.policy.Later)), o.policy.couldGate(c):
		return theBot, nil
	case renamed, slices.ContainsFunc(o.ourContexts(o.policy.branches), c.matches):
		return perhapsTheBot, nil
	}
	return unknownOwner, nil
}

// namesABranch reports whether c is the check of the default branch or of one of
// branches, perhaps with its capitals misspelled.
func (r *Repo) namesABranch(c check, branches []string) bool {
	asTyped := lo.Map(branches, func(branch string, _ int) string { return "humangate/" + branch })
	return !isGlob(c.name) && amongContexts(append(r.ourContexts(branches), asTyped...), unquoteGlob(c.name))
}

// couldGate reports whether c is named for a branch that a glob such as "release/*" would gate.
func (p Policy) couldGate(c check) bool {
	branch := strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(unquoteGlob(c.name)), "humangate/"), "~", "")
	return slices.ContainsFunc(p.Later, func(glob string) bool {
		return !strings.HasPrefix(glob, "*") && doublestar.MatchUnvalidated(strings.ToLower(glob), branch)
	})
}

// poster returns who has lately posted a status that counts for c.
func (o *owners) poster(ctx context.Context, c check) (_ owner, err error) {
	self, _ := o.self(ctx) // --undo must work without the bot, whose posts then can't be told from others'
	if self.ID == 0 {
		return unknownOwner, nil
	}
	if o.posts == nil {
		if o.posts, err = o.recentPosts(ctx); err != nil {
			return unknownOwner, err
		}
	}
	posted := lo.Filter(o.posts, func(p post, _ int) bool { return c.matches(p.Context) })
	ours := lo.FilterMap(posted, func(p post, _ int) (string, bool) { return p.Context, p.Creator.ID == self.ID })
	switch {
	case slices.ContainsFunc(posted, func(p post) bool { return !amongContexts(ours, p.Context) }):
		return someoneElse, nil
	case len(ours) > 0:
		return theBot, nil
	}
	return unknownOwner, nil
}

// recentPosts returns statuses of the pull requests that were last updated. It is never nil.
func (r *Repo) recentPosts(ctx context.Context) ([]post, error) {
	pulls, err := get[[]struct{ Head struct{ SHA string } }](ctx, r.api, r.path("/pulls?state=all&%s", r.queries.recentPulls))
	posts := []post{}
	for _, pull := range pulls {
		page, err := get[[]post](ctx, r.api, r.path("/commits/%s/statuses?%s", escape(pull.Head.SHA), r.queries.page))
		if unlessGone(err) != nil {
			return nil, err
		}
		posts = append(posts, page...)
	}
	return posts, err
}
