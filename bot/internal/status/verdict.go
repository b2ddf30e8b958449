package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/records"
	"humangate/bot/internal/retry"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

// Verdict is what one pull request has to say, on its head and on the merge
// queue's groups that it is in. With only Repo and Number it withdraws from all.
type Verdict struct {
	Repo   records.Repo
	Number int
	Pull   gate.Pull
	State  gate.State
	Status gate.Status // zero if the pull request is not judged
	Link   string      // where its statuses lead

	Groups []records.Group // the repository's
	Unfit  []string        // the heads of those in which it needs a person, though it is green by itself
	Policy gate.Policy     // says which of their targets are gated
	Shown  *gate.Status    // what an inspection has just seen on the head, if there was one
	Noted  *Noted          // its claim on the head, if that is stored already
}

func (v *Verdict) head() records.StatusID { return ID(v.Repo.Repo, v.Pull.Head, v.Pull.Target) }

// group returns the group of the pull request's that has a status, if there is one.
func (v *Verdict) group(id records.StatusID) (records.Group, bool) {
	for _, g := range v.Groups {
		if ID(v.Repo.Repo, g.Head, g.Target) == id {
			return g, slices.Contains(g.Members, v.Number) && v.Policy.Gates(g.Target, v.Repo.Repo.DefaultBranch)
		}
	}
	return records.Group{}, false
}

// claims reports whether the verdict has a say in a status.
func (v *Verdict) claims(id records.StatusID) bool {
	_, queued := v.group(id)
	return queued || v.Status.Signal != "" && id == v.head()
}

// AddStatuses returns have with the statuses added that the verdict claims. The
// result must be stored before [Publisher.Publish], so that no claim is ever forgotten.
func (v *Verdict) AddStatuses(have []records.ClaimedStatus) []records.ClaimedStatus {
	ids := []records.StatusID{v.head()}
	for _, g := range v.Groups {
		ids = append(ids, ID(v.Repo.Repo, g.Head, g.Target))
	}
	have = slices.Clone(have)
	for _, id := range ids {
		if v.claims(id) && !slices.ContainsFunc(have, func(c records.ClaimedStatus) bool { return c.StatusID == id }) {
			have = append(have, records.ClaimedStatus{StatusID: id, Head: v.Pull.Head})
		}
	}
	return have
}

// claim returns the verdict as a claim on one of its statuses. A group is never
// judged as a batch: each member puts its own verdict on it, so a later /deny reaches it too.
func (v *Verdict) claim(on records.ClaimedStatus) records.Claim {
	claim := gate.Claim{Number: v.Number, State: v.State, Status: v.Status}
	if on.StatusID == v.head() {
		return records.Claim{Claim: claim}
	}
	group, _ := v.group(on.StatusID)
	switch queued := cmp.Or(group.Heads[v.Number], on.Head); {
	case v.Pull.Merged:
		claim.State, claim.Status = gate.Approved, gate.NewStatus(gate.Success, fmt.Sprintf("#%d is merged", v.Number), v.Link)
	case v.Status.Signal == "" || v.Pull.Head != queued || v.Pull.Target != group.Target:
		claim.State, claim.Status = gate.Denied, gate.NewStatus(gate.Failure, fmt.Sprintf("#%d is not what it was when it was queued", v.Number), v.Link)
	case slices.Contains(v.Unfit, group.Head):
		claim.State, claim.Status = gate.Denied, gate.NewStatus(gate.Failure,
			fmt.Sprintf("#%d needs a person on top of those ahead of it. Queue it again once they have merged", v.Number), v.Link)
	}
	return records.Claim{Claim: claim, Group: group.Members}
}

// Result is how far a Publish has got that did put the verdict out.
type Result struct {
	// Unfinished calls for another try, but need keep neither the card nor the
	// answers back: an earlier head may still be green, or a twin's rights are unread.
	Unfinished error
	// RedTwin is the number of a twin that keeps the status of the head red, or 0.
	RedTwin int
}

// notePatience is how long a decision waits for the lock of its status.
const notePatience = 50 * time.Millisecond

// Noted is a claim that is in a transaction of the caller's. It keeps the status locked until
// the verdict is published, or until Release.
type Noted struct{ held *heldStatus }

