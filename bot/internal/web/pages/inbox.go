package pages

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"net/http"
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

// othersShown bounds the gates that are listed though they wait for someone else.
const othersShown = 50

type inboxPage struct {
	Mine, Others []records.Summary
	MoreOthers   int
	Notice       *notice // says why the lists may be incomplete
}

// overviewHandler shows the pages that cover every repository that the visitor can read.
type overviewHandler struct {
	store  store.Store
	forges map[string]Forge
}

// inbox lists the open gates, first those that wait for the visitor.
func (h overviewHandler) inbox(r *request) error {
	live, err := records.LiveGates.Range(r.ctx, h.store, store.Span{})
	if err != nil {
		return err
	}
	open := map[records.RepoID][]records.Summary{}
	for _, item := range live {
		if g := item.Value; g.Record.State.Open() {
			open[g.RepoID] = append(open[g.RepoID], g)
		}
	}
	var page inboxPage
	var mu sync.Mutex
	var unsure bool
	page.Notice, err = h.eachReadable(r, slices.Collect(maps.Keys(open)), func(ctx context.Context, id records.RepoID, repo forge.Repo) error {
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
				page.Mine = append(page.Mine, g)
			} else {
				page.Others = append(page.Others, g)
			}
			unsure = unsure || g.Record.State == gate.Waiting && g.Record.CannotTell(me)
			mu.Unlock()
		}
		return nil
	})
	if err != nil {
		return err
	}
	if unsure && page.Notice == nil {
		page.Notice = &notice{"bad", "The bot can't read your role or teams in every repository, so some gates below may wait for you. " +
			"Its operator can run `humangate doctor` to see why."}
	}
	slices.SortFunc(page.Mine, byUrgency)
	slices.SortFunc(page.Others, byUrgency)
	page.MoreOthers = max(0, len(page.Others)-othersShown)
	page.Others = page.Others[:len(page.Others)-page.MoreOthers]
	return r.render(http.StatusOK, "inbox", "Inbox", page)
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

func (p *Pages) inboxRoutes() []route {
	return []route{{http.MethodGet, "/", overviewHandler{p.Store, p.Forges}.inbox}}
}
