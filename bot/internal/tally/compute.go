// Package tally computes statistics. It reads the audit events of a period and
// nothing else, so its cost doesn't grow with the history outside that period.
package tally

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/internal/stats"
)

// DefaultPeriod is how far back statistics go by default.
const DefaultPeriod = 30 * 24 * time.Hour

// Query selects the events that were written from Since to just before Until.
type Query struct {
	Since, Until time.Time
	// Repos is the repositories to cover. Nil means all, and empty means none.
	Repos []records.RepoID
}

// Compute returns the statistics that q asks for.
func Compute(ctx context.Context, s store.Store, q Query) (stats.Stats, error) {
	lists := []records.Trail{records.Audit}
	if q.Repos != nil {
		lists = lo.Map(q.Repos, func(repo records.RepoID, _ int) records.Trail { return repo.Audit() })
	}
	ts := tallies{all: newTally(), repos: map[records.RepoID]*tally{}, days: map[string]*tally{}, names: map[records.RepoID]string{}}
	for _, list := range lists {
		for item, err := range list.Walk(ctx, s, records.Period(q.Since, q.Until)) {
			if err != nil {
				return stats.Stats{}, err
			}
			ts.add(item.Value)
		}
	}
	return ts.stats(q), nil
}

// tallies counts each event in the total, for its repository and for its day.
type tallies struct {
	all   *tally
	repos map[records.RepoID]*tally
	days  map[string]*tally
	names map[records.RepoID]string // each repository's latest name
}

func (ts tallies) add(e records.Event) {
	if e.Number == 0 {
		return // it is about no pull request
	}
	ts.names[e.RepoID] = e.Repository
	ts.all.add(e)
	tallyOf(ts.repos, e.RepoID).add(e)
	tallyOf(ts.days, e.At.UTC().Format(time.DateOnly)).add(e)
}

func tallyOf[K comparable](byKey map[K]*tally, key K) *tally {
	if byKey[key] == nil {
		byKey[key] = newTally()
	}
	return byKey[key]
}

func (ts tallies) stats(q Query) stats.Stats {
	all := stats.Stats{Since: q.Since.UTC(), Until: q.Until.UTC(), Summary: ts.all.summary(ts.names), Repositories: []stats.Repository{}, Days: []stats.Day{}}
	for id, t := range ts.repos {
		all.Repositories = append(all.Repositories, stats.Repository{Forge: id.Forge, ID: id.ID, Name: ts.names[id], Summary: t.summary(ts.names)})
	}
	slices.SortFunc(all.Repositories, func(a, b stats.Repository) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Forge, b.Forge), cmp.Compare(a.ID, b.ID))
	})
	for _, date := range slices.Sorted(maps.Keys(ts.days)) {
		all.Days = append(all.Days, stats.Day{Date: date, Figures: ts.days[date].figures()})
	}
	return all
}
