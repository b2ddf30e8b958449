package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"humangate/bot/internal/records"
	"humangate/forge"
	"humangate/forge/git"
	"humangate/gate"
)

// gather finds the facts: the pull request and people's rights from the forge,
// and the policy and the change from git.
//
// The three run side by side. git starts on a guess at the head and the target,
// and fetches again if the forge then names others.
func (r *run) gather(ctx context.Context) error {
	self, err := r.self(ctx)
	if err != nil {
		return err
	}
	r.inputs = slices.DeleteFunc(r.inputs, func(in gate.Input) bool { return in.By.ID == self && !in.Closed })
	_, merges := r.forge.(forge.Merger)
	r.facts = gate.Facts{Forge: r.id.Forge, RepoID: r.id.ID, CanMerge: merges, Pages: r.pages, Policy: r.lastValid}

	var side sync.WaitGroup
	var fetchErr, rolesErr error
	stale, guess := r.repo, r.needs(r.repo, r.guess(), r.lastValid)
	early, giveUp := context.WithCancel(ctx)
	defer giveUp()
	if guess != (need{}) {
		side.Go(func() { fetchErr = r.fetchNeed(early, stale, guess) })
	}
	var members []gate.Member
	side.Go(func() { members, rolesErr = r.roles(ctx, stale, r.inputs) })

	repo, pull, err := r.pull(ctx, stale, r.id.Number)
	live := r.needs(repo, pull, r.lastValid)
	if err != nil || live != guess {
		giveUp()
	}
	side.Wait()
	if err != nil {
		return err
	}
	r.repo, r.facts.DefaultBranch, r.facts.Pull = repo, repo.DefaultBranch, pull
	if repo != stale {
		records.Repo{Forge: r.id.Forge, Repo: repo}.Save(&r.tx)
	}
	if repo.FullName() != stale.FullName() {
		members, rolesErr = r.roles(ctx, repo, r.inputs) // the old name may be another repository's by now
	}
	if r.facts.Members = members; rolesErr != nil || pull.Closed {
		return rolesErr
	}
	if live != guess {
		fetchErr = r.fetchNeed(ctx, repo, live)
	}
	if fetchErr != nil {
		return r.unlessUngated(ctx, live, fetchErr)
	}
	return r.readChange(ctx, live)
}

// need is what must be in the mirror to judge a pull request.
type need struct {
	repo, rules  string // the repository's name, and its default branch
	head, target string // empty where the target isn't gated
}

func (r *run) needs(repo forge.Repo, pull gate.Pull, policy gate.Policy) need {
	switch {
	case pull.Closed || pull.Head == "":
		return need{}
	case !policy.Gates(pull.Target, repo.DefaultBranch):
		return need{repo: repo.FullName(), rules: repo.DefaultBranch}
	}
	return need{repo.FullName(), repo.DefaultBranch, pull.Head, pull.Target}
}

func (r *run) fetchNeed(ctx context.Context, repo forge.Repo, n need) (err error) {
	r.release()
	var commits []string
	branches := []string{n.rules}
	if n.head != "" {
		commits, branches = []string{n.head}, slices.Compact(append(branches, n.target))
	}
	r.mirror, err = r.fetch(ctx, repo, commits, branches)
	return err
}

// unlessUngated returns the failure to fetch a pull request, unless today's
// policy no longer gates its target, and so needs neither head nor target.
func (r *run) unlessUngated(ctx context.Context, failed need, failure error) error {
	if failed.head == "" || failed.target == failed.rules {
		return failure
	}
	if r.fetchNeed(ctx, r.repo, need{rules: failed.rules}) != nil || r.readPolicy(ctx) != nil || r.facts.Judged() {
		return failure
	}
	return nil
}

// readChange reads the policy and, if it gates the target, the change.
func (r *run) readChange(ctx context.Context, have need) (err error) {
	if err := r.readPolicy(ctx); err != nil || !r.facts.Judged() {
		return err
	}
	if all := r.needs(r.repo, r.facts.Pull, r.facts.Policy); all != have {
		if err := r.fetchNeed(ctx, r.repo, all); err != nil {
			return err
		}
		return r.readChange(ctx, all)
	}
	r.facts.Change, err = r.mirror.Change(ctx, git.Query{
		Head: have.head, Target: r.mirror.Tips[have.target], Rules: r.mirror.Tips[have.rules], Policy: r.facts.Policy})
	return err
}

func (r *run) readPolicy(ctx context.Context) error {
	tip := r.mirror.Tips[r.repo.DefaultBranch]
	if tip == "" {
		return errors.New("the default branch has no commit")
	}
	file, err := r.mirror.Policy(ctx, tip)
	if err != nil {
		return fmt.Errorf("reading the policy: %w", err)
	}
	switch r.facts.PolicyProblem = file.Problem; {
	case file.Problem != "" && !r.policy.Found():
		r.facts.Policy = gate.DefaultPolicy()
		return nil
	case file.Problem != "":
		r.facts.Policy = r.lastValid
		return nil
	case file.Found:
		r.facts.Policy = file.Policy
	default:
		r.facts.Policy = r.settings.Policy()
	}
	r.policy.Update(&r.tx, records.Policy{Found: file.Found, Text: file.Text})
	return nil
}