// Note adds the verdict's claim on its head to tx, which saves [Publisher.Publish] a transaction of its
// own. It asks the forge nothing and hardly waits. So with a twin, or in any trouble, it returns
// nil and leaves it all to Publish.
func (p Publisher) Note(ctx context.Context, job *store.Job, v *Verdict, tx *store.Tx) *Noted {
	if !v.claims(v.head()) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, notePatience)
	defer cancel()
	held, err := p.hold(ctx, job, v.Repo, v.head())
	if err != nil {
		return nil
	}
	alone := lo.EveryBy(held.shared.Claims, by(v.Number))
	if !alone || held.note(tx, p.claiming(ctx, v, records.ClaimedStatus{StatusID: v.head()}, new(Result))) != nil {
		held.lock.Unlock()
		return nil
	}
	return &Noted{held}
}

// Release frees the status's lock, if it is still held. n may be nil.
func (n *Noted) Release() {
	if n != nil {
		n.held.lock.Unlock()
	}
}

// Publish puts the verdict on those of the journal's statuses that it claims,
// and withdraws from the rest. It drops the withdrawn ones from the journal.
func (p Publisher) Publish(ctx context.Context, j *records.Journal, v *Verdict) (result Result, err error) {
	var kept, stale []records.ClaimedStatus
	if v.Noted != nil { // first, so that the job never waits for one status's lock while it holds another's
		defer v.Noted.Release()
		err = p.post(ctx, v.Noted.held)
		v.Noted.Release()
	}
	for _, on := range j.Statuses {
		if !v.claims(on.StatusID) {
			stale = append(stale, on)
			continue
		}
		if kept = append(kept, on); v.Noted != nil && on.StatusID == v.head() {
			continue
		}
		var one Result
		failure := p.update(ctx, j.Job, v.Repo, on.StatusID, p.claiming(ctx, v, on, &one))
		result.Unfinished, err = errors.Join(result.Unfinished, one.Unfinished), errors.Join(err, failure)
		result.RedTwin = cmp.Or(result.RedTwin, one.RedTwin)
	}
	// Even after a failure above, an old commit must not stay green.
	for _, on := range stale {
		failure := p.withdraw(ctx, j.Job, v, on)
		if since := j.Failing.Since; errors.Is(failure, forge.ErrRefused) || failure != nil && !since.IsZero() && time.Since(since) > retry.GiveUpAfter {
			p.Log.Warn("an earlier head keeps its status", "repository", v.Repo.Repo.FullName(), "commit", on.Commit, "error", failure)
		} else if failure != nil {
			kept, result.Unfinished = append(kept, on), errors.Join(result.Unfinished, fmt.Errorf("leaving the commit %.12s: %w", on.Commit, failure))
		}
	}
	j.Statuses = kept
	return result, err
}

// claiming returns the edit that puts the verdict's claim on a status, and fills in result.
func (p Publisher) claiming(ctx context.Context, v *Verdict, on records.ClaimedStatus, result *Result) edit {
	claim, atHead := v.claim(on), on.StatusID == v.head()
	return func(s *records.SharedStatus, tx *store.Tx) (gate.Status, error) {
		was := slices.Clone(s.Claims)
		i := slices.IndexFunc(s.Claims, by(v.Number))
		if i < 0 {
			i, s.Claims = len(s.Claims), append(s.Claims, claim)
		}
		if i > 0 && atHead && !v.Pull.Author.Bot {
			// In doubt a later twin is no guest, or else the first one's green would stand for it.
			if author, err := p.Forge.Member(ctx, v.Repo.Repo, v.Pull.Author); err != nil {
				result.Unfinished = fmt.Errorf("reading the rights of %s: %w", v.Pull.Author.Login, err)
			} else {
				claim.Guest = author.Role < gate.RoleWrite
			}
		}
		if s.Claims[i] = claim; atHead && v.Shown != nil && *v.Shown != s.Posted {
			s.Doubt()
		}
		if atHead {
			result.RedTwin = redTwin(s.Claims, v.Number)
			wakeTwins(tx, v.Repo.ID(), was, s.Claims)
		}
		return Wanted(*s), nil
	}
}

// withdraw takes the pull request's claim off a status, and has any twins looked
// at. A commit that was merged keeps what it shows.
func (p Publisher) withdraw(ctx context.Context, job *store.Job, v *Verdict, on records.ClaimedStatus) error {
	return p.update(ctx, job, v.Repo, on.StatusID, func(s *records.SharedStatus, tx *store.Tx) (gate.Status, error) {
		s.Claims = slices.DeleteFunc(s.Claims, by(v.Number))
		for _, twin := range s.Claims {
			v.Repo.ID().Pull(twin.Number).Job().Schedule(tx, time.Now())
		}
		if v.Pull.Merged && on.Head == v.Pull.Head {
			return gate.Status{}, nil
		}
		return Wanted(*s), nil
	})
}
