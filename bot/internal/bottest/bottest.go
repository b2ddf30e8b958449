// Package bottest sets up what the tests of the bot's packages need: the embedded
// store, a claimed job, and the fake forge with one repository.
package bottest

import (
	"context"
	"crypto/rand"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"humangate/bot/internal/live"
	"humangate/bot/internal/metrics"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/forge/git"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

// Log drops everything.
var Log = slog.New(slog.DiscardHandler)

// Scene is a store that knows one repository of a fake forge.
type Scene struct {
	fakeforge.Cast
	Repo    *fakeforge.Repo
	Known   records.Repo
	Forge   forge.Forge // as the bot sees it
	Source  *live.Source
	Store   store.Store
	Metrics *metrics.Metrics

	t *testing.T
}

// New returns a scene that ends with the test.
func New(t *testing.T, kind fakeforge.Kind) *Scene {
	t.Helper()
	kept, err := store.OpenFile(filepath.Join(t.TempDir(), "store.db"))
	Must(t, err)
	t.Cleanup(func() { Must(t, kept.Close()) })
	f := fakeforge.New(kind)
	client := f.Client(nil)
	s := &Scene{Cast: f.Cast, Repo: f.NewRepo(map[string]string{"README.md": "hello\n"}), Forge: client.Adapter(), Store: kept, Metrics: metrics.New(), t: t}
	s.Known = records.Repo{Forge: kind.Name, Repo: s.Repo.Ref()}
	s.Source = &live.Source{Forge: s.Forge, Metrics: s.Metrics, Git: Git(client)}
	s.Commit(s.Known.Save)
	return s
}

// Git returns the fake forge's objects as the bot fetches them.
func Git(client fakeforge.Client) live.Git {
	return func(ctx context.Context, want git.Want) (*live.Mirror, error) {
		objects, err := client.Fetch(ctx, want)
		if err != nil {
			return nil, err
		}
		return &live.Mirror{Objects: objects, Tips: objects.Tips, Release: func() {}}, nil
	}
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Commit stores what fill puts into a transaction.
func (s *Scene) Commit(fill func(*store.Tx)) {
	s.t.Helper()
	var tx store.Tx
	fill(&tx)
	Must(s.t, s.Store.Commit(s.t.Context(), &tx))
}

// Job returns a claimed job, from a queue of its own.
func (s *Scene) Job() *store.Job {
	s.t.Helper()
	queue := rand.Text()
	s.Commit(func(tx *store.Tx) { tx.Schedule(queue, "job", time.Now()) })
	job, err := s.Store.Claim(s.t.Context(), queue, time.Now(), nil)
	Must(s.t, err)
	return job
}

// Journal returns an empty journal of a pull request, under a job of its own.
func (s *Scene) Journal(number int) *records.Journal {
	return &records.Journal{ID: s.Known.ID().Pull(number), Job: s.Job(), Store: s.Store}
}

// Open has the agent open a pull request into main from a new branch with files.
func (s *Scene) Open(branch string, files map[string]string) (number int) {
	s.Repo.Push(s.Agent, branch, s.Repo.Commit(s.Repo.Tip("main"), files))
	return s.Repo.Open(s.Agent, branch, "main", false)
}

// Gate returns a gate of the first pull request, in a state, for the test to store.
func (s *Scene) Gate(state gate.State) records.Gate {
	return records.Gate{
		Place:  records.Place{PullID: s.Known.ID().Pull(1), Repository: s.Known.Repo.FullName()},
		Record: gate.Record{State: state, Pull: gate.Pull{Number: 1}, Gate: &gate.Gate{ID: strings.Repeat("a", 32)}},
	}
}

// Inbox returns the notes that wait for a pull request.
func (s *Scene) Inbox(number int) (notes []records.Note) {
	s.t.Helper()
	items, err := s.Known.ID().Pull(number).Inbox().Range(s.t.Context(), s.Store, store.Span{})
	Must(s.t, err)
	for _, item := range items {
		notes = append(notes, item.Value)
	}
	return notes
}

// Due takes from the work queue all jobs that are due within so long, the oldest first.
func (s *Scene) Due(within time.Duration) (jobs []records.Job) {
	s.t.Helper()
	for {
		claimed, err := s.Store.Claim(s.t.Context(), records.WorkQueue, time.Now().Add(within), nil)
		if Must(s.t, err); claimed == nil {
			return jobs
		}
		job, err := records.ParseJob(claimed.ID)
		Must(s.t, err)
		s.Commit(func(tx *store.Tx) { tx.Finish(claimed) })
		jobs = append(jobs, job)
	}
}
