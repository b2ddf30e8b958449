package bot

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"humangate/bot/internal/live"
	"humangate/bot/internal/metrics"
	"humangate/bot/internal/records"
	"humangate/config"
	"humangate/forge"
	"humangate/forge/git"
	"humangate/forge/gitea"
	"humangate/forge/github"
	"humangate/gate"
)

// site is the bot on one forge.
type site struct {
	*bot
	connection
	pages string // the address of a gate's page, less its id; empty if people can't sign in

	selfID   atomic.Int64  // 0 until the forge has said who the bot is
	known    sync.Map      // forge.Repo by id: what to sweep again if the store is emptied
	installs chan struct{} // signalled when the App's repositories change
	rosters  *rosters
}

// connection is one forge that the bot serves.
type connection struct {
	forge  forge.Forge
	traits forge.Traits
	secret config.Secret // of its webhook, which signs the operator's requests too
	signIn bool          // people can sign in with it, and so have pages
}

// connect returns the forges that the settings name.
func connect(settings *config.Server, m *metrics.Metrics) (all []connection, _ error) {
	if c := settings.Gitea; c.Enabled() {
		f, err := gitea.New(gitea.Options{URL: c.URL, Token: c.Token.Reveal(), WebhookSecret: c.WebhookSecret.Reveal(), Observe: m.Calls("gitea")})
		if err != nil {
			return nil, fmt.Errorf("the Gitea settings: %w", err)
		}
		all = append(all, connection{f, f.Traits(), c.WebhookSecret, c.ClientID != ""})
	}
	if c := settings.GitHub; c.Enabled() {
		f, err := github.New(github.Options{URL: c.URL, AppID: c.AppID, PrivateKey: []byte(c.PrivateKey.Reveal()),
			Token: c.Token.Reveal(), WebhookSecret: c.WebhookSecret.Reveal(), Observe: m.Calls("github")})
		if err != nil {
			return nil, fmt.Errorf("the GitHub settings: %w", err)
		}
		all = append(all, connection{f, f.Traits(), c.WebhookSecret, c.ClientID != ""})
	}
	return all, nil
}

func (s *site) repoID(repo forge.Repo) records.RepoID {
	return records.RepoID{Forge: s.forge.Name(), ID: repo.ID}
}

// self returns the id of the bot's own account.
func (s *site) self(ctx context.Context) (int64, error) {
	if id := s.selfID.Load(); id != 0 {
		return id, nil
	}
	self, err := s.forge.Self(ctx)
	if err != nil {
		return 0, fmt.Errorf("asking who the bot is: %w", err)
	}
	s.selfID.Store(self.ID)
	return self.ID, nil
}

// quota returns the calls that are left and allowed for a repository, and tells the metrics.
func (s *site) quota(repo forge.Repo) (remaining, limit int) {
	if remaining, limit = s.forge.Quota(repo); limit > 0 {
		s.metrics.Quota.WithLabelValues(s.forge.Name()).Set(float64(remaining))
	}
	return remaining, limit
}

// pull asks the forge for a pull request, under whatever name its repository has now.
func (s *site) pull(ctx context.Context, repo forge.Repo, number int) (forge.Repo, gate.Pull, error) {
	live, pull, err := s.forge.Pull(ctx, repo, number)
	if errors.Is(err, forge.ErrNotFound) {
		if moved, lookup := s.forge.Repo(ctx, repo); lookup == nil && moved != repo {
			live, pull, err = s.forge.Pull(ctx, moved, number)
		}
	}
	if err != nil {
		return repo, pull, fmt.Errorf("reading the pull request: %w", err)
	}
	return live, pull, nil
}

// fetch brings commits, and the live tips of branches, into the repository's mirror.
func (s *site) fetch(ctx context.Context, repo forge.Repo, commits, branches []string) (*live.Mirror, error) {
	since := time.Now()
	remote, err := s.forge.Remote(ctx, repo)
	if err != nil {
		return nil, fmt.Errorf("getting access for git: %w", err)
	}
	return s.git(ctx, git.Want{Key: s.repoID(repo).String(), Remote: remote, Commits: commits, Branches: branches, Since: since})
}

// lastPolicy returns the repository's last valid policy, as it is stored and
// as rules. If none is known, the rules are the server's.
func (s *site) lastPolicy(ctx context.Context, id records.RepoID) (records.Loaded[records.Policy], gate.Policy, error) {
	stored, err := id.Policy().Load(ctx, s.store)
	if err != nil || !stored.Value.Found {
		return stored, s.settings.Policy(), err
	}
	if policy, err := config.ParsePolicy(stored.Value.Text); err == nil {
		return stored, policy, nil
	}
	return stored, gate.DefaultPolicy(), nil // it was valid only to another release
}
