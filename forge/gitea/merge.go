package gitea

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/cenkalti/backoff/v5"

	"humangate/forge"
	"humangate/forge/internal/adapter"
	"humangate/forge/internal/payload"
	"humangate/gate"
	"humangate/internal/rest"
)

var _ forge.MergeTrier = (*Forge)(nil)

const updateBranch = "Update its branch, and ask again"

// untested is Gitea's answer while it tests a merge, as it does after each push
// to either branch, and also for good once that test has found a conflict.
var untested = forge.DeclinedError{Passing: true, Why: "Gitea doesn't find it mergeable, most likely because it conflicts with its target. " + updateBranch}

// overtaken is a merge that has lost a race with a push.
var overtaken = forge.DeclinedError{Passing: true, Why: "its branch or its target keeps moving. Ask again"}

// refusals has what Gitea's messages mean, by a part of each. They are all that tells its reasons apart.
var refusals = []struct {
	words string
	means forge.DeclinedError
}{
	{"try again later", untested},
	{"out of date", overtaken},
	{"cannot lock ref", overtaken},
	{"already merged", forge.DeclinedError{Passing: true, Why: "Gitea says that it is merged already"}},
	{"work in progress", forge.DeclinedError{Why: "it is a draft. Mark it as ready, and ask again"}},
	{"user not allowed", forge.DeclinedError{Why: "the bot may not merge into this branch. An admin can add it to the branch's merge allow-list"}},
	{"status checks", forge.DeclinedError{Pending: true, Why: "another required check has not passed. Ask again once it has"}},
	{"enough approvals", forge.DeclinedError{Pending: true, Why: "the branch's protection wants more approving reviews. Ask again once it has them"}},
	{"requested changes", forge.DeclinedError{Why: "a review asks for changes. Ask again once that is settled"}},
	{"review requests", forge.DeclinedError{Pending: true, Why: "a requested review is missing. Ask again once it is there"}},
	{"behind the base", forge.DeclinedError{Why: "the branch's protection wants it up to date with its target. " + updateBranch}},
}

// Merge merges exactly head. It is repeated only while Gitea may still be testing the merge.
func (f *Forge) Merge(ctx context.Context, repo forge.Repo, number int, head string) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := f.TryMerge(ctx, repo, number, head)
		if declined, ok := errors.AsType[*forge.DeclinedError](err); !ok || *declined != untested {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(400*time.Millisecond)), backoff.WithMaxTries(10))
	return err
}

// TryMerge merges exactly head, or says why Gitea doesn't.
func (f *Forge) TryMerge(ctx context.Context, repo forge.Repo, number int, head string) error {
	if !payload.IsCommit(head) { // given no head, Gitea merges whatever is there
		return fmt.Errorf("merging needs a full commit id: %w", forge.ErrRefused)
	}
	found, err := f.lookUp(ctx, repo)
	if err != nil {
		return err
	}
	how := sdk.MergePullRequestOption{Style: cmp.Or(found.MergeStyle, sdk.MergeStyleMerge), HeadCommitId: head}
	merged, _, err := f.api(rest.Once(ctx)).MergePullRequest(found.Owner.Login, found.Name, int64(number), how)
	if err == nil && !merged {
		err = errors.New("the reply doesn't confirm the merge")
	}
	err = adapter.Failed("merging", err)
	if reply, ok := errors.AsType[*rest.Error](err); ok {
		if declined := explain(reply, how.Style); declined != nil {
			return fmt.Errorf("%w: %w", err, declined)
		}
	}
	return err
}

// explain returns what a reply to a merge means, or nil if it is no refusal.
func explain(reply *rest.Error, style sdk.MergeStyle) *forge.DeclinedError {
	switch {
	case reply.Status == http.StatusInternalServerError && style == sdk.MergeStyleFastForwardOnly:
		// A branch that has diverged gets the same reply as any fault of the server's.
		return &forge.DeclinedError{Passing: true, Why: "this repository only fast-forwards, and most likely its target has moved on. " + updateBranch}
	case reply.Status == http.StatusConflict && reply.Message == "": // git's output comes in place of a message
		return &forge.DeclinedError{Why: "it conflicts with its target. " + updateBranch}
	case reply.Status != http.StatusForbidden && !errors.Is(reply, forge.ErrRefused):
		return nil
	}
	for _, known := range refusals {
		if strings.Contains(strings.ToLower(reply.Message), known.words) {
			return &known.means
		}
	}
	return &forge.DeclinedError{Why: "Gitea says " + gate.Code(cmp.Or(reply.Message, http.StatusText(reply.Status))) + ". Ask again once that is settled"}
}
