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

// DefaultPeriod is how far back statistics go by default.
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

// Summary is figures, with the reasons and folders that led to gates.
type Summary struct {
	Figures
	Causes  []Cause  `json:"causes"`  // the commonest first
	Folders []Folder `json:"folders"` // the commonest few
	Advice  string   `json:"advice,omitempty"`
}

// Figures is the counts and rates. A rate or time is nil where there is no data for it.
type Figures struct {
	PullRequests int      `json:"pull_requests"` // that got a verdict
	Gated        int      `json:"gated"`         // those that were gated, or in mode: observe would have been
	GatedShare   *float64 `json:"gated_share"`

	Gates        int      `json:"gates"` // opened
	Approved     int      `json:"approved"`
	Narrowed     int      `json:"narrowed"`
	Denied       int      `json:"denied"`
	Expired      int      `json:"expired"`
	ApprovalRate *float64 `json:"approval_rate"` // Approved, as a share of those four

	Median *gate.Seconds `json:"median_seconds_to_decision"`
	P90    *gate.Seconds `json:"p90_seconds_to_decision"`
}

// Answered returns how many gates got an answer, counting expiry as one.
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
	ts := tallies{all: newTally(), repos: map[records.RepoID]*tally{}, days: map[string]*tally{}, names: map[records.RepoID]string{}}
	for _, list := range lists {
		for item, err := range list.Walk(ctx, s, records.Period(q.Since, q.Until)) {
			if err != nil {
				return Stats{}, err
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

func (ts tallies) stats(q Query) Stats {
	stats := Stats{Since: q.Since.UTC(), Until: q.Until.UTC(), Summary: ts.all.summary(ts.names), Repositories: []Repository{}, Days: []Day{}}
	for id, t := range ts.repos {
		stats.Repositories = append(stats.Repositories, Repository{id, ts.names[id], t.summary(ts.names)})
	}
	slices.SortFunc(stats.Repositories, func(a, b Repository) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.String(), b.String()))
	})
	for _, date := range slices.Sorted(maps.Keys(ts.days)) {
		stats.Days = append(stats.Days, Day{date, ts.days[date].figures()})
	}
	return stats
}
