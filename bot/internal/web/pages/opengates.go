package pages

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"humangate/bot/internal/records"
	"humangate/bot/internal/signin"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

// openGates is gates that the visitor can read, by urgency.
type openGates struct {
	mine, others []records.Summary // mine are those on which their vote would fill a seat
	notice       *notice           // says why they may be incomplete
}

// storedOpen returns every open gate, whoever can read it.
func storedOpen(ctx context.Context, s store.Store) ([]records.Summary, error) {
	live, err := records.LiveGates.Range(ctx, s, store.Span{})
	return lo.FilterMap(live, func(item records.Item[records.Summary], _ int) (records.Summary, bool) {
		return item.Value, item.Value.Record.State.Open()
	}), err
}

// openGates asks the forge which of stored the visitor can read, and which wait for them.
func (h overviewHandler) openGates(r *request, stored []records.Summary) (found openGates, err error) {
	open := lo.GroupBy(stored, func(g records.Summary) records.RepoID { return g.RepoID })
	var mu sync.Mutex
	var unsure bool
	found.notice, err = h.eachReadable(r, slices.Collect(maps.Keys(open)), func(ctx context.Context, id records.RepoID, repo forge.Repo) error {
		teams := lo.Uniq(lo.FlatMap(open[id], func(g records.Summary, _ int) []string { return g.Record.Gate.Terms.Teams() }))
		me, err := h.forges[id.Forge].Member(ctx, repo, r.visitor.Person, teams)
		if err != nil {
			return err
		}
		others := voters{forge: h.forges[id.Forge], repo: repo, teams: teams}
		for _, g := range open[id] {
			mine, err := others.needs(ctx, g.Record, me)
			if err != nil {
				return err
			}
			mu.Lock()
			if g.Repository = repo.FullName(); mine {
				found.mine = append(found.mine, g)
			} else {
				found.others = append(found.others, g)
			}
			unsure = unsure || g.Record.State == gate.Waiting && g.Record.CannotTell(me)
			mu.Unlock()
		}
		return nil
	})
	if err != nil {
		return found, err
	}
	if unsure && found.notice == nil {
		found.notice = &notice{"bad", "The bot can't read your role or teams in every repository, so some gates below may wait for you. " +
			"Its operator can run `humangate doctor` to see why."}
	}
	slices.SortFunc(found.mine, byUrgency)
	slices.SortFunc(found.others, byUrgency)
	return found, nil
}

// byUrgency puts the soonest to expire first, and last those that never do.
func byUrgency(a, b records.Summary) int {
	expiry := func(g *gate.Gate) int64 {
		if g.ExpiresAt.IsZero() {
			return math.MaxInt64
		}
		return g.ExpiresAt.UnixMicro()
	}
	x, y := a.Record.Gate, b.Record.Gate
	return cmp.Or(cmp.Compare(expiry(x), expiry(y)), x.OpenedAt.Compare(y.OpenedAt), cmp.Compare(x.ID, y.ID))
}

// eachReadable visits, concurrently, those of ids that the visitor can read. One that fails
// is left out and doesn't hide the rest; the notice then says so. Once one has timed out the
// others are given up too, or a forge that hangs would be waited for again with each.
func (h overviewHandler) eachReadable(r *request, ids []records.RepoID, visit func(context.Context, records.RepoID, forge.Repo) error) (*notice, error) {
	var incomplete *notice
	var once sync.Once
	all, giveUp := context.WithCancel(r.ctx)
	defer giveUp()
	group, all := errgroup.WithContext(all)
	group.SetLimit(lookupsAtOnce)
	for _, id := range ids {
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(all, lookupTimeout)
			defer cancel()
			repo, ok, err := readable(ctx, h.store, h.forges, r.visitor, id)
			if ok && err == nil {
				err = visit(ctx, id, repo)
			}
			if err == nil || errors.Is(err, signin.ErrSignedOut) {
				return err
			}
			once.Do(func() {
				r.warn("a repository was left off a page", err)
				incomplete = &notice{"bad", "This page may be incomplete: the forge didn't answer for every repository. Reload in a moment."}
			})
			if ctx.Err() != nil {
				giveUp()
			}
			return nil
		})
	}
	err := group.Wait()
	return incomplete, err
}
