// Package people finds out who may do what in a repository. Whatever an approval
// rests on is asked of the forge each time: a right that was taken away a second
// ago is gone.
package people

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jellydator/ttlcache/v3"
	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"humangate/bot/internal/live"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
	"humangate/internal/public"
)

// lookupsAtOnce bounds the calls that one question makes.
const lookupsAtOnce = 8

// Directory is the people of one forge. It is safe for concurrent use.
type Directory struct {
	forge  forge.People
	source *live.Source
	store  store.Store

	writers *ttlcache.Cache[string, []gate.Member]
	asking  *singleflight.Group
}

// New returns a directory whose [Directory.RecentWriters] forgets by the next
// sweep, so that the sweep corrects a card's warning.
func New(f forge.People, source *live.Source, s store.Store, sweep time.Duration) *Directory {
	return &Directory{forge: f, source: source, store: s, asking: new(singleflight.Group), writers: ttlcache.New(
		ttlcache.WithTTL[string, []gate.Member](min(max(sweep, time.Second), 5*time.Minute)),
		ttlcache.WithCapacity[string, []gate.Member](256), ttlcache.WithDisableTouchOnHit[string, []gate.Member]())}
}

// On returns the same directory, reading its records from s.
func (d *Directory) On(s store.Store) *Directory {
	same := *d
	same.store = s
	return &same
}

// concerned returns everyone whose rights the inputs turn on.
func concerned(record gate.Record, inputs []gate.Input) (people []gate.Person) {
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
		for _, c := range in.Command.Sequence() {
			switch {
			case c.Unclear:
			case c.Verb == gate.Delegate:
				add(gate.Person{Login: c.To})
			case c.Verb == gate.Approve:
				for _, witness := range record.Witnesses() {
					add(witness)
				}
			}
		}
	}
	return people
}

// Roles returns the role of everyone whose rights the inputs turn on, without their teams.
func (d *Directory) Roles(ctx context.Context, repo forge.Repo, record gate.Record, inputs []gate.Input) ([]gate.Member, error) {
	return d.RolesOf(ctx, repo, concerned(record, inputs))
}

// pullConfirmer is a forge that can tell in one call that a pull request is as it was, and that someone can write.
type pullConfirmer interface {
	ConfirmPull(ctx context.Context, repo forge.Repo, pull forge.TitledPull, who gate.Person) (gate.Member, bool)
}

// RolesIfUnchanged is Roles for a single writer, in the same call that asks the forge whether the
// repository, the record's pull request and its title are still as given. False tells nothing.
func (d *Directory) RolesIfUnchanged(ctx context.Context, repo forge.Repo, title string, record gate.Record, inputs []gate.Input) ([]gate.Member, bool) {
	confirmer, can := d.forge.(pullConfirmer)
	people := concerned(record, inputs)
	if !can || len(people) != 1 {
		return nil, false
	}
	m, confirmed := confirmer.ConfirmPull(ctx, repo, forge.TitledPull{Pull: record.Pull, Title: title}, people[0])
	return []gate.Member{d.markBot(m)}, confirmed
}

// RolesOf returns the role of each of people, without their teams.
func (d *Directory) RolesOf(ctx context.Context, repo forge.Repo, people []gate.Person) ([]gate.Member, error) {
	members := make([]gate.Member, len(people))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(lookupsAtOnce)
	for i, who := range people {
		group.Go(func() (err error) {
			members[i], err = d.Role(ctx, repo, who)
			if errors.Is(err, forge.ErrNotFound) && who.ID == 0 {
				members[i] = gate.Member{Person: who} // a login that nobody has
			} else if err != nil {
				return fmt.Errorf("%w: %w", public.Step("reading the rights of "+who.Login), err)
			}
			return nil
		})
	}
	return members, group.Wait()
}

// Role returns one person's role, without their teams.
func (d *Directory) Role(ctx context.Context, repo forge.Repo, who gate.Person) (gate.Member, error) {
	m, err := d.forge.Member(ctx, repo, who)
	return d.markBot(m), err
}

