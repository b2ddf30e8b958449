package reconcile

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"humangate/bot/internal/bottest"
	"humangate/bot/internal/people"
	"humangate/bot/internal/pins"
	"humangate/bot/internal/records"
	"humangate/bot/internal/status"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/forge/git"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

var errBroken = errors.New("it is broken")

// broken is a forge and a store of which one method, named by its value, fails.
type (
	broken      string
	brokenForge struct {
		forge.Forge
		*broken
	}
	brokenStore struct {
		store.Store
		*broken
	}
)

func (f brokenForge) Pull(ctx context.Context, repo forge.Repo, number int) (forge.Repo, gate.Pull, error) {
	if *f.broken == "Pull" {
		return repo, gate.Pull{}, errBroken
	}
	return f.Forge.Pull(ctx, repo, number)
}

func (f brokenForge) SetStatus(ctx context.Context, repo forge.Repo, commit, name string, s gate.Status) error {
	if *f.broken == "SetStatus" {
		return errBroken
	}
	return f.Forge.SetStatus(ctx, repo, commit, name, s)
}

func (f brokenForge) CreateComment(ctx context.Context, repo forge.Repo, number int, body string) (int64, error) {
	if *f.broken == "CreateComment" {
		return 0, errBroken
	}
	return f.Forge.CreateComment(ctx, repo, number, body)
}

func (s brokenStore) Read(ctx context.Context, keys, lists []string) (store.Batch, error) {
	if *s.broken == "Read" {
		return store.Batch{}, errBroken
	}
	return s.Store.Read(ctx, keys, lists)
}

func (s brokenStore) Commit(ctx context.Context, tx *store.Tx) error {
	if *s.broken == "Commit" {
		return errBroken
	}
	return s.Store.Commit(ctx, tx)
}

// scene is a gated pull request, and a Reconciler with no server and no workers.
type scene struct {
	*bottest.Scene
	reconciler *Reconciler
	id         records.PullID
	broken     broken
}

func inScene(t *testing.T, tell func(*testing.T, *scene)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &scene{Scene: bottest.New(t, fakeforge.Gitea)}
		f, kept := brokenForge{s.Forge, &s.broken}, brokenStore{s.Store, &s.broken}
		s.Source.Forge, s.id = f, s.Known.ID().Pull(s.Open("topic", map[string]string{"CODEOWNERS": "* @someone\n"}))
		s.reconciler = New(Options{Forge: f, Source: s.Source, People: people.New(f, s.Source, kept, time.Hour), Store: kept,
			Pins:     pins.New(f, pins.Sites{}, nil, kept, bottest.Log),
			Statuses: status.Publisher{Forge: f, Store: kept, Log: bottest.Log}, Links: Links{Pull: f.PullURL}, Metrics: s.Metrics, Log: bottest.Log,
			Notify: func(*store.Tx, records.PullID, gate.Record, gate.Record) {}, ServerPolicy: gate.DefaultPolicy(), Sweep: time.Hour})
		tell(t, s)
	})
}

// look runs the job once, and checks the status that it leaves.
func (s *scene) look(t *testing.T, want gate.Signal) {
	t.Helper()
	bottest.Must(t, s.reconciler.Run(t.Context(), s.Job(), s.id))
	if got := s.Repo.Status(s.Repo.Pull(s.id.Number).Head, "humangate"); got.Signal != want {
		t.Fatalf("the status is %+v, want %s", got.Status, want)
	}
}

func (s *scene) approve(t *testing.T) {
	t.Helper()
	record, err := s.id.Decision().Get(t.Context(), s.Store)
	bottest.Must(t, err)
	command, _ := gate.ParseCommand("/approve " + record.Gate.Digest)
	s.Commit(func(tx *store.Tx) {
		s.id.PostInput(tx, gate.Input{ID: "review/1", At: time.Now(), By: s.Maintainer, Via: gate.ViaReview, Command: &command})
	})
}

