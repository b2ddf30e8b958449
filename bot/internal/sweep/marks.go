package sweep

import (
	"context"
	"encoding/json"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/records"
	"humangate/forge"
	"humangate/gate"
)

// marks are sums of what a sweep has dealt with on a pull request: it found nothing
// amiss there, or queued an inspection. The next sweep can pass over the same. 0 is none.
type marks struct {
	writing, backers uint64
	// An inspection leaves a young command to its delivery. So where the writing may hold a lost
	// one, this says when it was first seen, until an inspection has been queued long enough after.
	doubted time.Time
}

// clockSlack allows for a forge's clock that is ahead of the bot's.
const clockSlack = 5 * time.Second

var markSeed = maphash.MakeSeed()

func markOf(parts ...any) uint64 { return maphash.Bytes(markSeed, lo.Must(json.Marshal(parts))) }

// writingMark covers all that has been written on the pull request, and what that is compared with.
func (c candidate) writingMark() uint64 {
	if c.Stamp == "" {
		return 0
	}
	return markOf(c.Stamp, c.Reviews, c.known.Published.Card, c.known.Record.DecidedAt)
}

// checkWriting reads the conversations of pull requests on which something has been written since the last sweep.
func (s *screening) checkWriting(ctx context.Context, pulls []candidate) (err error) {
	var conversations map[int][]forge.Comment
	if numbers := lo.FilterMap(pulls, func(c candidate, _ int) (int, bool) { return c.Number, c.Comments > 0 }); len(numbers) > 0 {
		conversations, err = twice(ctx, func() (map[int][]forge.Comment, error) { return s.Forge.Conversations(ctx, s.repo, numbers) })
		if err != nil {
			return err
		}
	}
	for _, c := range pulls {
		comments, whole := conversations[c.Number]
		if whole = whole || c.Comments == 0; whole && c.known.CardDiffers(comments) {
			s.pick(c.Number, "its card differs")
			continue
		}
		lost, err := s.undelivered(ctx, c.known.Commands(comments, c.Reviews))
		if err != nil {
			return err
		}
		m := s.after[c.Number]
		m.writing = c.writingMark()
		if !whole || c.Abridged || len(lost) > 0 {
			s.pick(c.Number, "a command may be lost")
			if last := s.before[c.Number]; last.writing != m.writing {
				m.doubted = time.Now()
			} else if s.now.Sub(last.doubted) <= s.patience+clockSlack {
				m.doubted = last.doubted
			}
		}
		s.after[c.Number] = m
	}
	return nil
}

// undelivered returns the commands that neither a delivery nor an inspection has brought.
func (s *screening) undelivered(ctx context.Context, commands []gate.Input) ([]gate.Input, error) {
	if len(commands) == 0 {
		return nil, nil
	}
	keys := func(in gate.Input, _ int) []string {
		return []string{string(s.id.Seen(in.ID)), string(records.Delivered(s.id, in.Comment))}
	}
	seen, err := s.store.Read(ctx, lo.FlatMap(commands, keys), nil)
	return slices.DeleteFunc(commands, func(in gate.Input) bool {
		return slices.ContainsFunc(keys(in, 0), func(key string) bool { return seen.Records[key] != nil })
	}), err
}

// asker is a person, and the teams that matter.
type asker struct {
	id    int64
	teams string
}

// checkBackers returns why the answers on a gate may no longer count, or "". No delivery tells that
// someone has lost a right, and only a force-push can hide a backer's push under the same head.
func (s *screening) checkBackers(ctx context.Context, c candidate) (string, error) {
	r := c.known.Record
	var forcePush string
	if len(r.Backers()) > 0 && r.Gate.Terms.BarPushers {
		forcePush = c.ForcePush
	}
	witnesses := r.Witnesses()
	if len(witnesses) == 0 && forcePush == "" {
		return "", nil
	} else if len(witnesses) > 0 && len(r.Gate.Overrides) > 0 {
		return "an override waits for the rest of its gate", nil
	}
	var members []gate.Member
	for _, who := range witnesses {
		m, err := s.member(ctx, who, r.Gate.Terms.Teams())
		if err != nil {
			return "", err
		}
		members = append(members, m)
	}
	mark := markOf(forcePush, members, r.Gate.ID, r.Gate.Votes, r.Gate.Delegations)
	s.after[c.Number] = marks{backers: mark}
	return lo.Ternary(mark == s.before[c.Number].backers, "", "its answers or the rights behind them have changed"), nil
}

// member asks the forge for a person's role once in a sweep, and for their teams once for each set of them.
func (s *screening) member(ctx context.Context, who gate.Person, teams []string) (m gate.Member, err error) {
	key := asker{who.ID, strings.Join(teams, " ")}
	m, asked := s.rights[key]
	switch {
	case asked:
	case len(teams) == 0:
		m, err = s.People.Role(ctx, s.repo, gate.Person{ID: who.ID, Login: who.Login})
	default:
		if m, err = s.member(ctx, who, nil); err == nil {
			err = s.People.AddTeams(ctx, s.repo, &m, teams)
		}
	}
	if err == nil {
		s.rights[key] = m
	}
	return m, err
}
