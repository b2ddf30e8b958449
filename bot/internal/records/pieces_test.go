package records

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"humangate/bot/internal/store"
	"humangate/gate"
)

var (
	here = Place{RepoID{"gitea", 7}.Pull(3), "acme/site"}
	dawn = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
)

type fataler interface {
	Helper()
	Fatal(args ...any)
}

func must(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scene is a store, and a pull request that is judged by the default policy.
type scene struct {
	t *testing.T
	store.Store
	now time.Time
}

func newScene(t *testing.T) *scene {
	s, err := store.OpenFile(filepath.Join(t.TempDir(), "store.db"))
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return &scene{t, s, dawn}
}

func idOf(of ...any) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, of...)))[:40] }

// editing returns a change of so many files, in which those with a version have other content.
func editing(files int, versions map[int]int) gate.Change {
	var rows []gate.Row
	for i := range files {
		rows = append(rows, gate.Row{OldMode: "100644", NewMode: "100644", OldID: idOf("old", i), NewID: idOf(i, versions[i]),
			Path: gate.Path(fmt.Sprintf("src/part-%d/file-%d.go", i%17, i))})
	}
	return gate.Classify(gate.DefaultPolicy(), rows, nil, nil)
}

func (s *scene) commit(fill func(*store.Tx)) {
	s.t.Helper()
	var tx store.Tx
	fill(&tx)
	must(s.t, s.Commit(s.t.Context(), &tx))
}

// prepare returns the transaction of a look, a minute after the last.
func (s *scene) prepare(c gate.Change, edits ...func(*gate.Facts)) (*store.Tx, gate.Outcome) {
	s.t.Helper()
	s.now = s.now.Add(time.Minute)
	was, err := here.Decision().Load(s.t.Context(), s)
	must(s.t, err)
	f := gate.Facts{Policy: gate.DefaultPolicy(), DefaultBranch: "main", Change: c, Seed: idOf(s.now),
		Pull: gate.Pull{Number: 3, Author: gate.Person{ID: 5, Login: "agent"}, Head: idOf(c.Hash), From: "work", Target: "main"}}
	for _, edit := range edits {
		edit(&f)
	}
	tx, out := &store.Tx{}, gate.Decide(was.Value, f, nil, s.now)
	must(s.t, was.Save(s.t.Context(), s, tx, Revision{Place: here, Title: "Tidy up", Record: out.Record, Ended: out.Ended}))
	here.Record(tx, s.now, out.Events...)
	return tx, out
}

func (s *scene) look(c gate.Change, edits ...func(*gate.Facts)) gate.Outcome {
	s.t.Helper()
	tx, out := s.prepare(c, edits...)
	must(s.t, s.Commit(s.t.Context(), tx))
	return out
}

func closed(f *gate.Facts)   { f.Pull.Closed = true }
func observed(f *gate.Facts) { f.Policy.Observe = true }

func (s *scene) items() (all []store.Item) {
	s.t.Helper()
	must(s.t, s.Snapshot(s.t.Context(), nil, func(item store.Item) error { all = append(all, item); return nil }))
	return all
}

func (s *scene) size() (bytes int) {
	for _, item := range s.items() {
		bytes += len(item.In) + len(item.Key) + len(item.Value)
	}
	return bytes
}

func (s *scene) gate(id string) Gate {
	s.t.Helper()
	g, err := GateByID(id).Get(s.t.Context(), s)
	must(s.t, err)
	return g
}

// checkPieces fails the test unless the store has just those pieces that something needs.
func (s *scene) checkPieces() {
	s.t.Helper()
	stored, needed := map[string]bool{}, map[string]bool{}
	for _, item := range s.items() {
		var p pieces
		switch kind(item.In + item.Key) {
		case "piece/":
			stored[item.Key[strings.LastIndex(item.Key, "/")+1:]] = true
		case "gate/":
			g, _, err := decode[storedGate](item.Key, item.Value)
			must(s.t, err)
			p = g.Record.Pieces
		case "decision/":
			r, _, err := decode[storedRecord](item.Key, item.Value)
			must(s.t, err)
			p = r.Pieces
		}
		for _, sum := range p.sums() {
			needed[sum] = true
		}
	}
	if diff := cmp.Diff(needed, stored); diff != "" {
		s.t.Fatalf("pieces (-needed +stored):\n%s", diff)
	}
}

func same[T any](t fataler, want, got T) {
	t.Helper()
	if w, g := string(marshal(want)), string(marshal(got)); w != g {
		t.Fatal(fmt.Sprintf("%.3000s", cmp.Diff(w, g)))
	}
}

