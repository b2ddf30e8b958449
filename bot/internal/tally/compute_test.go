package tally

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/gate"
	"humangate/internal/stats"
)

var (
	start = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	site  = records.RepoID{Forge: "gitea", ID: 1}
	tools = records.RepoID{Forge: "github", ID: 1}
)

// trail is an audit trail that counts the entries read from it.
type trail struct {
	store.Store
	t    *testing.T
	tx   store.Tx
	now  time.Time
	read int
}

func newTrail(t *testing.T) *trail {
	t.Parallel()
	s, err := store.OpenFile(filepath.Join(t.TempDir(), "store"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return &trail{Store: s, t: t, now: start}
}

func (a *trail) Range(ctx context.Context, list string, span store.Span) ([]store.Entry, error) {
	entries, err := a.Store.Range(ctx, list, span)
	a.read += len(entries)
	return entries, err
}

func (a *trail) write(repo records.RepoID, number int, events ...gate.Event) {
	a.now = a.now.Add(time.Second)
	for i := range events {
		events[i].At = a.now
		if events[i].GateID == "" && events[i].Type != gate.EventCleared {
			events[i].GateID = fmt.Sprint(repo, number)
		}
	}
	records.Place{PullID: repo.Pull(number), Repository: "acme/" + repo.Forge}.Record(&a.tx, a.now, events...)
}

func (a *trail) compute(q Query) stats.Stats {
	a.t.Helper()
	if err := a.Commit(a.t.Context(), &a.tx); err != nil {
		a.t.Fatal(err)
	}
	a.tx, a.read = store.Tx{}, 0
	got, err := Compute(a.t.Context(), a, q)
	if err != nil {
		a.t.Fatal(err)
	}
	return got
}

func opened(cause gate.Cause, folder gate.Path) gate.Event {
	return gate.Event{Type: gate.EventOpened, To: gate.Waiting, Causes: []gate.Cause{cause}, Folders: []gate.Path{folder}}
}

func answered(what gate.EventType, waited gate.Seconds) gate.Event {
	return gate.Event{Type: what, From: gate.Waiting, Waited: &waited}
}

func TestEachGateCountsOnceByItsAnswer(t *testing.T) {
	a := newTrail(t)
	cleared, mass := gate.Event{Type: gate.EventCleared}, opened(gate.CauseThreshold, "src/")
	voided := mass
	voided.GateID = "voided by a push"
	unasked := opened(gate.CauseHold, "src/")
	unasked.Command = gate.Deny

	a.write(site, 1, cleared, cleared)
	a.write(site, 2, cleared)
	a.write(site, 3, voided, mass, answered(gate.EventApproved, 10), gate.Event{Type: gate.EventExpired, From: gate.Approved})
	a.write(site, 4, mass, answered(gate.EventApproved, 20), gate.Event{Type: gate.EventDenied, From: gate.Approved})
	a.write(site, 5, mass, answered(gate.EventNarrowed, 30), gate.Event{Type: gate.EventApproved, From: gate.Narrowed})
	a.write(site, 6, opened(gate.CauseProtected, ".github/"), answered(gate.EventExpired, 9000), cleared)
	a.write(site, 7, cleared, unasked, answered(gate.EventDenied, 0))
	a.write(site, 8, gate.Event{Type: gate.EventObserved, Causes: []gate.Cause{gate.CauseProtected}})
	a.write(site, 0, gate.Event{Type: "about no pull request"})

	want := stats.Summary{
		Figures: stats.Figures{PullRequests: 8, Gated: 6, GatedShare: new(0.75), Gates: 6, Approved: 1, Narrowed: 1, Denied: 2, Expired: 1,
			ApprovalRate: new(0.2), Median: new(gate.Seconds(20)), P90: new(gate.Seconds(30))},
		Causes:  []stats.Cause{{Cause: gate.CauseThreshold, Gates: 4}, {Cause: gate.CauseProtected, Gates: 2}, {Cause: gate.CauseHold, Gates: 1}},
		Folders: []stats.Folder{{Repository: "acme/gitea", Folder: "src/", Gates: 5}, {Repository: "acme/gitea", Folder: ".github/", Gates: 1}},
	}
	got := a.compute(Query{})
	whole := stats.Stats{Summary: want, Repositories: []stats.Repository{{Forge: site.Forge, ID: site.ID, Name: "acme/gitea", Summary: want}},
		Days: []stats.Day{{Date: "2027-01-01", Figures: want.Figures}}}
	if diff := cmp.Diff(whole, got); diff != "" {
		t.Error(diff)
	}
}

func TestAdviceStartsAt95PercentOf20(t *testing.T) {
	a := newTrail(t)
	for n := 1; n <= 19; n++ {
		a.write(site, n, opened(gate.CauseThreshold, "docs/"), answered(gate.EventApproved, gate.Seconds(n)))
	}
	if got := a.compute(Query{}); got.Advice != "" {
		t.Errorf("19 gates are too few, but: %s", got.Advice)
	}
	a.write(site, 20, opened(gate.CauseProtected, "ci/"), answered(gate.EventDenied, 20))
	got := a.compute(Query{})
	if !strings.Contains(got.Advice, "too often: 19 of 20") || !strings.Contains(got.Advice, `"threshold"`) || *got.Median != 10 || *got.P90 != 18 {
		t.Errorf("at 95%% of 20: %q, median %d, 90%% %d", got.Advice, *got.Median, *got.P90)
	}
	a.write(tools, 1, opened(gate.CauseProtected, "ci/"), answered(gate.EventDenied, 1))
	if got := a.compute(Query{}); got.Advice != "" || got.Repositories[0].Advice == "" || got.Repositories[1].Advice != "" {
		t.Errorf("the advice is for the one repository: %+v", got)
	}
}

func TestOnlyThePeriodIsRead(t *testing.T) {
	a := newTrail(t)
	for day := range 3 {
		a.now = start.AddDate(0, 0, day)
		for n := 1; n <= 600; n++ {
			a.write([]records.RepoID{site, tools}[n%2], 1000*day+n, gate.Event{Type: gate.EventCleared})
		}
	}
	q := Query{Since: start.AddDate(0, 0, 1), Until: start.AddDate(0, 0, 2)}
	for _, c := range []struct {
		repos []records.RepoID
		want  int
	}{{nil, 600}, {[]records.RepoID{tools}, 300}, {[]records.RepoID{}, 0}} {
		q.Repos = c.repos
		if got := a.compute(q); got.PullRequests != c.want || a.read != c.want || got.ApprovalRate != nil || got.Median != nil {
			t.Errorf("%v: read %d entries for %+v, want %d", c.repos, a.read, got.Figures, c.want)
		}
	}
}
