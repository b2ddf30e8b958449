package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"humangate/bot/internal/records"
	"humangate/forge"
	"humangate/gate"
)

// lookupsAtOnce bounds one run's calls about people.
const lookupsAtOnce = 8

// concerned returns everyone whose rights the inputs turn on.
func (r *run) concerned(inputs []gate.Input) []gate.Person {
	var people []gate.Person
	add := func(who gate.Person) {
		if !slices.ContainsFunc(people, func(p gate.Person) bool { return p.ID == who.ID && (p.ID != 0 || p.Login == who.Login) }) {
			people = append(people, gate.Person{ID: who.ID, Login: who.Login})
		}
	}
	for _, in := range inputs {
		if in.Command == nil || in.Command.Unclear {
			continue
		}
		add(in.By)
		switch in.Command.Verb {
		case gate.Delegate:
			add(gate.Person{Login: in.Command.To})
		case gate.Approve:
			for _, witness := range r.decision.Value.Witnesses() {
				add(witness)
			}
		}
	}
	return people
}

// roles asks the forge for the role of everyone concerned. It is never cached:
// a right that was taken away a second ago is gone.
func (r *run) roles(ctx context.Context, repo forge.Repo, inputs []gate.Input) ([]gate.Member, error) {
	people := r.concerned(inputs)
	members := make([]gate.Member, len(people))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(lookupsAtOnce)
	for i, who := range people {
		group.Go(func() (err error) {
			members[i], err = r.forge.Member(ctx, repo, who)
			if errors.Is(err, forge.ErrNotFound) && who.ID == 0 {
				members[i], err = gate.Member{Person: who}, nil
			}
			if err != nil {
				return fmt.Errorf("reading the rights of %s: %w", who.Login, err)
			}
			// To the forge, the bot's own account may be a person like any other.
			members[i].Bot = members[i].Bot || members[i].ID == r.selfID.Load()
			return nil
		})
	}
	return members, group.Wait()
}

// completePeople adds what only the policy makes worth asking: teams, and the
// logins that people had before.
func (r *run) completePeople(ctx context.Context) error {
	author := &r.facts.Pull.Author
	logins, err := records.Logins(r.id.Forge, author.ID).Get(ctx, r.store)
	if err != nil {
		return err
	}
	if author.Formerly = formerly(logins, author.Login); len(author.Formerly) == len(logins) {
		records.Logins(r.id.Forge, author.ID).Put(&r.tx, append(logins, author.Login))
	}

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(lookupsAtOnce)
	for i := range r.facts.Members {
		if m := &r.facts.Members[i]; m.Role >= gate.RoleWrite {
			group.Go(func() error { return r.completeMember(ctx, r.repo, m, r.facts.Policy.Teams()) })
		}
	}
	return group.Wait()
}

// completeMember adds a member's earlier logins, and which of teams they are in now.
func (s *site) completeMember(ctx context.Context, repo forge.Repo, m *gate.Member, teams []string) error {
	logins, err := records.Logins(s.forge.Name(), m.ID).Get(ctx, s.store)
	if err != nil {
		return err
	}
	m.Formerly = formerly(logins, m.Login)
	for _, team := range teams {
		switch in, err := s.forge.InTeam(ctx, repo, team, m.Person); {
		case errors.Is(err, forge.ErrForbidden):
			m.TeamsHidden = append(m.TeamsHidden, team)
		case err != nil:
			return fmt.Errorf("reading the team %s: %w", team, err)
		case in:
			m.Teams = append(m.Teams, team)
		}
	}
	return nil
}

func formerly(logins []string, login string) []string {
	var others []string
	for _, old := range logins {
		if !strings.EqualFold(old, login) {
			others = append(others, old)
		}
	}
	return others
}
