package pins

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
)

// Round is the lookups of one look at a pull request. It costs nothing until a pin needs one.
type Round struct {
	checker  *Checker
	repo     forge.Repo
	deadline func() time.Time

	mu      sync.Mutex
	retryAt time.Time
	err     error
}

// Begin starts a round for a pull request of repo.
func (c *Checker) Begin(repo forge.Repo) *Round {
	return &Round{checker: c, repo: repo, deadline: sync.OnceValue(func() time.Time { return time.Now().Add(timeout) })}
}

// End returns when to look again because a lookup has failed, or zero. After an
// error, which is the store's, nothing that was judged in the round may be used.
func (r *Round) End() (retryAt time.Time, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.retryAt, r.err
}

// Confirm is the Tag of a git.Query: it returns nil if the tag points to commit, and
// else why not, in words that anyone may read. It is safe for concurrent use.
func (r *Round) Confirm(ctx context.Context, name, tag, commit string) error {
	p, err := r.checker.sites.pinOf(name, tag, commit)
	if err != nil {
		return err
	}
	d, err := r.doubtOf(ctx, p)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case err != nil:
		r.err = cmp.Or(r.err, fmt.Errorf("confirming a pinned action: %w", err))
		return errNoAnswer
	case d.why == "":
		return nil
	case d.mayPass() && (r.retryAt.IsZero() || d.until.Before(r.retryAt)):
		r.retryAt = d.until
	}
	return d.why
}

// doubtOf returns the zero value for a confirmed pin. It asks the site only if memory won't do.
func (r *Round) doubtOf(ctx context.Context, p pin) (doubt, error) {
	c := r.checker
	key := records.Confirmed(records.RepoID{Forge: c.forge.Name(), ID: r.repo.ID}, p.String())
	confirmed, err := key.Load(ctx, c.store)
	if err != nil || confirmed.Found() && time.Since(confirmed.Value) < trustFor {
		return doubt{}, err
	}
	var tx store.Tx
	d, _ := c.doubts.Get(string(key))
	if !time.Now().Before(d.until) {
		if d = r.ask(ctx, p, d); ctx.Err() != nil {
			return d, ctx.Err()
		} else if d.why == "" {
			c.doubts.Remove(string(key))
			key.PutFor(&tx, time.Now(), keepFor)
			return d, c.store.Commit(ctx, &tx)
		}
		c.doubts.Add(string(key), d)
	}
	switch {
	case !confirmed.Found():
		return d, nil
	case d.mayPass():
		return doubt{}, nil
	}
	key.Delete(&tx) // or the next outage would bring it back
	return d, c.store.Commit(ctx, &tx)
}

// ask looks a pin up. last is the doubt that the lookup before it left, if any.
func (r *Round) ask(ctx context.Context, p pin, last doubt) doubt {
	c := r.checker
	ctx, cancel := context.WithDeadline(ctx, r.deadline())
	defer cancel()
	var commit string
	at, err := r.remote(ctx, p)
	if err == nil {
		commit, err = c.lookUp(ctx, at, p.tag)
	}
	if err == nil && strings.EqualFold(commit, p.commit) {
		return doubt{}
	}
	d := last.next(err, p.atForge, time.Now())
	if d.mayPass() {
		c.log.Warn("a tag could not be looked up; trying again", "repository", r.repo.FullName(), "action", p.url, "tag", p.tag, "error", err)
	}
	return d
}

// remote returns the action's address, with the credentials that its site may see.
func (r *Round) remote(ctx context.Context, p pin) (at forge.Remote, err error) {
	if p.atForge {
		if at, err = r.checker.forge.Remote(ctx, r.repo); err != nil {
			return at, fmt.Errorf("getting access for git: %v", err) //nolint:errorlint // its "not found" says nothing of the tag
		}
	}
	at.URL = p.url
	return at, nil
}
