package github

import (
	"context"
	"errors"
	"path"
	"regexp"
	"strconv"
	"strings"

	sdk "github.com/google/go-github/v66/github"

	"humangate/forge"
	"humangate/forge/internal/payload"
	"humangate/forge/internal/rest"
)

const queueRefs = "heads/gh-readonly-queue/"

var groupName = regexp.MustCompile(`^pr-([1-9]\d{0,8})-([0-9a-f]{40}|[0-9a-f]{64})$`)

// groupAt reads what a ref such as refs/heads/gh-readonly-queue/main/pr-7-BASE says.
func groupAt(ref, head string) forge.Group {
	target, name := path.Split(strings.TrimPrefix(strings.TrimPrefix(ref, "refs/"), queueRefs))
	group := forge.Group{Head: head, Target: strings.TrimSuffix(target, "/")}
	if match := groupName.FindStringSubmatch(name); match != nil {
		group.Number, _ = strconv.Atoi(match[1]) // nine digits at most
		group.Base = match[2]
	}
	return group
}

// Groups returns the groups in the merge queues, as their branches show them.
func (f *Forge) Groups(ctx context.Context, repo forge.Repo) (groups []forge.Group, err error) {
	err = f.in(ctx, repo, "listing the merge queue", func(s *session) error {
		refs, err := list(func(page sdk.ListOptions) ([]*sdk.Reference, *sdk.Response, error) {
			address := "repos/" + rest.RepoPath(repo) + "/git/matching-refs/" + queueRefs
			if page.Page > 1 { // documented as one page, so only a Link header leads here
				address += "?page=" + strconv.Itoa(page.Page)
			}
			return get[[]*sdk.Reference](ctx, s, address, "")
		})
		for _, ref := range refs {
			head := ref.GetObject().GetSHA()
			if !payload.IsCommit(head) {
				return errors.New("a group has a bad commit id")
			}
			if group := groupAt(ref.GetRef(), head); strings.HasPrefix(ref.GetRef(), "refs/"+queueRefs) && group.Target != "" {
				groups = append(groups, group)
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return groups, nil
}
