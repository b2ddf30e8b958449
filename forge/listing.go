package forge

import (
	"context"

	"humangate/gate"
)

// Lister is a forge that tells of many pull requests in a call: GitHub. What it says is for
// finding those that need a closer look, and for no verdict. An author may be zero, a bot's
// login may be spelled another way, and an app that acted for a person doesn't show.
type Lister interface {
	// ListPulls returns a page of the open pull requests: the first, or the one after a page's
	// Next. It is ErrNotFound if the name now belongs to another repository.
	ListPulls(ctx context.Context, repo Repo, after string) (PullPage, error)
	// Conversations is [Comments.Comments] for several pull requests, by number.
	// It leaves out those that it can't give whole.
	Conversations(ctx context.Context, repo Repo, numbers []int) (map[int][]Comment, error)
}

// PullPage is some of a repository's open pull requests.
type PullPage struct {
	Repo   Repo // as it is now
	Queued bool // its merge queues may have a group
	Pulls  []ListedPull
	Next   string // empty on the last page
}

// ListedPull is an open pull request, without the text of its conversation.
type ListedPull struct {
	Number int
	// Doubtful says that the forge has failed to tell some of the rest.
	Doubtful bool

	// These are as in [TitledPull].
	Author                    gate.Person
	Head, From, Target, Title string
	Draft                     bool
	// ForcePush names the latest push that may have brought back an earlier head, if there was one.
	ForcePush string

	Statuses map[string]Status // the newest on the head, by context in any of its spellings
	Comments int               // how many the conversation has
	Reviews  []Comment         // as from a [ReviewReader]
	// Abridged says that Reviews leaves something out.
	Abridged bool
	// Stamp changes with every comment that is added, edited or deleted, and with what
	// Reviews leaves out. It is empty while such a change could leave it the same.
	Stamp string
}
