package records

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

func formatOne[T any](value T) []byte { return fmt.Appendf(nil, `{"v":1,"data":%s}`, marshal(value)) }

// fillAsFormatOne stores pull requests that have had two gates and nine events each.
func (s *scene) fillAsFormatOne(pulls int) {
	s.commit(func(tx *store.Tx) {
		repo := Repo{here.Forge, forge.Repo{ID: here.ID, Owner: "acme", Name: "site"}}
		tx.Put(string(here.Repo()), formatOne(repo))
		tx.Add(string(Repos), here.RepoID.String(), formatOne(repo))
		for number := 1; number <= pulls; number++ {
			at, now := Place{here.Pull(number), here.Repository}, dawn.Add(time.Duration(number)*time.Hour)
			for version, ended := range []time.Time{now, {}} {
				g := &gate.Gate{ID: idOf(number, version)[:32], OpenedAt: now.Add(time.Duration(version)), EndedAt: ended}
				r := gate.Record{State: gate.Waiting, Gate: g, Change: editing(number%3*20, map[int]int{0: version})}
				summary := formatOne(Summary{Place: at, Record: gate.Record{State: r.State, Gate: g}, Title: "Tidy up"})
				tx.Put(string(at.Decision()), formatOne(r))
				tx.Put(string(GateByID(g.ID)), formatOne(storedGate{Place: at, Record: storedRecord{Record: r}}))
				tx.Add(string(Gates), ListingKey(*g), summary)
				tx.Add(string(at.Gates()), ListingKey(*g), summary)
			}
			stamp := uniqueStamp(now)
			for i := range 9 { // so that a batch lies across two pages
				for _, trail := range []Trail{Audit, at.Audit(), at.History()} {
					tx.Add(string(trail), eventKey(stamp, i), formatOne(Event{at, gate.Event{Type: gate.EventVoted, Why: fmt.Sprint(i)}}))
				}
			}
		}
		for trail, at := range map[Trail]Place{Audit: {}, here.Audit(): {PullID: here.Pull(0)}} {
			tx.Add(string(trail), Stamp(dawn)+"-restored-gitea", formatOne(Event{at, gate.Event{Type: gate.EventRestored}}))
		}
	})
}

// everything returns what readers get from the store, as JSON.
func (s *scene) everything(pulls int) string {
	ctx, all := s.t.Context(), []any{s.trail(Audit), s.trail(here.Audit())}
	for number := 1; number <= pulls; number += 7 {
		pull := here.Pull(number)
		record, err := pull.Decision().Get(ctx, s)
		must(s.t, err)
		all = append(all, record, s.trail(pull.History()))
		list, err := GatesOf(ctx, s, pull)
		must(s.t, err)
		for item, err := range list.Walk(ctx, s, store.Span{}) {
			if must(s.t, err); item.Value.PullID == pull {
				g, err := LoadListed(ctx, s, item)
				must(s.t, err)
				all = append(all, item, g)
			}
		}
	}
	return string(marshal(all))
}

var errDied = errors.New("the process died")

// beforeCommit calls a function before each commit, which fails with its error.
type beforeCommit struct {
	store.Store
	call func() error
}

func (b beforeCommit) Commit(ctx context.Context, tx *store.Tx) error {
	if err := b.call(); err != nil {
		return err
	}
	return b.Store.Commit(ctx, tx)
}

func (s *scene) migrate(call func() error) (Migration, error) {
	ctx, kept := s.t.Context(), beforeCommit{s, call}
	lock, err := s.Lock(ctx, "test")
	must(s.t, err)
	defer lock.Unlock()
	if _, err := Fence(ctx, kept); err != nil {
		return Migration{}, err
	}
	return Migrate(ctx, kept, lock, func(Migration) {})
}

func TestAMigrationCanEndAfterAnyTransactionAndReadersSeeNoChange(t *testing.T) {
	const pulls = 60
	s := newScene(t)
	s.fillAsFormatOne(pulls)
	want, runs := s.everything(pulls), 0
	for err := errDied; errors.Is(err, errDied); runs++ {
		commits := 0
		_, err = s.migrate(func() error {
			if commits++; commits > max(1, runs-4) { // passing over converted records takes some too
				return errDied
			}
			return nil
		})
		same(t, want, s.everything(pulls))
		if done, _ := Migrated(t.Context(), s); done != (err == nil) || runs > 50 {
			t.Fatalf("after %d runs and %v, migrated is %t", runs, err, done)
		}
	}
	if runs < 6 {
		t.Errorf("it took only %d transactions", runs)
	}
	for _, item := range s.items() {
		if isOld(item.Value) && !strings.Contains(item.Key, "restored") {
			t.Errorf("%s %s is still in format 1", item.In, item.Key)
		}
	}
	s.checkPieces()
	s.commit(func(tx *store.Tx) { AccountingOf(here.RepoID).Put(tx, Accounting{Through: time.Now()}) })
	same(t, pulls, s.drop(time.Now()))
}

func TestAMigrationUndoesNothingThatALookStoresMeanwhile(t *testing.T) {
	for at := 1; at <= 4; at++ {
		s, commits := newScene(t), 0
		s.fillAsFormatOne(3)
		var out gate.Outcome
		_, err := s.migrate(func() error {
			if commits++; commits == at {
				out = s.look(editing(50, nil))
			}
			return nil
		})
		must(t, err)
		record, err := here.Decision().Get(t.Context(), s)
		must(t, err)
		same(t, out.Record, record)
		same(t, out.Ended[0], s.gate(out.Ended[0].Gate.ID).Record)
	}
}

func TestADamagedValueKeepsNoOtherInFormatOne(t *testing.T) {
	s := newScene(t)
	s.fillAsFormatOne(3)
	s.commit(func(tx *store.Tx) { tx.Put(string(GateByID(idOf(1, 0)[:32])), []byte(`{"v":1,`)) })
	done, err := s.migrate(func() error { return nil })
	must(t, err)
	listed, err := here.ownGates().Range(t.Context(), s, store.Span{})
	if must(t, err); len(done.Unreadable) != 1 || len(listed) != 2 {
		t.Errorf("it says %v, and another pull request has the gates %v", done.Unreadable, listed)
	}
}

func TestAnEventWhoseBatchIsGoneIsAnError(t *testing.T) {
	s := newScene(t)
	s.look(editing(12, nil))
	stamp, _ := splitEventKey(s.trail(Audit)[0].Key)
	s.commit(batchOf(stamp).Delete)
	if _, err := Audit.Range(t.Context(), s, store.Span{}); !errors.Is(err, ErrDamaged) {
		t.Error("got", err)
	}
}
