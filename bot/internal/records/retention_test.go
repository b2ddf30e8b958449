package records

import (
	"errors"
	"slices"
	"testing"
	"time"

	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

func (s *scene) drop(before time.Time) int {
	s.t.Helper()
	dropped, err := DropFiles(s.t.Context(), s, before)
	must(s.t, err)
	return dropped
}

func (s *scene) trail(t Trail) []Item[Event] {
	s.t.Helper()
	events, err := t.Range(s.t.Context(), s, store.Span{})
	must(s.t, err)
	return events
}

func TestOnlyGatesThatEndedLongEnoughAgoLoseTheirFiles(t *testing.T) {
	s := newScene(t)
	s.look(editing(100, nil))
	old := s.look(editing(100, map[int]int{1: 1})).Ended[0]
	last := s.look(editing(100, map[int]int{1: 2}))
	trail := s.trail(Audit)
	if dropped := s.drop(s.now); dropped != 1 || s.drop(s.now) != 0 {
		t.Fatal("dropped", dropped)
	}
	g := s.gate(old.Gate.ID)
	if g.DroppedAt.IsZero() || slices.ContainsFunc(g.Record.Change.Files, func(f gate.File) bool { return f.Path != "" || f.Rows != nil }) {
		t.Errorf("the old gate is %+v", g)
	}
	same(t, old.Change.Arithmetic(), g.Record.Change.Arithmetic())
	same(t, last.Ended[0], s.gate(last.Ended[0].Gate.ID).Record)
	same(t, last.Record, s.gate(last.Record.Gate.ID).Record)
	same(t, trail, s.trail(Audit))
	listed, err := LoadListed(t.Context(), s, Item[Listing]{Key: ListingKey(*old.Gate)})
	must(t, err)
	same(t, "Tidy up", listed.Title)
}

func TestAClosedPullRequestShrinksAndIsAskedAboutAgainIfReopened(t *testing.T) {
	s, change := newScene(t), editing(1000, nil)
	s.look(change)
	was := s.look(change, closed).Record
	s.drop(s.now.Add(time.Second))
	if size := s.size(); size > 6000 {
		t.Error("it still takes", size)
	}
	now := s.look(change, closed).Record
	same(t, gate.DenialKey("main", was.Change), gate.DenialKey("main", now.Change))
	same(t, was.Change.Arithmetic(), now.Change.Arithmetic())
	same(t, was.Card(gate.View{}), now.Card(gate.View{}))
	if again := s.look(change).Record; again.State != gate.Waiting || again.Before != nil {
		t.Errorf("reopened, it is %s, and compared with %v", again.State, again.Before)
	} else {
		same(t, change, s.gate(again.Gate.ID).Record.Change)
	}
}

func TestFilesStayUntilTheirLandingIsAccountedFor(t *testing.T) {
	s := newScene(t)
	s.commit(Repo{here.Forge, forge.Repo{ID: here.ID}}.Save)
	s.look(editing(12, nil))
	s.look(editing(12, nil), func(f *gate.Facts) { f.Pull.Closed, f.Pull.Merged = true, true })
	for want, through := range []time.Time{s.now, s.now.Add(time.Second)} {
		s.commit(func(tx *store.Tx) { AccountingOf(here.RepoID).Put(tx, Accounting{Through: through}) })
		same(t, want, s.drop(s.now.Add(time.Hour)))
	}
}

func TestAGateThatIsResumedKeepsItsFiles(t *testing.T) {
	for _, dropFirst := range []bool{false, true} {
		s := newScene(t)
		live := s.look(editing(100, nil)).Record
		suspended := s.gate(live.Gate.ID)
		suspended.Record.Gate.EndedAt = s.now
		if s.commit(suspended.Save); dropFirst {
			same(t, 1, s.drop(s.now.Add(time.Hour)))
		}
		d, err := here.Decision().Load(t.Context(), s)
		must(t, err)
		s.commit(func(tx *store.Tx) {
			must(t, d.Save(t.Context(), s, tx, Revision{Place: here, Record: d.Value, Relist: true}))
		})
		same(t, 0, s.drop(s.now.Add(time.Hour)))
		same(t, Gate{Place: here, Record: live}, s.gate(live.Gate.ID))
	}
}

func TestALookThatRetentionOvertakesStartsAgain(t *testing.T) {
	s := newScene(t)
	s.look(editing(100, nil))
	s.look(editing(100, nil), closed)
	reopening, _ := s.prepare(editing(100, nil)) // it counts on the pieces that the record had
	s.drop(s.now)
	if err := s.Commit(t.Context(), reopening); !errors.Is(err, store.ErrConflict) {
		t.Error("the look got", err)
	}
}

func TestAGateThatWaitsForItsLandingCostsNoReadOfItsFiles(t *testing.T) {
	s := newScene(t)
	s.commit(Repo{here.Forge, forge.Repo{ID: here.ID}}.Save)
	s.look(editing(100, nil))
	s.look(editing(100, nil), closed)
	for _, item := range s.items() {
		if kind(item.Key) == "piece/" {
			s.commit(func(tx *store.Tx) { tx.Delete(item.Key) }) // so that reading one is an error
		}
	}
	same(t, 0, s.drop(s.now.Add(time.Hour)))
}
