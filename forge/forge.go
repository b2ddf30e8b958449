// Package forge says what the bot needs of GitHub or Gitea. The adapters are in
// the packages below it.
package forge

import (
	"context"
	"errors"
	"net/http"
	"time"

	"humangate/gate"
	"humangate/internal/rest"
)

// Forge is one GitHub or Gitea, seen through the bot's own account.
//
// All methods are safe for concurrent use and ask the forge afresh, unless
// they say otherwise. Lists are whole, never one page. A call that is safe to
// repeat is tried again a few times, within about two seconds, after a 5xx, a
// broken connection or an expired token. No failure is ever an empty answer.
// Errors wrap [ErrNotFound], [ErrForbidden], [ErrRefused] or a [*LimitedError]
// where one applies; their text is short, says what was being done, and holds no secret.
type Forge interface {
	Site
	Repos
	Statuses
	Comments
	People
}

// Site is the forge as a whole.
type Site interface {
	// Name is "github" or "gitea", as in routes and in the digest.
	Name() string
	// Self returns the bot's own account. It asks the forge once.
	Self(ctx context.Context) (gate.Person, error)
	// Parse verifies a webhook's signature and reads its body, as JSON or a
	// form. It calls nobody. Its errors wrap ErrSignature or ErrMalformed; a
	// signed event that the bot doesn't use is Ignored, not an error.
	Parse(header http.Header, body []byte) (Event, error)
	// PullURL returns the page of a pull request. Like every URL here it is
	// built from the configured address, never taken from a payload.
	PullURL(repo Repo, number int) string
	// CompareURL returns the page with the diff between two commit ids.
	CompareURL(repo Repo, base, head string) string
	// Quota returns the calls left and allowed, as the latest reply about repo
	// gave them, or zeros if the forge has no limit.
	Quota(repo Repo) (remaining, limit int)
}

// Repos reads repositories and their pull requests.
type Repos interface {
	// Installed returns the repositories that have the GitHub App installed.
	// With a token it returns none.
	Installed(ctx context.Context) ([]Repo, error)
	// Repo looks a repository up by its id, and so follows a rename or transfer.
	Repo(ctx context.Context, repo Repo) (Repo, error)
	// Remote returns where and how git can fetch the repository.
	Remote(ctx context.Context, repo Repo) (Remote, error)
	// Pull returns a pull request and its repository as they are now, in one
	// call. It is ErrNotFound if the name now belongs to another repository.
	Pull(ctx context.Context, repo Repo, number int) (Repo, gate.Pull, error)
	// OpenPulls returns the numbers of the open pull requests.
	OpenPulls(ctx context.Context, repo Repo) ([]int, error)
}

// Statuses reads and writes commit statuses.
type Statuses interface {
	// Status returns the newest status under a context, compared as the forge
	// compares them. With none it returns the zero value.
	Status(ctx context.Context, repo Repo, commit, name string) (Status, error)
	// SetStatus posts a status under a context.
	SetStatus(ctx context.Context, repo Repo, commit, name string, status gate.Status) error
}

// Comments reads and writes the conversation of a pull request.
type Comments interface {
	// Comments returns the comments, oldest first, without reviews.
	Comments(ctx context.Context, repo Repo, number int) ([]Comment, error)
	// CreateComment returns the new comment's id. It is never tried again
	// after an unclear failure, which may have posted the comment.
	CreateComment(ctx context.Context, repo Repo, number int, body string) (int64, error)
	// EditComment is ErrNotFound if the comment is gone.
	EditComment(ctx context.Context, repo Repo, id int64, body string) error
	// DeleteComment is ErrNotFound if the comment is gone.
	DeleteComment(ctx context.Context, repo Repo, id int64) error
	// ThumbsUp reacts to a comment. Doing it twice is no error.
	ThumbsUp(ctx context.Context, repo Repo, id int64) error
}

// People answers who may do what.
type People interface {
	// Member returns a person's role, and leaves the teams empty. If who has an
	// id, the answer is about that account whatever its login is now, or has
	// RoleNone; without one, the login is looked up and may be ErrNotFound.
	Member(ctx context.Context, repo Repo, who gate.Person) (gate.Member, error)
	// Writers returns everyone with write access or more, with their roles.
	Writers(ctx context.Context, repo Repo) ([]gate.Member, error)
	// InTeam reports whether who is an active member of "org/team". It is
	// ErrForbidden if the bot can't see that team, or there is none.
	InTeam(ctx context.Context, repo Repo, team string, who gate.Person) (bool, error)
	// Team returns the members of "org/team", or ErrForbidden as InTeam does.
	Team(ctx context.Context, repo Repo, team string) ([]gate.Person, error)
}