func TestAnErrorsTypeSaysWhichStepFailed(t *testing.T) {
	for method, want := range map[broken]error{
		"Read": loadError{}, "Pull": gatherError{}, "Commit": saveError{}, "SetStatus": publishError{}, "CreateComment": publishError{},
	} {
		inScene(t, func(t *testing.T, s *scene) {
			s.broken = method
			err := s.reconciler.reconcile(t.Context(), s.Job(), s.id)
			_, inComments := errors.AsType[commentError](err)
			if fmt.Sprintf("%T", err) != fmt.Sprintf("%T", want) || !errors.Is(err, errBroken) || inComments != (method == "CreateComment") {
				t.Errorf("with %s broken: a %T, %v", method, err, err)
			}
			if posted := len(s.Repo.Statuses()) > 0; posted != inComments {
				t.Errorf("with %s broken, a status is posted: %t", method, posted)
			}
		})
	}
}

func TestAFailureShowsOnceItLastsAndUsesUpNoCommand(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.look(t, gate.Failure)
		s.approve(t)
		s.broken = "Pull"
		s.look(t, gate.Failure)
		time.Sleep(lasting)
		s.Due(time.Hour)
		if s.look(t, gate.Error); len(s.Due(time.Minute)) != 1 {
			t.Error("it is not tried again")
		}
		s.broken = ""
		s.look(t, gate.Success)
	})
}

func TestARedVerdictSaysWhyItHasNoCardUntilItHasOne(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.broken = "CreateComment"
		s.look(t, gate.Failure)
		time.Sleep(lasting)
		s.look(t, gate.Error)
		if s.look(t, gate.Error); len(s.Repo.Statuses()) != 2 {
			t.Errorf("the status flickers: %+v", s.Repo.Statuses())
		}
		s.broken = ""
		if s.look(t, gate.Failure); len(s.Repo.Comments(s.id.Number)) != 1 {
			t.Error("there is not one card")
		}
	})
}

func TestWhenAFailureIsTriedAgainAndShown(t *testing.T) {
	const sweep = 5 * time.Minute
	now := time.Now()
	limited := &forge.LimitedError{Until: now.Add(time.Hour)}
	for name, c := range map[string]struct {
		why      error
		age      time.Duration
		apiWorks bool
		next     time.Duration
		show     bool
	}{
		"new":                        {errBroken, 0, true, time.Second / 2, false},
		"lasting":                    {errBroken, 16 * time.Second, true, 4 * time.Second, true},
		"old":                        {errBroken, time.Hour, true, time.Minute, true},
		"a conflict after an outage": {store.ErrConflict, time.Hour, true, time.Second / 2, true},
		"only a push can end it":     {git.ErrNoMergeBase, 0, true, sweep, true},
		"a limit on git alone":       {limited, 0, true, time.Hour, true},
		"a limit on the API as well": {limited, time.Minute, false, time.Hour, false},
	} {
		if plan := planRetry(gatherError{undecided{cause: cause{c.why}}}, now.Add(-c.age), now, sweep, c.apiWorks); plan.next.Sub(now) != c.next || plan.show != c.show {
			t.Errorf("%s: again in %s, shown %t", name, plan.next.Sub(now), plan.show)
		}
	}
}

func TestAMergeThatGitShowsFirstKeepsTheStateThatItWasMadeIn(t *testing.T) {
	for state, signal := range map[gate.State]gate.Signal{gate.Waiting: gate.Failure, gate.Approved: gate.Success} {
		inScene(t, func(t *testing.T, s *scene) {
			if s.look(t, gate.Failure); state == gate.Approved {
				s.approve(t)
				s.look(t, signal)
			}
			s.Repo.Push(s.Admin, "main", s.Repo.Pull(s.id.Number).Head)
			time.AfterFunc(mergeLag/2, func() { s.Repo.Merge(s.Admin, s.id.Number) })
			s.look(t, signal)
			time.Sleep(time.Minute)
			s.look(t, signal)
			record, err := s.id.Decision().Get(t.Context(), s.Store)
			if bottest.Must(t, err); record.MergedAs != state || len(record.Change.Files) != 1 {
				t.Errorf("merged while %s, it is stored as merged while %q, with %d files", state, record.MergedAs, len(record.Change.Files))
			}
		})
	}
}

func TestAPullRequestWhoseChangeLandedAnotherWayIsClear(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.look(t, gate.Failure)
		s.Repo.Push(s.Admin, "main", s.Repo.Pull(s.id.Number).Head)
		s.look(t, gate.Success)
	})
}
