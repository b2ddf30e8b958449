package fanout

import (
	"slices"
	"testing"
	"time"

	"humangate/bot/internal/bottest"
	"humangate/bot/internal/mergequeue"
	"humangate/bot/internal/records"
	"humangate/bot/internal/status"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

// dispatch has a note dealt with. It returns the pull requests that were queued, and how many notes are left.
func dispatch(t *testing.T, s *bottest.Scene, traits forge.Traits, note records.RepoNote) (queued []int, left int) {
	t.Helper()
	id, statuses := s.Known.ID(), status.Publisher{Forge: s.Forge, Store: s.Store, Log: bottest.Log}
	queuer, _ := s.Forge.(forge.Queuer)
	d := Dispatcher{Traits: traits, Source: s.Source, Statuses: statuses, Store: s.Store, Metrics: s.Metrics, Log: bottest.Log,
		Queues: mergequeue.Tracker{Forge: queuer, Source: s.Source, Statuses: statuses, Store: s.Store, ServerPolicy: gate.DefaultPolicy()}}
	note.Event.Repo = s.Known.Repo
	s.Commit(func(tx *store.Tx) { id.PostRepoNote(tx, note, time.Now()) })
	bottest.Must(t, d.Run(t.Context(), s.Job(), id))
	for _, job := range s.Due(0) {
		if job.Task == records.TaskPull {
			queued = append(queued, job.Number)
		}
	}
	slices.Sort(queued)
	inbox, err := id.RepoInbox().Range(t.Context(), s.Store, store.Span{})
	bottest.Must(t, err)
	return queued, len(inbox)
}

func TestWhomANoteConcerns(t *testing.T) {
	moved := func(branch string) records.RepoNote {
		return records.RepoNote{Event: forge.Event{Kind: forge.BranchMoved, Branch: branch}}
	}
	for name, c := range map[string]struct {
		traits   forge.Traits
		note     records.RepoNote
		want     []int
		rechecks int
	}{
		"the default branch":       {forge.Traits{RetargetsSilently: true}, moved("main"), []int{1, 2, 3}, 0},
		"a target":                 {forge.Traits{}, moved("release"), []int{3}, 0},
		"with silent retargeting":  {forge.Traits{RetargetsSilently: true}, moved("release"), []int{3}, 3},
		"a branch that is neither": {forge.Traits{RetargetsSilently: true}, moved("topic"), nil, 0},
		"a denial":                 {forge.Traits{}, records.RepoNote{Denied: "same"}, []int{2}, 0},
	} {
		s := bottest.New(t, fakeforge.Gitea)
		s.Commit(func(tx *store.Tx) {
			for _, open := range []records.Open{{Number: 1, Target: "main", DenialKey: "same"}, {Number: 2, Target: "main", DenialKey: "same"}, {Number: 3, Target: "release"}} {
				open.Save(tx, s.Known.ID())
			}
			records.Denial(s.Known.ID(), "same").Put(tx, &gate.Denial{Number: 1})
		})
		if queued, left := dispatch(t, s, c.traits, c.note); !slices.Equal(queued, c.want) || left != c.rechecks {
			t.Errorf("%s: queued %v with %d rechecks, want %v with %d", name, queued, left, c.want, c.rechecks)
		}
	}
}

func TestAForgedGreenIsTakenBackUnderAnyNameThatTheForgeTakesForTheBots(t *testing.T) {
	for _, c := range []struct {
		kind    fakeforge.Kind
		context string
		want    gate.Signal
	}{
		{fakeforge.Gitea, "humangate", gate.Pending}, {fakeforge.Gitea, "HumanGate", gate.Success},
		{fakeforge.GitHub, "HumanGate", gate.Pending}, {fakeforge.GitHub, "humangate/build", gate.Success},
	} {
		s := bottest.New(t, c.kind)
		tip := s.Repo.Tip("main")
		s.Repo.PostStatus(s.Writer, tip, c.context, gate.Success)
		dispatch(t, s, c.kind.Traits, records.RepoNote{Event: forge.Event{Kind: forge.StatusPosted, Sender: s.Writer, Commit: tip, Context: c.context}})
		if got := s.Repo.Status(tip, c.context).Signal; got != c.want {
			t.Errorf("%s on %s is %s, want %s", c.context, c.kind.Name, got, c.want)
		}
	}
}

func TestAGroupQueuesItsMembersOrIsRed(t *testing.T) {
	s := bottest.New(t, fakeforge.GitHub)
	first, second := s.Open("one", map[string]string{"one": "1"}), s.Open("two", map[string]string{"two": "2"})
	s.Repo.Enqueue(s.Agent, first) // its delivery is lost
	group := s.Repo.Enqueue(s.Agent, second)
	if queued, _ := dispatch(t, s, forge.Traits{}, records.RepoNote{Event: forge.Event{Kind: forge.GroupQueued, Group: group}}); !slices.Equal(queued, []int{first, second}) {
		t.Errorf("queued %v", queued)
	}
	astray := forge.Group{Head: s.Repo.Pull(second).Head, Base: s.Repo.Pull(first).Head, Target: "main", Number: second}
	dispatch(t, s, forge.Traits{}, records.RepoNote{Event: forge.Event{Kind: forge.GroupQueued, Group: astray}})
	if got := s.Repo.Status(astray.Head, "humangate"); got.Signal != gate.Failure {
		t.Errorf("a group that is not built on its target has %+v", got)
	}
}
