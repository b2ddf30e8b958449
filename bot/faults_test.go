package bot

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"humangate/bot/internal/metrics"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/bot/internal/worker"
	"humangate/config"
	"humangate/forge"
	"humangate/gate"
)

// These are the faults that take too long for a story, or that no forge can cause.

var theRepo = forge.Repo{ID: 7, Owner: "acme", Name: "app", DefaultBranch: "main"}

// brokenForge takes statuses, and does something else when asked for a pull request.
type brokenForge struct {
	forge.Forge
	pull     func(context.Context) error
	statuses chan gate.Status
}

func (brokenForge) Name() string                                    { return "gitea" }
func (brokenForge) Self(context.Context) (gate.Person, error)       { return gate.Person{ID: 1}, nil }
func (brokenForge) Installed(context.Context) ([]forge.Repo, error) { return nil, nil }
func (brokenForge) Quota(forge.Repo) (int, int)                     { return 0, 0 }
func (brokenForge) PullURL(forge.Repo, int) string                  { return "" }

func (brokenForge) Remote(context.Context, forge.Repo) (forge.Remote, error) {
	return forge.Remote{}, errors.New("there is no git")
}

func (f brokenForge) Pull(ctx context.Context, repo forge.Repo, _ int) (forge.Repo, gate.Pull, error) {
	return repo, gate.Pull{}, f.pull(ctx)
}

func (f brokenForge) SetStatus(_ context.Context, _ forge.Repo, _, _ string, status gate.Status) error {
	f.statuses <- status
	return nil
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// storeWithRepo returns a store that knows theRepo.
func storeWithRepo(t *testing.T) (store.Store, records.RepoID) {
	t.Helper()
	kept, err := store.OpenFile(filepath.Join(t.TempDir(), "store.db"))
	noError(t, err)
	t.Cleanup(func() { noError(t, kept.Close()) })
	var tx store.Tx
	repo := records.Repo{Forge: "gitea", Repo: theRepo}
	repo.Save(&tx)
	noError(t, kept.Commit(t.Context(), &tx))
	return kept, repo.ID()
}

func replica(kept store.Store, f forge.Forge) *site {
	b := &bot{parts: parts{settings: &config.Server{}, store: kept, metrics: metrics.New(), log: slog.New(slog.DiscardHandler)}}
	s := &site{bot: b, connection: connection{forge: f}}
	b.sites = map[string]*site{f.Name(): s}
	return s
}

// workUntilTheEnd commits tx, and has a worker do what it schedules.
func workUntilTheEnd(t *testing.T, s *site, tx *store.Tx) {
	t.Helper()
	noError(t, s.store.Commit(t.Context(), tx))
	stopped := make(chan struct{})
	t.Cleanup(func() { <-stopped })
	go func() {
		defer close(stopped)
		worker.Pool{Store: s.store, Queue: records.WorkQueue, Size: 1, Log: s.log, Lane: repoLane, Work: s.work}.Run(t.Context())
	}()
}

func TestARunThatPanicsOrNeverEndsShowsAsAnError(t *testing.T) {
	for cause, pull := range map[string]func(context.Context) error{
		"a fault in the bot": func(context.Context) error { synctest.Wait(); panic("a slip") },
		"it took over":       func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	} {
		synctest.Test(t, func(t *testing.T) {
			kept, repo := storeWithRepo(t)
			f := brokenForge{pull: pull, statuses: make(chan gate.Status, 1)}
			var tx store.Tx
			repo.Pull(3).Post(&tx, records.Note{At: time.Now(), Hint: &gate.Pull{Number: 3, Head: "abc", Target: "main"}})
			workUntilTheEnd(t, replica(kept, f), &tx)
			select {
			case status := <-f.statuses:
				if status.Signal != gate.Error || !strings.Contains(status.Description, cause) || strings.Contains(status.Description, "slip") {
					t.Errorf("after %q the status is %+v", cause, status)
				}
			case <-time.After(16 * time.Minute):
				t.Errorf("%q never shows", cause)
			}
		})
	}
}

func TestADamagedRecordShowsInTheMetrics(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		kept, repo := storeWithRepo(t)
		s := replica(kept, brokenForge{})
		var tx store.Tx
		tx.Put(string(repo.Pull(3).Decision()), []byte("{"))
		repo.Pull(3).PostSweep(&tx, time.Now())
		workUntilTheEnd(t, s, &tx)
		synctest.Wait()
		page := httptest.NewRecorder()
		s.metrics.Handler().ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
		if !strings.Contains(page.Body.String(), `reconcile_failures_total{forge="gitea"} 1`) {
			t.Error("the failure is not counted")
		}
	})
}

func TestWhatOneReplicaForgetsNoOtherBringsBack(t *testing.T) {
	kept, repo := storeWithRepo(t)
	one, other := replica(kept, brokenForge{}), replica(kept, brokenForge{})
	enrolled := func() bool {
		t.Helper()
		noError(t, other.enrolAll(t.Context(), false))
		known, err := repo.Repo().Load(t.Context(), kept)
		noError(t, err)
		return known.Found()
	}
	if !enrolled() {
		t.Fatal("the repository is unknown from the start")
	}
	_, err := one.forgetRepo(t.Context(), OperatorQuestion{Repository: theRepo})
	if noError(t, err); enrolled() {
		t.Error("the other replica has brought it back")
	}
	var tx store.Tx
	repo.Sweep().Delete(&tx)
	if noError(t, kept.Commit(t.Context(), &tx)); !enrolled() {
		t.Error("an emptied store doesn't get it back")
	}
}
