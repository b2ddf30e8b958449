package checkout

import (
	"context"
	"io/fs"
	"os"
	"strings"
	"time"
)

// How long a command that can do without the remote waits for it.
const (
	askPatience   = 5 * time.Second
	fetchPatience = time.Minute
)

// lastFetchMissed reports whether the latest fetch, in any working tree, did
// not see a remote's branch. It was then deleted or renamed, or not asked for.
func (c *Checkout) lastFetchMissed(ctx context.Context, remote, branch string) (bool, error) {
	seen, fetched, err := lastFetch(os.DirFS(c.commonDir))
	if err != nil || !fetched {
		return false, err
	}
	url, err := c.user.output(ctx, "remote", "get-url", "--", remote)
	// FETCH_HEAD has the URL without these endings, and without its user.
	url = strings.TrimSuffix(strings.TrimRight(withoutCredentials(url), "/"), ".git")
	for line := range strings.Lines(seen) {
		if _, from, ok := strings.Cut(strings.TrimSuffix(line, "\n"), "\tbranch '"+branch+"' of "); ok && (from == url || strings.HasSuffix(url, "@"+from)) {
			return false, err
		}
	}
	return true, err
}

// lastFetch returns the newest FETCH_HEAD. A clone has none until its first fetch.
func lastFetch(gitDir fs.FS) (text string, found bool, err error) {
	names, err := fs.Glob(gitDir, "worktrees/*/FETCH_HEAD")
	var newest string
	var at time.Time
	for _, name := range append(names, "FETCH_HEAD") {
		if info, err := fs.Stat(gitDir, name); err == nil && (newest == "" || info.ModTime().After(at)) {
			newest, at = name, info.ModTime()
		}
	}
	if err != nil || newest == "" {
		return "", false, err
	}
	content, err := fs.ReadFile(gitDir, newest)
	return string(content), true, err
}

// answer is what a remote said of its branches, or why it said nothing.
type answer struct {
	live Branches
	err  error
}

// ask returns all of a remote's branches. It asks each remote once, briefly,
// and never asks the user for a password.
func (c *Checkout) ask(ctx context.Context, remote string) (Branches, error) {
	a, asked := c.answers[remote]
	if !asked {
		a.live, a.err = listBranches(ctx, c.quiet.unattended(askPatience), remote, "*")
		c.answers[remote] = a
	}
	return a.live, a.err
}