// markBot allows for a forge to which the bot's account is a person like any other.
func (d *Directory) markBot(m gate.Member) gate.Member {
	m.Bot = m.Bot || d.source.IsBot(m.ID)
	return m
}

// AddAllTeams is AddTeams for each of members, side by side.
func (d *Directory) AddAllTeams(ctx context.Context, repo forge.Repo, members []gate.Member, teams []string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(lookupsAtOnce)
	for i := range members {
		group.Go(func() error { return d.AddTeams(ctx, repo, &members[i], teams) })
	}
	return group.Wait()
}

// AddTeams gives a writer those of teams that they are in, and their earlier logins.
func (d *Directory) AddTeams(ctx context.Context, repo forge.Repo, m *gate.Member, teams []string) error {
	if m.Role < gate.RoleWrite {
		return nil
	}
	logins, err := records.Logins(d.source.Forge.Name(), m.ID).Get(ctx, d.store)
	if err != nil {
		return err
	}
	m.Formerly = others(logins, m.Login)
	for _, team := range teams {
		switch in, err := d.forge.InTeam(ctx, repo, team, m.Person); {
		case errors.Is(err, forge.ErrForbidden):
			m.TeamsHidden = append(m.TeamsHidden, team)
		case err != nil:
			return fmt.Errorf("%w: %w", public.Step("reading the team "+team), err)
		case in:
			m.Teams = append(m.Teams, team)
		}
	}
	return nil
}

// TrackLogins returns an author's earlier logins, and remembers today's in tx, so
// that an agent can't leave its lease by a rename.
func (d *Directory) TrackLogins(ctx context.Context, tx *store.Tx, author gate.Person) ([]string, error) {
	key := records.Logins(d.source.Forge.Name(), author.ID)
	logins, err := key.Get(ctx, d.store)
	formerly := others(logins, author.Login)
	if err == nil && len(formerly) == len(logins) {
		key.Put(tx, append(logins, author.Login))
	}
	return formerly, err
}

func others(logins []string, login string) []string {
	return slices.DeleteFunc(slices.Clone(logins), func(old string) bool { return strings.EqualFold(old, login) })
}

// RecentWriters is Writers, a few minutes old at most. It lets a card say when
// nobody could approve; no approval rests on it.
func (d *Directory) RecentWriters(ctx context.Context, repo forge.Repo, teams []string) ([]gate.Member, error) {
	key := fmt.Sprint(repo.ID, " ", strings.Join(teams, " "))
	if known := d.writers.Get(key); known != nil {
		return known.Value(), nil
	}
	writers, err, _ := d.asking.Do(key, func() (any, error) {
		writers, err := d.Writers(ctx, repo, teams)
		if err == nil {
			d.writers.Set(key, writers, ttlcache.DefaultTTL)
		}
		return writers, err
	})
	return writers.([]gate.Member), err
}

// Writers returns the repository's writers but the bot, with which of teams each
// is in. It returns nil if the bot may not list them.
func (d *Directory) Writers(ctx context.Context, repo forge.Repo, teams []string) ([]gate.Member, error) {
	writers, err := d.forge.Writers(ctx, repo)
	if errors.Is(err, forge.ErrForbidden) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	writers = slices.DeleteFunc(append([]gate.Member{}, writers...), func(m gate.Member) bool { return d.source.IsBot(m.ID) })
	for _, team := range teams {
		members, err := d.forge.Team(ctx, repo, team)
		if err != nil && !errors.Is(err, forge.ErrForbidden) {
			return nil, fmt.Errorf("listing the team %s: %w", team, err)
		}
		in := lo.SliceToMap(members, func(p gate.Person) (int64, bool) { return p.ID, true })
		for i, writer := range writers {
			if err != nil {
				writers[i].TeamsHidden = append(writer.TeamsHidden, team)
			} else if in[writer.ID] {
				writers[i].Teams = append(writer.Teams, team)
			}
		}
	}
	return writers, nil
}
