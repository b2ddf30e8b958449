package pull

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"humangate/forge"
	"humangate/forge/gitea"
	"humangate/forge/github"
	"humangate/gate"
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
}

// client is a forge as the user sees it: an adapter, and the three reads that
// the bot has no need of.
type client struct {
	adapter
	site        site
	token, from string // from names the token's source
}

func connect(ctx context.Context, s site) (c *client, err error) {
	if s.kind == "" {
		if s.kind, err = s.identify(ctx); err != nil {
			return nil, err
		}
	}
	c = &client{site: s}
	if c.token, c.from, err = s.token(ctx, os.Getenv); err != nil {
		return nil, err
	}
	if s.kind == kindGitHub {
		c.adapter, err = github.New(github.Options{URL: s.url(), Token: c.token})
	} else {
		c.adapter, err = gitea.New(gitea.Options{URL: s.url(), Token: c.token})
	}
	return c, err
}

// identify asks, with no token, for a route that GitHub Enterprise has and Gitea lacks.
func (s site) identify(ctx context.Context) (kind string, err error) {
	resp, err := send(ctx, s.url()+"/api/v3/user", "")
	if err != nil {
		return "", fmt.Errorf("%s, which this checkout's remote names, can't be reached (%w); if the forge has another address, set HUMANGATE_GITEA_URL or HUMANGATE_GITHUB_URL and give the pull request's URL", s.url(), err)
	}
	defer resp.Body.Close()
	var refusal struct {
		Manual string `json:"documentation_url"`
	}
	if resp.StatusCode == http.StatusUnauthorized && json.NewDecoder(io.LimitReader(resp.Body, 1<<16)).Decode(&refusal) == nil && refusal.Manual != "" {
		return kindGitHub, nil
	}
	return kindGitea, nil
}

// web follows no redirect, which could take the token elsewhere.
var web = &retryablehttp.Client{
	HTTPClient: &http.Client{Timeout: 20 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	RetryMax:   3, RetryWaitMin: 100 * time.Millisecond, RetryWaitMax: 200 * time.Millisecond,
	CheckRetry: retryablehttp.DefaultRetryPolicy, Backoff: retryablehttp.LinearJitterBackoff, ErrorHandler: retryablehttp.PassthroughErrorHandler,
}

func send(ctx context.Context, address, token string) (*http.Response, error) {
	req, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "humangate")
	if token != "" {
		req.Header.Set("Authorization", "token "+token)
	}
	resp, err := web.Do(req)
	return resp, cmp.Or(errors.Unwrap(err), err) // without the URL
}

// list reads a list below a repository, given by its present name.
func list[T any](ctx context.Context, c *client, repo, path string) (items []T, more bool, err error) {
	resp, err := send(ctx, c.site.api()+"/repos/"+repo+"/"+path, c.token)
	if err != nil {
		return nil, false, err
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusOK:
		err = json.NewDecoder(io.LimitReader(resp.Body, 32<<20)).Decode(&items)
		return items, strings.Contains(resp.Header.Get("Link"), `rel="next"`), err
	case http.StatusNotFound:
		return nil, false, forge.ErrNotFound
	case http.StatusUnauthorized, http.StatusForbidden:
		if resp.Header.Get("Retry-After") == "" && resp.Header.Get("X-Ratelimit-Remaining") != "0" { // a limit passes
			return nil, false, forge.ErrForbidden
		}
	}
	return nil, false, fmt.Errorf("the forge answered %s", resp.Status)
}

// opened is an open pull request, in the JSON that both forges use.
type opened struct {
	Number int `json:"number"`
	Head   struct {
		Ref  string `json:"ref"`
		SHA  string `json:"sha"`
		Repo struct {
			FullName string `json:"full_name"`
		} `json:"repo"`
	} `json:"head"`
}

// pullsFrom returns the open pull requests from a branch of source. One opened
// by AGit has no branch, and is known by its head commit.
func (c *client) pullsFrom(ctx context.Context, repo, source forge.Repo, branch, head string) (numbers []int, err error) {
	query := "limit=50"
	if c.site.kind == kindGitHub {
		query = "per_page=100&head=" + url.QueryEscape(source.Owner+":"+branch)
	}
	for page, more := 1, true; more && page <= 1000; page++ {
		var pulls []opened
		if pulls, more, err = list[opened](ctx, c, repo.FullName(), fmt.Sprintf("pulls?state=open&%s&page=%d", query, page)); err != nil {
			return nil, fmt.Errorf("listing the pull requests: %w", err)
		}
		for _, p := range pulls {
			agit := p.Head.Ref == fmt.Sprintf("refs/pull/%d/head", p.Number)
			if agit && p.Head.SHA == head || p.Head.Ref == branch && strings.EqualFold(p.Head.Repo.FullName, source.FullName()) {
				numbers = append(numbers, p.Number)
			}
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

// lags reports whether the pull request's branch has moved past its head, as it
// has on GitHub for a moment after a push. Gitea's head is always right.
func (c *client) lags(ctx context.Context, repo forge.Repo, p gate.Pull) (bool, error) {
	source := cmp.Or(p.Fork, repo.FullName())
	if c.site.kind != kindGitHub || p.Closed || !strings.Contains(source, "/") { // a deleted fork has no name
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
		return fmt.Errorf("%w; check that the token from %s is for %s, and its scopes", err, c.from, c.site.url())
	}
	return err
}
