package pull

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"humangate/forge"
	"humangate/gate"
	"humangate/internal/rest"
)

// adapter is what a person's commands use of the bot's adapters.
type adapter interface {
	PullURL(repo forge.Repo, number int) string
	Repo(ctx context.Context, repo forge.Repo) (forge.Repo, error)
	Remote(ctx context.Context, repo forge.Repo) (forge.Remote, error)
	Pull(ctx context.Context, repo forge.Repo, number int) (forge.Repo, gate.Pull, error)
	Status(ctx context.Context, repo forge.Repo, commit, name string) (forge.Status, error)
	Comments(ctx context.Context, repo forge.Repo, number int) ([]forge.Comment, error)
	CreateComment(ctx context.Context, repo forge.Repo, number int, body string) (int64, error)
	Member(ctx context.Context, repo forge.Repo, who gate.Person) (gate.Member, error)
	Team(ctx context.Context, repo forge.Repo, team string) ([]gate.Person, error)
}

// client is a forge as the user sees it: an adapter, and the reads that
// the bot has no need of.
type client struct {
	adapter
	server server
	api    rest.Client
	from   string // where the token came from, such as GH_TOKEN
}

var wire = rest.NewWire(nil)

func connect(ctx context.Context, s server) (c *client, err error) {
	if !s.kind.known() {
		if s.kind, err = identify(ctx, s.url()); err != nil {
			return nil, err
		}
	}
	token, from, err := s.token(ctx, os.Getenv)
	if err != nil {
		return nil, err
	}
	c = &client{server: s, api: wire.Client(s.api(), token), from: from}
	c.adapter, err = s.kind.adapter(s.url(), token)
	return c, err
}

// list reads one page of a list below a repository, given by its present name.
func list[T any](ctx context.Context, c *client, repo, path string) (items []T, more bool, err error) {
	return page[[]T](ctx, c, "/repos/"+repo+"/"+path)
}

// page reads one reply, and reports whether another follows it.
func page[T any](ctx context.Context, c *client, path string) (reply T, more bool, err error) {
	reply, header, err := rest.Get[T](ctx, c.api, path)
	if refusal, ok := errors.AsType[*rest.Error](err); ok && lasting(err) {
		err = refusal.Unwrap() // advise says the rest
	}
	return reply, strings.Contains(header.Get("Link"), `rel="next"`), err
}

// opened is an open pull request, in the JSON that both forges use.
type opened struct {
	Number int         `json:"number"`
	Title  string      `json:"title"`
	Draft  bool        `json:"draft"`
	User   gate.Person `json:"user"`
	Head   side        `json:"head"`
	Base   side        `json:"base"`
	Stack  struct {
		Base side `json:"base"`
	} `json:"stack"` // GitHub only
}

// side is one end of a pull request.
type side struct {
	Ref  string `json:"ref"`
	SHA  string `json:"sha"`
	Repo struct {
		FullName string `json:"full_name"`
	} `json:"repo"`
}

// openPulls reads all pages of a repository's open pull requests.
func (c *client) openPulls(ctx context.Context, repo forge.Repo, filter string) ([]opened, error) {
	pulls, err := rest.Pages(func(n int) ([]opened, bool, error) {
		return list[opened](ctx, c, repo.FullName(), fmt.Sprintf("pulls?state=open&%s%s&page=%d", c.server.kind.largestPage, filter, n))
	})
	if err != nil {
		return nil, fmt.Errorf("listing the pull requests: %w", err)
	}
	return pulls, nil
}

// pullsFrom returns the open pull requests from a branch of source. One opened
// by AGit has no branch, and is known by its head commit.
func (c *client) pullsFrom(ctx context.Context, repo, source forge.Repo, branch, head string) (numbers []int, err error) {
	pulls, err := c.openPulls(ctx, repo, c.server.kind.fromBranch(source.Owner, branch))
	if err != nil {
		return nil, err
	}
	for _, p := range pulls {
		agit := p.Head.Ref == fmt.Sprintf("refs/pull/%d/head", p.Number)
		if agit && p.Head.SHA == head || p.Head.Ref == branch && strings.EqualFold(p.Head.Repo.FullName, source.FullName()) {
			numbers = append(numbers, p.Number)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers), nil
}

// thumbsUp reports whether an account has given a comment a 👍.
func (c *client) thumbsUp(ctx context.Context, repo forge.Repo, comment int64, by gate.Person) (bool, error) {
	type reaction struct {
		Content string      `json:"content"`
		User    gate.Person `json:"user"`
	}
	given, _, err := list[reaction](ctx, c, repo.FullName(), fmt.Sprintf("issues/comments/%d/reactions?content=%%2B1&per_page=100", comment))
	if err != nil {
		return false, fmt.Errorf("reading the reactions: %w", err)
	}
	return slices.ContainsFunc(given, func(r reaction) bool { return r.Content == "+1" && r.User.ID == by.ID }), nil
}

// lags reports whether the pull request's branch has moved past the head that it shows.
func (c *client) lags(ctx context.Context, repo forge.Repo, p gate.Pull) (bool, error) {
	source := cmp.Or(p.Fork, repo.FullName())
	if !c.server.kind.headLags || p.Closed || !strings.Contains(source, "/") { // a deleted fork has no name
		return false, nil
	}
	type ref struct {
		Ref    string `json:"ref"`
		Object struct {
			SHA string `json:"sha"`
		} `json:"object"`
	}
	refs, _, err := list[ref](ctx, c, source, "git/matching-refs/heads/"+(&url.URL{Path: p.From}).EscapedPath())
	if lasting(err) && p.Fork != "" { // a fork that the user can't see
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("reading the branch: %w", err)
	}
	return slices.ContainsFunc(refs, func(r ref) bool { return r.Ref == "refs/heads/"+p.From && r.Object.SHA != p.Head }), nil
}

// lasting reports whether err would come again, however often the forge is asked.
func lasting(err error) bool {
	return errors.Is(err, forge.ErrNotFound) || errors.Is(err, forge.ErrForbidden)
}

// advise adds what to do about a refusal of the forge's.
func (c *client) advise(err error) error {
	switch {
	case errors.Is(err, forge.ErrNotFound):
		return fmt.Errorf("%w; check the name and number, and that the token from %s can read the repository", err, c.from)
	case errors.Is(err, forge.ErrForbidden):
		return fmt.Errorf("%w; check that the token from %s is for %s, and its scopes", err, c.from, c.server.url())
	}
	return err
}
