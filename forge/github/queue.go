package github

import (
	"context"
	"errors"
	"net/http"
	"path"
	"regexp"
	"strconv"
	"strings"

	sdk "github.com/google/go-github/v66/github"

	"humangate/forge"
	"humangate/forge/internal/adapter"
	"humangate/forge/internal/payload"
	"humangate/internal/rest"
)

const (
	queueBranches = "gh-readonly-queue/"
	queueRefs     = "heads/" + queueBranches
)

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

// groupOverhead is about the size of a forge.Group with its two commit ids.
const groupOverhead = 192

func readGroups(refs []*sdk.Reference) (groups []forge.Group, size int, err error) {
	for _, ref := range refs {
		head := ref.GetObject().GetSHA()
		if !payload.IsCommit(head) {
			return nil, 0, errors.New("a group has a bad commit id")
		}
		if group := groupAt(ref.GetRef(), head); strings.HasPrefix(ref.GetRef(), "refs/"+queueRefs) && group.Target != "" {
			groups, size = append(groups, group), size+groupOverhead+len(group.Target)
		}
	}
	return groups, size, nil
}

// Groups returns the groups in the merge queues, as their branches show them.
func (f *Forge) Groups(ctx context.Context, repo forge.Repo) ([]forge.Group, error) {
	return ask(ctx, f, repo, "listing the merge queue", func(s *session) ([]forge.Group, error) {
		return rest.Pages(func(page int) ([]forge.Group, bool, error) {
			address := "repos/" + adapter.RepoPath(repo) + "/git/matching-refs/" + queueRefs
			if page > 1 { // documented as one page, so only a Link header leads here
				address += "?page=" + strconv.Itoa(page)
			}
			got, err := recall(ctx, s, f.groups, question{path: address}, readGroups)
			if page == 1 && rest.StatusOf(err) == http.StatusConflict {
				return nil, false, nil // how GitHub says that the repository has no branch at all
			}
			return got.value, got.more, err
		})
	})
}
