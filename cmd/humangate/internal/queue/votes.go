package queue

import (
	"context"
	"slices"
	"strings"

	"humangate/cmd/humangate/internal/pull"
	"humangate/forge"
	"humangate/gate"
)

// rights is what [pull.Rights] tells.
type rights interface {
	Own(ctx context.Context, in pull.Access, teams []string) gate.Member
	Of(ctx context.Context, repo forge.Repo, who gate.Person, teams []string) gate.Member
}

// waitsForUser reports whether the user's vote would fill an empty seat, or might.
// It sets e's passkey and unsure.
func (e *entry) waitsForUser(ctx context.Context, rights rights) bool {
	r, teams := e.seen.Record, e.seen.Record.Gate.Terms.Teams()
	me := rights.Own(ctx, e.in, teams)
	if !e.seen.Complete {
		e.unsure = "its card doesn't say whose votes it needs"
		e.passkey = e.seen.Passkey()
		return !e.seen.Blocked && (me.ID == 0 || e.seen.Credits(me.Person) == "")
	}
	e.passkey = r.NeedsPasskey(me.Person)
	if me.ID == 0 {
		e.unsure = "the token can't tell whose it is"
		me.Teams = r.Gate.Terms.Approvers() // any login may be theirs
		return r.WaitsFor(me) || len(r.Gate.Delegations) > 0
	}
	// Whose seat a vote has filled matters only if some are shared.
	var known, atBest []gate.Member
	if len(r.Gate.Delegations) > 0 && r.WaitsFor(mostRights(me)) {
		for _, who := range r.Witnesses() {
			witness := rights.Of(ctx, e.in.Repo, who, teams)
			known = append(known, witness)
			// A seat is left for the user if voters have few rights, and those who share theirs have many.
			if !slices.ContainsFunc(r.Gate.Votes, func(v gate.Vote) bool { return v.By.ID == who.ID }) {
				witness = mostRights(witness)
			}
			atBest = append(atBest, witness)
		}
	}
	if r.NeedsVoteOf(me, known) {
		return true
	}
	e.unsure = "the token can't read the rights of those who share a vote"
	if len(me.TeamsHidden) > 0 {
		e.unsure = "the token can't read the team " + strings.Join(me.TeamsHidden, " or ")
	}
	return r.NeedsVoteOf(mostRights(me), atBest)
}

// mostRights returns m with all the rights that are hidden.
func mostRights(m gate.Member) gate.Member {
	m.Teams = slices.Concat(m.Teams, m.TeamsHidden)
	if m.RoleHidden {
		m.Role = gate.RoleAdmin
	}
	return m
}
