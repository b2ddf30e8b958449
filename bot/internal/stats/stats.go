// Package stats says how often the gate asks, and what people answer. It reads
// the audit events of a period and nothing else, so its cost doesn't grow with
// the history outside that period.
package stats

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/gate"
)

// DefaultPeriod is how far back statistics go unless they are told.
const DefaultPeriod = 30 * 24 * time.Hour

// Query selects the events that were written from Since to just before Until.
type Query struct {
	Since, Until time.Time
	// Repos is the repositories to cover. Nil means all, and empty means none.
	Repos []records.RepoID
}

// Stats is the figures of a period: in all, by repository and by day.
type Stats struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	Summary
	Repositories []Repository `json:"repositories"` // by name
	Days         []Day        `json:"days"`         // in order, and only those with events
}

// Repository is one repository's share of the period.
type Repository struct {
	records.RepoID
	Name string `json:"repository"`
	Summary
}

// Day is one day's share of the period, in UTC.
type Day struct {
	Date string `json:"date"`
	Figures
}

// Summary is figures, with what is behind them.
type Summary struct {
	Figures
	Causes  []Cause  `json:"causes"`  // the commonest first
	Folders []Folder `json:"folders"` // the commonest few
	Advice  string   `json:"advice,omitempty"`
}

// Figures is the counts and rates. A rate or time is nil where there is nothing to take it of.
type Figures struct {
	PullRequests int      `json:"pull_requests"` // that got a verdict
	Gated        int      `json:"gated"`         // those that were gated, or in mode: observe would have been
	GatedShare   *float64 `json:"gated_share"`

	Gates        int      `json:"gates"` // opened
	Approved     int      `json:"approved"`
	Narrowed     int      `json:"narrowed"`
	Denied       int      `json:"denied"`
	Expired      int      `json:"expired"`
	ApprovalRate *float64 `json:"approval_rate"` // Approved, of those four

	Median *gate.Seconds `json:"median_seconds_to_decision"`
	P90    *gate.Seconds `json:"p90_seconds_to_decision"`
}

// Answered returns how many gates got an answer, silence included.
func (f Figures) Answered() int { return f.Approved + f.Narrowed + f.Denied + f.Expired }

// Cause is how many gates had one kind of reason.
type Cause struct {
	Cause gate.Cause `json:"cause"`
	Gates int        `json:"gates"`
}

// Folder is how many gates were about one area of a repository.
type Folder struct {
	Repository string    `json:"repository"`
	Folder     gate.Path `json:"folder"`
	Gates      int       `json:"gates"`
}

// Compute returns the statistics that q asks for.
func Compute(ctx context.Context, s store.Store, q Query) (Stats, error) {
	lists := []records.List[records.Event]{records.Audit}
	if q.Repos != nil {
		lists = nil
		for _, repo := range q.Repos {
			lists = append(lists, repo.Audit())
		}
	}
	b := books{all: newTally(), repos: map[records.RepoID]*tally{}, days: map[string]*tally{}, names: map[records.RepoID]string{}}
	for _, list := range lists {
		for item, err := range list.Walk(ctx, s, records.Period(q.Since, q.Until)) {
			if err != nil {
				return Stats{}, err
			}
			b.enter(item.Value)
		}
	}
	return b.close(q), nil
}

// books is the tallies that an event counts toward.
type books struct {
	all   *tally
	repos map[records.RepoID]*tally
	days  map[string]*tally
	names map[records.RepoID]string // the latest of each
}

func (b books) enter(e records.Event) {
	if e.Number == 0 {
		return // it is about no pull request
	}
	b.names[e.RepoID] = e.Repository
	b.all.add(e)
	tallyOf(b.repos, e.RepoID).add(e)
	tallyOf(b.days, e.At.UTC().Format(time.DateOnly)).add(e)
}

func tallyOf[K comparable](tallies map[K]*tally, key K) *tally {
	if tallies[key] == nil {
		tallies[key] = newTally()
	}
	return tallies[key]
}

func (b books) close(q Query) Stats {
	stats := Stats{Since: q.Since.UTC(), Until: q.Until.UTC(), Summary: b.all.summary(b.names), Repositories: []Repository{}, Days: []Day{}}
	for id, t := range b.repos {
		stats.Repositories = append(stats.Repositories, Repository{id, b.names[id], t.summary(b.names)})
	}
	slices.SortFunc(stats.Repositories, func(a, b Repository) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.String(), b.String()))
	})
	for _, date := range slices.Sorted(maps.Keys(b.days)) {
		stats.Days = append(stats.Days, Day{date, b.days[date].figures()})
	}
	return stats
}