// Accounts is a forge that finds people outside any repository, as both adapters do.
type Accounts interface {
	// Account returns a person as they are named now: by id, or by login if who has
	// none. It is ErrNotFound for a login that was given up, an organization, and
	// an account that is deleted or hidden from the bot.
	Account(ctx context.Context, who gate.Person) (gate.Person, error)
}

// Merger is a forge on which the bot merges: Gitea.
type Merger interface {
	// Merge merges exactly head, in the repository's default style. If the
	// forge declines, the error wraps ErrRefused and says why.
	Merge(ctx context.Context, repo Repo, number int, head string) error
}

// Queuer is a forge with a merge queue: GitHub.
type Queuer interface {
	// Groups returns the groups that are in the repository's merge queues now.
	Groups(ctx context.Context, repo Repo) ([]Group, error)
}

// Traits is where a forge behaves in a way that its user must allow for. Each
// adapter has a method Traits, so that nobody need go by a forge's name.
type Traits struct {
	// ContextsIgnoreCase says that "HumanGate" and "humangate" are one status.
	ContextsIgnoreCase bool
	// QueueBranches is how the names of a merge queue's branches start, if there are any.
	QueueBranches string
	// RetargetsSilently says that when a pull request's target is deleted, it
	// gets a new one a little after the delivery, with no delivery of its own.
	RetargetsSilently bool
	// NoMaintainRole says that there is no role between write and admin.
	NoMaintainRole bool
}

// Repo is a repository. The id is what it is; the rest can change.
type Repo struct {
	ID            int64  `json:"id"`
	Owner         string `json:"owner"`
	Name          string `json:"name"`
	DefaultBranch string `json:"default_branch"`
	Installation  int64  `json:"installation,omitempty"` // of the GitHub App; looked up if 0 or out of date
	Archived      bool   `json:"archived,omitempty"`
}

// FullName returns owner/name.
func (r Repo) FullName() string { return r.Owner + "/" + r.Name }

// Remote is a repository's address for git, with credentials for HTTP basic
// authentication. The URL holds no secret.
type Remote struct {
	URL      string
	User     string
	Password string
}

// Comment is a comment on a pull request.
type Comment struct {
	ID      int64       `json:"id"`
	Author  gate.Person `json:"author"`
	Body    string      `json:"body"`
	Created time.Time   `json:"created"`
	Updated time.Time   `json:"updated,omitzero"`
	Edited  bool        `json:"edited,omitempty"` // false proves nothing: a quick edit leaves no trace
	Place   Place       `json:"place,omitempty"`
	Unsent  bool        `json:"-"` // the forge sends no delivery with its text
	// RequestsChanges is set on the body of a review with that verdict, until it is dismissed.
	RequestsChanges bool `json:"requests_changes,omitempty"`
}

// Status is a status as it was posted.
type Status struct {
	gate.Status
	By      gate.Person
	Created time.Time // in whole seconds
}

// Group is a commit that a merge queue made to test pull requests together.
type Group struct {
	Head   string `json:"head"`
	Base   string `json:"base"`   // the commit it was built on: the target's, or the group's ahead of it
	Target string `json:"target"` // the bare branch name
	Number int    `json:"number"` // the pull request that it adds to Base; 0 if its ref doesn't say
}

// The failures that callers tell apart.
var (
	ErrNotFound  = rest.ErrNotFound
	ErrForbidden = rest.ErrForbidden
	ErrRefused   = rest.ErrRefused // the request was understood, and trying again won't help
	ErrSignature = errors.New("the signature is missing or wrong")
	ErrMalformed = errors.New("the delivery is malformed")
)

// LimitedError says that the forge's rate limit is reached. Until it ends,
// further calls under that limit fail the same way without being sent.
type LimitedError struct{ Until time.Time }

func (e *LimitedError) Error() string { return (*rest.LimitedError)(e).Error() }
