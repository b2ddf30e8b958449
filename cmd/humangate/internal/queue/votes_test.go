package queue

import (
	"context"
	"testing"

	"humangate/cmd/humangate/internal/pull"
	"humangate/forge"
	"humangate/gate"
)

// knownRights answers with the user, and with the others by id.
type knownRights struct {
	user   gate.Member
	others map[int64]gate.Member
}

func (k knownRights) Own(context.Context, pull.Access, []string) gate.Member { return k.user }

func (k knownRights) Of(_ context.Context, _ forge.Repo, who gate.Person, _ []string) gate.Member {
	return k.others[who.ID]
}

func TestWhomAGateWaitsFor(t *testing.T) {
	t.Parallel()
	member := func(id int64, login string, role gate.Role) gate.Member {
		return gate.Member{Person: gate.Person{ID: id, Login: login}, Role: role}
	}
	author, maintainer, writer := member(1, "author", gate.RoleMaintain), member(2, "maintainer", gate.RoleMaintain), member(3, "writer", gate.RoleWrite)
	inTeam, teamHidden, roleHidden := writer, writer, member(2, "maintainer", gate.RoleWrite)
	inTeam.Teams, teamHidden.TeamsHidden, roleHidden.RoleHidden = []string{"acme/security"}, []string{"acme/security"}, true
	unknown := gate.Member{Role: gate.RoleWrite}

	const (
		byRole   = `,"needs":{"quorums":[{"approvers":["role:maintain"],"approvals":2}]`
		byLogin  = `,"needs":{"quorums":[{"approvers":["writer"],"approvals":1}]`
		byTeam   = `,"needs":{"quorums":[{"approvers":["acme/security"],"approvals":1}]`
		shared   = `,"delegations":[{"from":{"id":2,"login":"maintainer"},"to":{"id":3,"login":"writer"}}]`
		listed   = "listed"
		unsure   = "unsure"
		unlisted = "unlisted"
	)
	for _, c := range []struct {
		name, needs string
		user, other gate.Member
		want        string
	}{
		{"a role", byRole + `}`, maintainer, gate.Member{}, listed},
		{"too low a role", byRole + `}`, writer, gate.Member{}, unlisted},
		{"a login", byLogin + `}`, writer, gate.Member{}, listed},
		{"another's login", byLogin + `}`, maintainer, gate.Member{}, unlisted},
		{"a team", byTeam + `}`, inTeam, gate.Member{}, listed},
		{"another's team", byTeam + `}`, writer, gate.Member{}, unlisted},
		{"a team that can't be read", byTeam + `}`, teamHidden, gate.Member{}, unsure},
		{"already voted", byRole + `,"voters":[{"id":2,"login":"an-old-login"}]}`, maintainer, gate.Member{}, unlisted},
		{"their own", byRole + `}`, author, gate.Member{}, unlisted},
		{"their own, with self_approval", byRole + `,"self_approval":"true"}`, author, gate.Member{}, listed},
		{"an agent", byRole + `,"agents":["maintainer"]}`, maintainer, gate.Member{}, unlisted},
		{"blocked", byRole + `,"blocked":"invalid_policy"}`, maintainer, gate.Member{}, unlisted},
		{"a shared vote", byRole + shared + `}`, writer, maintainer, listed},
		{"a vote shared by one whose role is hidden", byRole + shared + `}`, writer, roleHidden, unsure},
		{"a shared vote that its owner has cast", byRole + shared + `,"voters":[{"id":2}]}`, writer, maintainer, unlisted},
		{"their vote, which another has cast", byRole + shared + `,"voters":[{"id":3}]}`, maintainer, writer, unlisted},
		{"an unknown user, and a login", byLogin + `}`, unknown, gate.Member{}, unsure},
		{"an unknown user with too low a role", byRole + `}`, unknown, gate.Member{}, unlisted},
		{"an earlier release's card", ``, writer, gate.Member{}, unsure},
		{"an earlier release's card that has their vote", ``, maintainer, gate.Member{}, unlisted},
	} {
		t.Run(c.name, func(t *testing.T) {
			var e entry
			e.seen.Card, e.seen.Marker.State = "Approved so far by `maintainer`\n", gate.Waiting
			e.seen.Record, e.seen.Complete = gate.ReadWaiting(`<!-- humangate:card {"state":"waiting"`+c.needs+`} -->`, gate.Pull{Author: author.Person})
			got := listed
			if !e.waitsForUser(t.Context(), knownRights{c.user, map[int64]gate.Member{c.other.ID: c.other}}) {
				got = unlisted
			} else if e.unsure != "" {
				got = unsure
			}
			if got != c.want {
				t.Errorf("it is %s, want %s", got, c.want)
			}
		})
	}
}
