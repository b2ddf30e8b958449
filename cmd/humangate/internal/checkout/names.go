package checkout

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/samber/lo"
)

// Named is the commit that the user means by a revision.
type Named struct {
	Ref             // without a commit if the revision names none
	Remote string   // set if it starts from a remote's branch
	Doubts []string // what the user must be told of it
}

// Named resolves a revision that the user has typed. It is an error if its name
// fits several commits, of which git would take one.
func (c *Checkout) Named(ctx context.Context, revision string) (n Named, err error) {
	name, steps := revision, ""
	if i := strings.IndexAny(revision, "~^:"); i >= 0 {
		name, steps = revision[:i], revision[i:]
	}
	ref, err := c.onlyRef(ctx, name)
	if err != nil {
		return n, err
	}
	n.Name = revision
	var branch string
	for _, remote := range c.config.remotes() {
		if rest, ok := strings.CutPrefix(ref, remotePrefix+remote+"/"); ok {
			n.Remote, branch = remote, rest
		}
	}
	switch {
	case branch == "HEAD":
		d, err := c.DefaultBranchOf(ctx, n.Remote)
		if err != nil {
			return n, err
		}
		n.Name, n.Doubts, revision = d.Name+steps, d.Doubts, d.Commit+steps
	case branch != "":
		n.Doubts, err = c.doubtRemoteBranch(ctx, n.Remote, branch)
	case strings.HasPrefix(ref, branchPrefix):
		n.Doubts, err = c.doubtLocalBranch(ctx, ref)
	}
	if err != nil {
		return n, err
	}
	n.Commit, err = c.Resolve(ctx, revision)
	return n, err
}

var shortID = regexp.MustCompile(`^[0-9a-f]{4,39}$`)

// onlyRef returns the full name of the ref that name stands for, or "" if it is no ref's.
func (c *Checkout) onlyRef(ctx context.Context, name string) (string, error) {
	switch {
	case name == "" || name == "HEAD":
		return "", nil
	case strings.Contains(name, "@{"): // such as @{upstream}
		ref, _ := c.quiet.output(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", name) // Resolve reports a bad one
		return ref, nil
	}
	// In the order in which git tries them.
	tried := []string{name, "refs/" + name, tagPrefix + name, branchPrefix + name, remotePrefix + name, remotePrefix + name + "/HEAD"}
	list, err := c.quiet.output(ctx, append([]string{"for-each-ref", "--format=%(refname)", "--"}, tried...)...)
	existing := strings.Split(list, "\n")
	meanings := lo.Filter(tried, func(ref string, _ int) bool { return lo.Contains(existing, ref) })
	if err != nil || len(meanings) == 0 {
		return "", err
	}
	if shortID.MatchString(name) {
		ids, err := c.quiet.output(ctx, "rev-parse", "--disambiguate="+name)
		if err != nil {
			return "", err
		}
		meanings = append(meanings, strings.Fields(ids)...)
	}
	if len(meanings) == 1 {
		return meanings[0], nil
	}
	var commits []Ref
	for _, meaning := range meanings {
		commit, err := c.Resolve(ctx, meaning)
		if err != nil {
			return "", err
		} else if commit != "" {
			commits = append(commits, Ref{meaning, commit})
		}
	}
	if len(lo.UniqBy(commits, func(r Ref) string { return r.Commit })) > 1 {
		return "", fmt.Errorf("%s could be %s; write the one you mean in full", name, strings.Join(lo.Map(commits, func(r Ref, _ int) string { return r.String() }), " or "))
	}
	return meanings[0], nil
}

func (c *Checkout) doubtRemoteBranch(ctx context.Context, remote, branch string) ([]string, error) {
	if missed, err := c.lastFetchMissed(ctx, remote, branch); err != nil || !missed {
		return nil, err
	}
	switch live, unanswered := c.ask(ctx, remote); {
	case unanswered != nil:
		return []string{fmt.Sprintf("%[1]s/%[2]s may be gone: the last fetch did not see it, and %[1]s can't be asked.", remote, branch)}, ctx.Err()
	case live.Tips[branch] == "":
		return []string{fmt.Sprintf("%[1]s has no branch %[2]s any more; %[1]s/%[2]s is as it was last fetched.", remote, branch)}, nil
	}
	return nil, nil
}

func (c *Checkout) doubtLocalBranch(ctx context.Context, ref string) ([]string, error) {
	line, err := c.quiet.output(ctx, "for-each-ref", "--format=%(upstream:trackshort) %(upstream:short)", ref)
	relation, upstream, _ := strings.Cut(line, " ")
	switch name := strings.TrimPrefix(ref, branchPrefix); {
	case strings.Contains(relation, "<"):
		return []string{fmt.Sprintf("The local branch %s lacks commits of %s, which it follows.", name, upstream)}, err
	case relation == "" && upstream != "":
		return []string{fmt.Sprintf("The local branch %s follows %s, which is gone.", name, upstream)}, err
	}
	return nil, err
}
