package sweep

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/people"
	"humangate/bot/internal/records"
	"humangate/bot/internal/retry"
	"humangate/bot/internal/status"
	"humangate/bot/internal/store"
	"humangate/bot/internal/tamper"
	"humangate/forge"
	"humangate/gate"
)

// Screen picks from a forge's lists the pull requests that differ from what the
// bot knows and wrote. Package tamper has the comparison. It is safe for concurrent use.
type Screen struct {
	Forge  forge.Lister
	People *people.Directory
	// Shown returns what a look would publish for a record: the status, and the card's [records.Card.Shows].
	Shown func(ctx context.Context, repo forge.Repo, record gate.Record, hasCard bool) (gate.Status, string, error)

	// By the repository's id, the marks that its last sweep has left. They only save calls,
	// so each process keeps its own: about 100 bytes for an open pull request.
	marks sync.Map
}

// errRepoChanged ends a screening: a new name or default branch concerns every pull request.
var errRepoChanged = errors.New("the repository has changed")

// screening is one sweep's pass over a repository's list.
type screening struct {
	*Screen
	store    store.Store
	log      *slog.Logger
	id       records.RepoID
	repo     forge.Repo
	bot      int64
	now      time.Time
	patience time.Duration

	unlisted map[int]string // the targets of those that the store takes for open, until they are listed
	groups   []records.Group
	rights   map[asker]gate.Member
	before   map[int]marks

	// The result.
	listed int
	differ []int
	queued bool // the merge queues have a group, on the forge or in the store
	after  map[int]marks
}

// run reads the whole list, a page at a time.
func (s *screening) run(ctx context.Context) error {
	open, openErr := s.id.Open().Range(ctx, s.store, store.Span{})
	groups, groupsErr := s.id.Groups().Get(ctx, s.store)
	if err := errors.Join(openErr, groupsErr); err != nil {
		return err
	}
	s.unlisted = lo.Associate(open, func(o records.Item[records.Open]) (int, string) { return o.Value.Number, o.Value.Target })
	s.groups, s.queued, s.rights, s.after = groups, len(groups) > 0, map[asker]gate.Member{}, map[int]marks{}
	if last, swept := s.marks.Load(s.repo.ID); swept {
		s.before = last.(map[int]marks)
	}
	for after, more := "", true; more; {
		page, err := twice(ctx, func() (forge.PullPage, error) { return s.Forge.ListPulls(ctx, s.repo, after) })
		if err != nil {
			return err
		} else if page.Repo != s.repo {
			return errRepoChanged
		} else if page.Next != "" && page.Next == after {
			return errors.New("the list of pull requests goes in a circle")
		}
		if err := s.screen(ctx, page.Pulls); err != nil {
			return err
		}
		s.listed += len(page.Pulls)
		s.queued, after, more = s.queued || page.Queued, page.Next, page.Next != ""
	}
	for number := range s.unlisted {
		s.pick(number, "it is no longer open")
	}
	slices.Sort(s.differ)
	return nil
}

// twice asks again after a failure that may pass, such as a query that has timed out.
// To give up costs an inspection of every pull request, which can take an hour's quota.
func twice[T any](ctx context.Context, ask func() (T, error)) (T, error) {
	answer, err := ask()
	if err == nil || ctx.Err() != nil || retry.Hopeless(err) || retry.Limited(err) {
		return answer, err
	}
	return ask()
}

func (s *screening) pick(number int, why string) {
	s.log.Debug("a sweep takes a closer look", "number", number, "why", why)
	s.differ = append(s.differ, number)
}

// candidate is a pull request as the list and the store have it.
type candidate struct {
	forge.ListedPull
	known tamper.Known
}

func (s *screening) screen(ctx context.Context, pulls []forge.ListedPull) error {
	if len(pulls) == 0 {
		return nil
	}
	var keys, lists []string
	for _, p := range pulls {
		id := s.id.Pull(p.Number)
		keys = append(keys, string(id.Decision()), string(id.Published()), string(id.SharedStatus(status.ID(s.repo, p.Head, p.Target))))
		lists = append(lists, string(id.Inbox()))
	}
	stored, err := store.Prefetch(ctx, s.store, keys, lists)
	if err != nil {
		return err
	}
	var written []candidate
	for _, p := range pulls {
		known, err := s.load(ctx, stored, p)
		if delete(s.unlisted, p.Number); err != nil { // its look will tell of that, and hold up no other
			s.pick(p.Number, err.Error())
			continue
		}
		c := candidate{p, known}
		if why := known.Difference(p, s.now); why != "" {
			s.pick(p.Number, why)
		} else if why, err = s.checkBackers(ctx, c); err != nil {
			s.pick(p.Number, err.Error())
		} else if why != "" {
			s.pick(p.Number, why)
		} else if last := s.before[p.Number]; last.writing != 0 && last.writing == c.writingMark() && last.doubted.IsZero() {
			s.after[p.Number] = last
		} else if known.Inspected() {
			written = append(written, c)
		}
	}
	return s.checkWriting(ctx, written)
}

func (s *screening) load(ctx context.Context, stored store.Store, p forge.ListedPull) (tamper.Known, error) {
	id := s.id.Pull(p.Number)
	k := tamper.Known{Bot: s.bot, Target: s.unlisted[p.Number], Head: status.ID(s.repo, p.Head, p.Target),
		Queued: slices.ContainsFunc(s.groups, func(g records.Group) bool { return slices.Contains(g.Members, p.Number) })}
	var errs [4]error
	var inbox []records.Item[records.Note]
	k.Record, errs[0] = id.Decision().Get(ctx, stored)
	k.Published, errs[1] = id.Published().Get(ctx, stored)
	k.Shared, errs[2] = id.SharedStatus(k.Head).Get(ctx, stored)
	inbox, errs[3] = id.Inbox().Range(ctx, stored, store.Span{})
	err := errors.Join(errs[:]...)
	if k.Noted = len(inbox) > 0; err == nil {
		k.Status, k.Shows, err = s.Shown(ctx, s.repo, k.Record, k.Published.Card.ID != 0)
	}
	return k, err
}
