package bot

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"humangate/bot/internal/metrics"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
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

func (brokenForge) Name() string                              { return "gitea" }
func (brokenForge) Self(context.Context) (gate.Person, error) { return gate.Person{ID: 1}, nil }
func (brokenForge) Quota(forge.Repo) (int, int)               { return 0, 0 }
func (brokenForge) PullURL(forge.Repo, int) string            { return "" }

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

// workUntilTheEnd commits tx, and has a bot's workers do what it schedules.
func workUntilTheEnd(t *testing.T, kept store.Store, f forge.Forge, tx *store.Tx) *bot {
	t.Helper()
	noError(t, kept.Commit(t.Context(), tx))
	b, err := assemble(parts{settings: &config.Server{Workers: 1}, store: kept, forges: []connection{{forge: f}},
		metrics: metrics.New(), log: slog.New(slog.DiscardHandler)})
	noError(t, err)
	stopped := make(chan struct{})
	t.Cleanup(func() { <-stopped })
	go func() {
		defer close(stopped)
		b.workers.Run(t.Context())
	}()
	return b
}

func TestALookThatPanicsOrNeverEndsShowsAsAnError(t *testing.T) {
	for cause, pull := range map[string]func(context.Context) error{
		"a fault in the bot": func(context.Context) error { synctest.Wait(); panic("a slip") },
		"it took over":       func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	} {
		synctest.Test(t, func(t *testing.T) {
			kept, repo := storeWithRepo(t)
			f := brokenForge{pull: pull, statuses: make(chan gate.Status, 1)}
			var tx store.Tx
			repo.Pull(3).Post(&tx, records.Note{At: time.Now(), Hint: &gate.Pull{Number: 3, Head: "abc", Target: "main"}})
			workUntilTheEnd(t, kept, f, &tx)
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
		var tx store.Tx
		tx.Put(string(repo.Pull(3).Decision()), []byte("{"))
		repo.Pull(3).InspectNow(&tx, time.Now())
		b := workUntilTheEnd(t, kept, brokenForge{}, &tx)
		synctest.Wait()
		page := httptest.NewRecorder()
		b.routes.ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
		if !strings.Contains(page.Body.String(), `reconcile_failures_total{forge="gitea"} 1`) {
			t.Error("the failure is not counted")
		}
	})
}

func TestAFailureWhoseTextKeepsChangingPostsOneStatus(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		kept, repo := storeWithRepo(t)
		f := brokenForge{statuses: make(chan gate.Status, 1000), pull: func(context.Context) error {
			return &fs.PathError{Op: "write", Path: "/data/tmp-" + rand.Text(), Err: syscall.ENOSPC}
		}}
		var tx store.Tx
		repo.Pull(3).Post(&tx, records.Note{At: time.Now(), Hint: &gate.Pull{Number: 3, Head: "abc", Target: "main"}})
		workUntilTheEnd(t, kept, f, &tx)
		time.Sleep(10 * time.Minute)
		if len(f.statuses) != 1 {
			t.Fatalf("%d statuses were posted", len(f.statuses))
		}
		if got := (<-f.statuses).Description; !strings.Contains(got, "disk is full") || strings.Contains(got, "/data") {
			t.Errorf("the status says %q", got)
		}
	})
}
