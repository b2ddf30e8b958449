// Package git computes changes, on a mirror or on a local checkout.
// docs/change.md describes the results and the limits.
//
// A mirror's objects are read in process. git runs for whatever package objects
// declines, and for all of a checkout.
//
// Commits are always given as full ids. A failure is always an error, never an
// empty answer.
package git

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"humangate/forge/git/internal/objects"
	"humangate/gate"
)

// Conditions that last: trying again with the same commits won't help.
var (
	ErrNoMergeBase = errors.New("the branch shares no history with its target; start it again from the target")
	ErrTooLarge    = errors.New("too large")
)

// Repo is a git object store: a mirror or a local checkout. It is safe for
// concurrent use.
type Repo struct {
	*store

	// getBlobs brings blobs that the store lacks, or fails with ErrTooLarge. It
	// is nil for a checkout that is no partial clone.
	getBlobs func(ctx context.Context, ids []string) error
}

// store is one bare repository, with the limits and caches that all of its users share.
type store struct {
	dir     string // the bare repository
	scratch string // where sandboxes are made

	objects *objects.Store // nil for a checkout
	known   *memory

	slots  *semaphore.Weighted
	failed atomic.Bool // git has failed to read it

	stats batcher[map[string]object]
}

// maxProcesses is how many git processes run on one store at a time. It bounds
// their memory, and keeps a busy repository from starving the others.
const maxProcesses = 4

func newStore(dir, scratch string) *store {
	return &store{
		dir: dir, scratch: scratch,
		known: newMemory(),
		slots: semaphore.NewWeighted(maxProcesses),
	}
}

// declined reports whether what was tried in process is left to git.
func declined(err error) bool { return errors.Is(err, objects.ErrDeclined) }

func isFullID(id string) bool {
	for _, c := range []byte(id) {
		if (c < '0' || c > '9') && (c < 'a' || c > 'f') {
			return false
		}
	}
	return len(id) == 40 || len(id) == 64
}

// checkIDs keeps anything but an object id from reaching git, where it could be
// an option or a name.
func checkIDs(ids ...string) error {
	for _, id := range ids {
		if !isFullID(id) {
			return fmt.Errorf(`"%.80s" is not a full object id`, gate.Visible(id))
		}
	}
	return nil
}

// Contains reports whether commit is tip or one of its ancestors. Only tip
// needs to have been fetched.
func (r *Repo) Contains(ctx context.Context, tip, commit string) (bool, error) {
	found, err := r.stat(ctx, []string{tip, commit})
	switch {
	case err != nil:
		return false, err
	case found[tip].kind != kindCommit:
		return false, fmt.Errorf("commit %s has not been fetched", tip)
	case found[commit].kind != kindCommit:
		return false, nil // a commit comes with all of its ancestors
	}
	if contains, err := r.objects.Contains(ctx, tip, commit); !declined(err) {
		return contains, err
	}
	_, err = r.output(ctx, command{args: []string{"merge-base", "--is-ancestor", commit, tip}})
	if errors.Is(err, errNo) {
		return false, nil
	}
	return err == nil, err
}
