package pull

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"humangate/cmd/humangate/internal/interrupt"
	"humangate/forge/git"
)

// stores is where one command keeps git's objects. A repository is fetched
// once, however many of its pull requests are read. It is safe for concurrent use.
type stores struct {
	checkout sync.Mutex // held while the checkout is used

	mu      sync.Mutex
	dir     string
	mirrors *git.Mirrors // nil until one is needed
}

func (s *stores) openMirrors() (_ *git.Mirrors, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir == "" {
		s.dir, err = interrupt.TempDir()
	}
	if err == nil && s.mirrors == nil {
		s.mirrors, err = git.OpenMirrors(s.dir)
	}
	return s.mirrors, err
}

func (s *stores) close() (err error) {
	if s.mirrors != nil {
		err = s.mirrors.Close()
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}

// inGit calls use with a repository that has v's commits, and the query for its change.
func (r *Request) inGit(ctx context.Context, v Verdict, use func(*git.Repo, git.Query) error) error {
	if r.remote.Name == "" || r.here.Shallow {
		return r.inMirror(ctx, v, use)
	}
	r.stores.checkout.Lock()
	defer r.stores.checkout.Unlock()
	from := r.remote.Branch(v.Pull.Target)
	live, err := r.here.Branches(ctx, from)
	if err != nil {
		return err
	}
	q := query(v, live.Tips)
	if q.Target == "" || q.Rules == "" {
		return fmt.Errorf("%s lacks the branch %s or its default branch", from.URL, v.Pull.Target)
	}
	if err := r.here.Fetch(ctx, from, q.Head, q.Target, q.Rules); err != nil {
		return err
	}
	if err := r.here.NeedTrees(ctx, q.Head, q.Target, q.Rules); err != nil {
		return err
	}
	return use(r.here.Repo, q)
}

func (r *Request) inMirror(ctx context.Context, v Verdict, use func(*git.Repo, git.Query) error) error {
	remote, err := r.client.Remote(ctx, v.Repo)
	if err != nil {
		return err
	}
	mirrors, err := r.stores.openMirrors()
	if err != nil {
		return err
	}
	mirror, err := mirrors.Fetch(ctx, git.Want{Key: fmt.Sprint(v.Repo.ID), Remote: remote,
		Commits: []string{v.Pull.Head}, Branches: slices.Compact([]string{v.Repo.DefaultBranch, v.Pull.Target})})
	if err != nil {
		return r.client.advise(fmt.Errorf("fetching the change: %w", err))
	}
	defer mirror.Release()
	return use(mirror.Repo, query(v, mirror.Tips))
}

func query(v Verdict, tips map[string]string) git.Query {
	return git.Query{Head: v.Pull.Head, Target: tips[v.Pull.Target], Rules: tips[v.Repo.DefaultBranch]}
}