func TestAnyRecordComesBackAsItWasStored(t *testing.T) {
	s := newScene(t)
	rapid.Check(t, func(t *rapid.T) {
		path := rapid.SampledFrom([]gate.Path{"", "a", "a/b", "b", "\xff", `"q"`, "c", "d", "e"})
		row := rapid.Custom(func(t *rapid.T) gate.Row {
			return gate.Row{NewID: rapid.StringMatching(`[ab]`).Draw(t, "id"), Path: path.Draw(t, "path")}
		})
		file := rapid.Custom(func(t *rapid.T) gate.File {
			return gate.File{Path: path.Draw(t, "path"), From: path.Draw(t, "from"), Hashed: rapid.Bool().Draw(t, "hashed"), Rows: rapid.SliceOfN(row, 0, 2).Draw(t, "rows")}
		})
		length := rapid.SampledFrom([]int{0, inlineUpTo, inlineUpTo + 1, longestPiece + 9})
		some := func(name string) []gate.Row {
			n := length.Draw(t, name)
			return rapid.SliceOfN(row, n, n).Draw(t, name)
		}
		n := length.Draw(t, "files")
		r := gate.Record{Change: editing(length.Draw(t, "usual"), nil), Before: &gate.Version{Rows: some("before")}, Gate: &gate.Gate{Part: some("part")}}
		r.Change.Files = append(r.Change.Files, rapid.SliceOfN(file, n, n).Draw(t, "odd")...)
		want := string(marshal(r))
		s.commit(func(tx *store.Tx) { here.Decision().Put(tx, r) })
		got, err := here.Decision().Get(context.Background(), s)
		must(t, err)
		same(t, r, got)
		same(t, want, string(marshal(r))) // storing it has not changed it
	})
}

func TestAPushStoresLittleMoreThanWhatItChanges(t *testing.T) {
	for _, c := range []struct{ files, first, push int }{{12, 6500, 3400}, {1000, 130_000, 15_000}} {
		s, versions := newScene(t), map[int]int{}
		s.look(editing(c.files, nil))
		size := s.size()
		if t.Log(c.files, "files take", size); size > c.first {
			t.Errorf("that is over %d", c.first)
		}
		for push := range 4 {
			versions[push*3]++
			s.look(editing(c.files, versions))
			grown := s.size() - size
			if t.Log("a push takes", grown); grown > c.push {
				t.Errorf("that is over %d", c.push)
			}
			size += grown
		}
	}
}

func TestALookAtTheSameChangeWritesNothing(t *testing.T) {
	s := newScene(t)
	s.look(editing(200, nil))
	if tx, _ := s.prepare(editing(200, nil)); !reflect.DeepEqual(*tx, store.Tx{}) {
		t.Errorf("it writes %.300s", fmt.Sprint(*tx))
	}
}

func TestThroughAnyHistoryGatesStayWholeAndNoPieceIsLeftOver(t *testing.T) {
	for seed := range uint64(8) {
		s, gates, r := newScene(t), map[string]gate.Record{}, rand.New(rand.NewPCG(seed, 0))
		for range 20 {
			c := editing([]int{1, 12, 60, 60}[r.IntN(4)], map[int]int{0: r.IntN(3)})
			var out gate.Outcome
			switch r.IntN(5) {
			case 0:
				out = s.look(c, closed)
			case 1:
				out = s.look(c, observed)
			case 2:
				s.drop(s.now.Add(-time.Minute))
			default:
				out = s.look(c)
			}
			for _, record := range append(out.Ended, out.Record) {
				if record.Gate != nil {
					gates[record.Gate.ID] = record
				}
			}
			s.checkPieces()
		}
		for id, want := range gates {
			if g := s.gate(id); g.DroppedAt.IsZero() {
				same(t, want, g.Record)
			}
		}
	}
}

func TestAPieceThatIsMissingOrAlteredIsAnError(t *testing.T) {
	for want, harm := range map[error]func(Key[piece], *store.Tx){
		errMissing:  Key[piece].Delete,
		errWrongSum: func(key Key[piece], tx *store.Tx) { key.Put(tx, piece{}) },
	} {
		s := newScene(t)
		id := s.look(editing(100, nil)).Record.Gate.ID
		d, err := here.Decision().Load(t.Context(), s)
		must(t, err)
		s.commit(func(tx *store.Tx) { harm(pieceOf(here.PullID, d.head.Value.Pieces.Rows[0]), tx) })
		_, decisionErr := here.Decision().Get(t.Context(), s)
		_, gateErr := GateByID(id).Get(t.Context(), s)
		if !errors.Is(decisionErr, want) || !errors.Is(gateErr, want) || !errors.Is(gateErr, ErrDamaged) {
			t.Errorf("want %q, got %v and %v", want, decisionErr, gateErr)
		}
	}
}

// overtaken lets a writer go first, once, when many records are about to be read.
type overtaken struct {
	store.Store
	by func()
}

func (o *overtaken) Read(ctx context.Context, keys, lists []string) (store.Batch, error) {
	if by := o.by; by != nil {
		o.by = nil
		by()
	}
	return o.Store.Read(ctx, keys, lists)
}

func TestAReaderWhosePiecesGoReadsTheNextRecord(t *testing.T) {
	s, next := newScene(t), editing(100, map[int]int{1: 1})
	s.look(editing(100, nil), observed)
	got, err := here.Decision().Get(t.Context(), &overtaken{s, func() { s.look(next, observed) }})
	must(t, err)
	same(t, next, got.Change)
}

func TestAPieceIsNotDeletedUnderAGateThatIsBeingStored(t *testing.T) {
	s := newScene(t)
	earlier := s.look(editing(100, nil), observed).Record
	tx, _ := s.prepare(editing(100, map[int]int{1: 1}), observed)
	earlier.Gate = &gate.Gate{ID: "abc", EndedAt: dawn}
	s.commit(Gate{Place: here, Record: earlier}.Save) // as a migration does
	if err := s.Commit(t.Context(), tx); !errors.Is(err, store.ErrConflict) {
		t.Fatal("the look got", err)
	}
	s.look(editing(100, map[int]int{1: 1}), observed)
	same(t, earlier, s.gate("abc").Record)
}
