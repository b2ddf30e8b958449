// Package live reads what one forge's API and git say now. It writes nothing,
// believes no delivery, and remembers only who the bot is.
package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"humangate/bot/internal/metrics"
	"humangate/bot/internal/records"
	"humangate/bot/internal/retry"
	"humangate/forge"
	"humangate/forge/git"
	"humangate/gate"
)

// Forge is what a Source asks of a forge.
type Forge interface {
	forge.Repos
	Name() string
	Self(ctx context.Context) (gate.Person, error)
	Quota(repo forge.Repo) (remaining, limit int)
}

// Source is one forge and its git. It is safe for concurrent use.
type Source struct {
	Forge   Forge
	Git     Git
	Metrics *metrics.Metrics

	botID atomic.Int64 // 0 until the forge has said
}

// RepoID returns the id under which a repository of this forge is stored.
func (s *Source) RepoID(repo forge.Repo) records.RepoID {
	return records.RepoID{Forge: s.Forge.Name(), ID: repo.ID}
}

// BotID returns the id of the bot's own account.
func (s *Source) BotID(ctx context.Context) (int64, error) {
	self, err := s.Forge.Self(ctx)
	if err != nil {
		return 0, fmt.Errorf("asking who the bot is: %w", err)
	}
	s.botID.Store(self.ID)
	return self.ID, nil
}

// IsBot reports whether an account is the bot's. It calls nobody, and so is
// false until BotID has succeeded once.
func (s *Source) IsBot(id int64) bool { return id != 0 && id == s.botID.Load() }

// Quota returns the calls that are left and allowed for a repository, and tells the metrics.
func (s *Source) Quota(repo forge.Repo) (remaining, limit int) {
	if remaining, limit = s.Forge.Quota(repo); limit > 0 {
		s.Metrics.Quota.WithLabelValues(s.Forge.Name()).Set(float64(remaining))
	}
	return remaining, limit
}

// Pull returns a pull request, under whatever name its repository has now. After
// an error the repository is the one that was given.
func (s *Source) Pull(ctx context.Context, repo forge.Repo, number int) (forge.Repo, gate.Pull, error) {
	repo, found, err := s.TitledPull(ctx, repo, number)
	return repo, found.Pull, err
}

// Missing reports whether the forge says that there is no such pull request. It
// asks three times, since GitHub may not know one for a moment after it is opened.
func (s *Source) Missing(ctx context.Context, repo forge.Repo, number int) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	for range 3 {
		if _, _, err := s.Pull(ctx, repo, number); !errors.Is(err, forge.ErrNotFound) || !retry.Sleep(ctx, 300*time.Millisecond) {
			return false
		}
	}
	return true
}

// Unlisted reports whether the repository is there and in use, and has no such open pull request.
func (s *Source) Unlisted(ctx context.Context, repo forge.Repo, number int) bool {
	repo, err := s.Forge.Repo(ctx, repo)
	if err != nil || repo.Archived {
		return false
	}
	open, err := s.Forge.OpenPulls(ctx, repo)
	return err == nil && !slices.Contains(open, number)
}

// Fetch brings commits, and the live tips of branches, into the repository's mirror.
func (s *Source) Fetch(ctx context.Context, repo forge.Repo, commits, branches []string) (*Mirror, error) {
	since := time.Now()
	remote, err := s.Forge.Remote(ctx, repo)
	if err != nil {
		return nil, fmt.Errorf("getting access for git: %w", err)
	}
	return s.Git(ctx, git.Want{Key: s.RepoID(repo).String(), Remote: remote, Commits: commits, Branches: branches, Since: since})
}
