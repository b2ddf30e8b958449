package records

import (
	"fmt"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/store"
	"humangate/internal/reading"
)

// marksStore is a store in which the first error ends the test.
type marksStore struct {
	t *testing.T
	store.Store
}

func newMarksStore(t *testing.T) marksStore {
	s, err := store.OpenFile(filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	kept := marksStore{t, s}
	t.Cleanup(func() { kept.must(s.Close()) })
	return kept
}

func (s marksStore) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Error(err)
	}
}

func (s marksStore) marks(r Reader) map[reading.Mark]time.Time {
	marks, err := r.Marks(s.t.Context(), s)
	s.must(err)
	return marks
}

func nthMark(n int) reading.Mark { return reading.Mark(fmt.Sprint("mark-", n)) }

func TestMarksFromManyTabsAreAllKeptAndAreOnePersons(t *testing.T) {
	s, reader := newMarksStore(t), Reader{RepoID{"gitea", 7}, 5}
	s.must(reader.Mark(t.Context(), s, []reading.Mark{"undone"}))
	var tabs sync.WaitGroup
	tabs.Go(func() { s.must(reader.Unmark(t.Context(), s, []reading.Mark{"undone"})) })
	for n := range 12 {
		tabs.Go(func() { s.must(reader.Mark(t.Context(), s, []reading.Mark{nthMark(n)})) })
	}
	tabs.Wait()
	if marks := s.marks(reader); len(marks) != 12 || lo.HasKey(marks, "undone") {
		t.Errorf("the marks are %v", marks)
	}
	for _, other := range []Reader{{reader.Repo, 6}, {RepoID{"gitea", 8}, 5}, {RepoID{"github", 7}, 5}} {
		if marks := s.marks(other); len(marks) > 0 {
			t.Errorf("%v has %v", other, marks)
		}
	}
}

func TestTheOldestMarksGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, reader := newMarksStore(t), Reader{RepoID{"gitea", 7}, 5}
		s.must(reader.Mark(t.Context(), s, lo.Times(MaxMarks, nthMark)))
		s.must(reader.Mark(t.Context(), s, []reading.Mark{"next", "next", nthMark(1)}))
		marks := s.marks(reader)
		if len(marks) != MaxMarks || lo.HasKey(marks, nthMark(0)) || !marks["next"].After(marks[nthMark(1)]) {
			t.Errorf("%d marks, the first made at %v and the last at %v", len(marks), marks[nthMark(0)], marks["next"])
		}

		time.Sleep(MarkLifetime - time.Hour)
		s.must(reader.Mark(t.Context(), s, []reading.Mark{"late"}))
		time.Sleep(2 * time.Hour)
		if marks := s.marks(reader); len(marks) != 1 || !lo.HasKey(marks, "late") {
			t.Errorf("%d marks have outlived their time", len(marks)-1)
		}
	})
}
