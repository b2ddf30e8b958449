package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"humangate/forge/forgetest"
)

var t0 = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

func at(seconds int) time.Time { return t0.Add(time.Duration(seconds) * time.Second) }

// subject is a store under test. Its helpers fail the test on any error.
type subject struct {
	Store
	t    *testing.T
	ctx  context.Context
	open func() (Store, error)
}

func newSubject(t *testing.T, open func() (Store, error)) *subject {
	t.Helper()
	s, err := open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return &subject{s, t, t.Context(), open}
}

func onFile(t *testing.T, path string) *subject {
	t.Helper()
	return newSubject(t, func() (Store, error) { return OpenFile(path) })
}

// onBoth is the one suite: it runs a test on each store, empty.
func onBoth(t *testing.T, test func(*testing.T, *subject)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		test(t, onFile(t, filepath.Join(t.TempDir(), "new", "store.db")))
	})
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		test(t, startRedis(t).store(longLease))
	})
}

func (s *subject) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *subject) try(build func(*Tx)) error {
	var tx Tx
	build(&tx)
	return s.Commit(s.ctx, &tx)
}

func (s *subject) do(build func(*Tx)) {
	s.t.Helper()
	s.ok(s.try(build))
}

func (s *subject) refuses(want error, build func(*Tx)) {
	s.t.Helper()
	err := s.try(func(tx *Tx) {
		tx.Put("refused", nil)
		tx.Add("refused", "k", nil)
		tx.Schedule("refused", "id", t0)
		build(tx)
	})
	if err == nil || want != nil && !errors.Is(err, want) {
		s.t.Fatalf("got %v, want %v", err, want)
	}
	if s.get("refused") != nil || s.keys("refused", Span{}) != "" || s.claim("refused", t0) != nil {
		s.t.Fatal("a part of a refused transaction was applied")
	}
}

func (s *subject) get(key string) []byte {
	s.t.Helper()
	value, err := s.Get(s.ctx, key)
	s.ok(err)
	return value
}

func (s *subject) keys(list string, span Span) string {
	s.t.Helper()
	entries, err := s.Range(s.ctx, list, span)
	s.ok(err)
	var keys []string
	for _, entry := range entries {
		keys = append(keys, entry.Key)
	}
	return strings.Join(keys, " ")
}

func (s *subject) claim(queue string, now time.Time, skip ...string) *Job {
	s.t.Helper()
	job, err := s.Claim(s.ctx, queue, now, skip)
	s.ok(err)
	return job
}

// claims claims from the queue "q", and wants that job, or with "" none.
func (s *subject) claims(now time.Time, id string, skip ...string) *Job {
	s.t.Helper()
	job := s.claim("q", now, skip...)
	if job == nil && id != "" || job != nil && job.ID != id {
		s.t.Fatalf("claimed %+v, want %q", job, id)
	}
	return job
}

func (s *subject) lock(name string) *Lock {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.ctx, forgetest.Patience)
	defer cancel()
	lock, err := s.Lock(ctx, name)
	s.ok(err)
	return lock
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	if !forgetest.Poll(done) {
		t.Fatalf("waited in vain until %s", what)
	}
}

func TestRecords(t *testing.T) {
	onBoth(t, func(t *testing.T, s *subject) {
		large := bytes.Repeat([]byte("\x00\xff\r\n"), 1<<20)
		s.do(func(tx *Tx) {
			tx.Put("large", large)
			tx.Put("", []byte("no name"))
			tx.Put("empty", nil)
			tx.Put("gone", []byte("x"))
			tx.Delete("gone")
			tx.Delete("é {*}\n")
			tx.Put("é {*}\n", []byte("last"))
			tx.Add("list", "k", []byte("x"))
		})
		for key, want := range map[string][]byte{"large": large, "": []byte("no name"), "empty": {}, "gone": nil, "é {*}\n": []byte("last"), "list": nil} {
			if got := s.get(key); !bytes.Equal(got, want) || (got == nil) != (want == nil) {
				t.Errorf("the record %q is %#.20v, want %#.20v", key, got, want)
			}
		}
	})
}

func TestRecordsExpireUnlessWrittenAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, s *subject) {
		s.do(func(tx *Tx) {
			tx.PutFor("for good", []byte("x"), time.Microsecond)
			tx.Put("for good", []byte("x"))
			tx.PutFor("longer", []byte("x"), time.Microsecond)
			tx.PutFor("longer", []byte("x"), time.Hour)
			tx.Put("at once", []byte("x"))
			tx.PutFor("at once", []byte("x"), 0)
			tx.PutFor("brief", []byte("x"), 20*time.Millisecond)
		})
		eventually(t, "the record expires", func() bool { return s.get("brief") == nil })
		s.do(func(tx *Tx) { tx.Expect("brief", nil) })
		if s.get("for good") == nil || s.get("longer") == nil || s.get("at once") != nil {
			t.Error("an earlier write's expiry has outlived a later write")
		}
	})
}

func TestRanges(t *testing.T) {
	onBoth(t, func(t *testing.T, s *subject) {
		s.do(func(tx *Tx) {
			for _, key := range []string{"b", "é", "a", "B", "ab", "-", "(", "gone"} {
				tx.Add("l", key, []byte("old"))
			}
			tx.Add("l", "a", []byte("new"))
			tx.Remove("l", "gone")
			tx.Remove("l", "never there")
			tx.Add("k", "before", nil)
			tx.Add("l\x01", "after", nil)
			tx.Add("la", "last", nil)
		})
		for span, want := range map[Span]string{
			{}:                                       "( - B a ab b é",
			{Reverse: true}:                          "é b ab a B - (",
			{After: "a"}:                             "ab b é",
			{After: "-", Before: "b"}:                "B a ab",
			{After: "(", Limit: 2}:                   "- B",
			{Before: "ab", Reverse: true, Limit: 2}:  "a B",
			{After: "a", Before: "c", Reverse: true}: "b ab",
			{After: "b", Before: "a"}:                "",
			{After: "b", Before: "a", Reverse: true}: "",
			{After: "é"}:                             "",
		} {
			if got := s.keys("l", span); got != want {
				t.Errorf("%+v: got %q, want %q", span, got, want)
			}
		}
		if last, none := s.keys("la", Span{Reverse: true}), s.keys("m", Span{Reverse: true}); last != "last" || none != "" {
			t.Errorf("at the end of the store: %q and %q", last, none)
		}
		if got, err := s.Range(s.ctx, "l", Span{After: "B", Limit: 1}); err != nil || string(got[0].Value) != "new" {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestALargeTransactionAndALongList(t *testing.T) {
	onBoth(t, func(t *testing.T, s *subject) {
		const n = 10_000 // more than Lua can unpack at once
		s.do(func(tx *Tx) {
			for i := range n {
				tx.Add("l", strconv.Itoa(i), []byte("x"))
				tx.Schedule("q", "busy/"+strconv.Itoa(i), t0)
			}
			tx.Schedule("q", "idle", at(1))
		})
		if got := len(strings.Fields(s.keys("l", Span{}))); got != n {
			t.Errorf("got %d entries", got)
		}
		s.claims(at(1), "idle", "busy/")
	})
}

func TestATransactionThatIsRefusedChangesNothing(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *subject) {
		s.do(func(tx *Tx) { tx.Put("k", []byte("1")); tx.Put("empty", nil) })
		s.refuses(ErrConflict, func(tx *Tx) { tx.Expect("k", []byte("2")) })
		s.refuses(ErrConflict, func(tx *Tx) { tx.Expect("k", nil) })
		s.refuses(ErrConflict, func(tx *Tx) { tx.Expect("empty", nil) })
		s.refuses(ErrConflict, func(tx *Tx) { tx.Expect("none", []byte{}) })
		s.refuses(ErrConflict, func(tx *Tx) { tx.Put("k", []byte("2")); tx.Expect("k", []byte("2")) })
		s.refuses(nil, func(tx *Tx) { tx.Add("l", "a\x00b", nil) })
		longest := strings.Repeat("x", maxNameBytes)
		s.refuses(nil, func(tx *Tx) { tx.Put(longest+"x", nil) })
		s.do(func(tx *Tx) {
			tx.Put("k", []byte("2"))
			tx.Expect("k", []byte("1"))
			tx.Expect("empty", []byte{})
			tx.Add(longest, longest, nil)
		})
	})
}

func TestNoUpdateIsLostUnderConditionsOrLocks(t *testing.T) {
	onBoth(t, func(t *testing.T, s *subject) {
		add := func(key string, guard func(*Tx, []byte)) error {
			old, err := s.Get(s.ctx, key)
			if err != nil {
				return err
			}
			return s.try(func(tx *Tx) { guard(tx, old); tx.Put(key, append(slices.Clone(old), 'x')) })
		}
		var workers sync.WaitGroup
		for range 20 {
			workers.Go(func() {
				err := ErrConflict
				for errors.Is(err, ErrConflict) {
					err = add("expected", func(tx *Tx, old []byte) { tx.Expect("expected", old) })
				}
				lock, lockErr := s.Lock(s.ctx, "locked")
				if lockErr == nil {
					defer lock.Unlock()
					lockErr = add("locked", func(tx *Tx, _ []byte) { tx.Hold(lock) })
				}
				if err := errors.Join(err, lockErr); err != nil {
					t.Error(err)
				}
			})
		}
		workers.Wait()
		if a, b := len(s.get("expected")), len(s.get("locked")); a != 20 || b != 20 {
			t.Errorf("20 updates came to %d and %d", a, b)
		}
	})
}

func TestALockHasOneHolderAndFencesTheLast(t *testing.T) {
	onBoth(t, func(t *testing.T, s *subject) {
		first := s.lock("a")
		s.lock("b")
		brief, cancel := context.WithTimeout(s.ctx, 50*time.Millisecond)
		defer cancel()
		if _, err := s.Lock(brief, "a"); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("a second holder got %v", err)
		}
		first.Unlock()
		second := s.lock("a")
		first.Unlock()
		s.refuses(ErrLockLost, func(tx *Tx) { tx.Expect("k", []byte("other")); tx.Hold(first) })
		s.do(func(tx *Tx) { tx.Hold(second) })
		select {
		case <-first.Lost():
			t.Error("a lock that was given up counts as lost")
		default:
		}
	})
}

func TestJobsAreClaimedOldestFirst(t *testing.T) {
	onBoth(t, func(t *testing.T, s *subject) {
		exact := at(1).Add(123456 * time.Microsecond)
		s.do(func(tx *Tx) {
			tx.Schedule("q", "b/2", at(2))
			tx.Schedule("q", "b/1", at(2))
			tx.Schedule("q", "a/1", at(9))
			tx.Schedule("q", "a/1", exact.In(time.FixedZone("", 3600)))
			tx.Schedule("q", "a/1", at(5))
			tx.Schedule("q", "late", at(3))
			tx.Schedule("other", "x", t0)
		})
		if due, oldest, err := s.Backlog(s.ctx, "q", at(2)); due != 3 || !oldest.Equal(exact) || err != nil {
			t.Errorf("the backlog is %d since %s, %v", due, oldest, err)
		}
		s.claims(exact.Add(-time.Microsecond), "")
		s.claims(at(2), "", "a/", "b")
		s.claims(at(2), "b/1", "a/", "b/11")
		if job := s.claims(at(2), "a/1"); !job.Due.Equal(exact) || job.Due.Location() != time.UTC {
			t.Errorf("it was due at %s", job.Due)
		}
		s.claims(at(2), "b/2")
		s.claims(at(2), "")
		if due, oldest, err := s.Backlog(s.ctx, "q", at(2)); due != 0 || !oldest.IsZero() || err != nil {
			t.Errorf("the backlog is %d since %s, %v", due, oldest, err)
		}
	})
}

func TestTheLifeOfAJob(t *testing.T) {
	onBoth(t, func(t *testing.T, s *subject) {
		woken := func() {
			t.Helper()
			select {
			case <-s.Wake("q"):
			default:
				t.Fatal("the queue's worker was not woken")
			}
		}
		s.do(func(tx *Tx) { tx.Schedule("q", "j", t0) })
		woken()
		dropped := s.claims(t0, "j")
		dropped.Unlock()
		woken()
		job := s.claims(t0, "j")
		s.refuses(ErrLockLost, func(tx *Tx) { tx.Finish(dropped) })
		s.lock("j") // another name space

		// What is scheduled during the work waits for it, and outlives it.
		s.do(func(tx *Tx) { tx.Schedule("q", "j", at(5)) })
		s.claims(at(5), "")
		s.refuses(ErrConflict, func(tx *Tx) { tx.Finish(job); tx.Expect("k", []byte("x")) })
		s.do(func(tx *Tx) { tx.Finish(job); tx.Schedule("q", "j", at(9)) })
		s.refuses(ErrLockLost, func(tx *Tx) { tx.Finish(job) })
		job.Unlock()
		s.claims(at(4), "")
		job = s.claims(at(5), "j")
		s.do(func(tx *Tx) { tx.Finish(job) })
		s.claims(at(99), "")
	})
}

func TestAPrefetchAnswersAsOfItsInstantAndPassesTheRestOn(t *testing.T) {
	onBoth(t, func(t *testing.T, s *subject) {
		s.do(func(tx *Tx) {
			tx.Put("k", []byte("old"))
			tx.Put("empty", nil)
			tx.Add("l", "b", []byte("2"))
			tx.Add("l", "a", nil)
		})
		fetched, err := Prefetch(s.ctx, s, []string{"absent", "k", "empty", "absent too"}, []string{"none", "l"})
		s.ok(err)
		s.do(func(tx *Tx) {
			for _, name := range []string{"k", "absent", "other", "l", "none"} {
				tx.Put(name, []byte("new"))
				tx.Add(name, "c", nil)
			}
		})
		p := &subject{Store: fetched, t: t, ctx: s.ctx}
		whole, err := p.Range(s.ctx, "l", Span{})
		got := fmt.Sprintf("%s %s %q %q %q", p.get("k"), p.get("other"), whole, p.keys("none", Span{}), p.keys("l", Span{After: "a"}))
		if s.ok(err); got != `old new [{"a" ""} {"b" "2"}] "" "b c"` || p.get("absent") != nil || p.get("absent too") != nil || p.get("empty") == nil {
			t.Errorf("got %s, %q and %q", got, p.get("absent"), p.get("empty"))
		}
	})
}

func TestALockComesWithItsRecordAndACommitCanFreeIt(t *testing.T) {
	onBoth(t, func(t *testing.T, s *subject) {
		var holders sync.WaitGroup
		for range 20 {
			holders.Go(func() {
				lock, err := s.Lock(s.ctx, "k")
				if err == nil {
					value, _ := lock.Prefetched(s).Get(s.ctx, "k")
					err = s.try(func(tx *Tx) { tx.Put("k", append(value, 'x')); tx.Unlock(lock) })
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		if holders.Wait(); len(s.get("k")) != 20 {
			t.Errorf("of 20 changes, %q is left", s.get("k"))
		}
		lock := s.lock("absent")
		if value, err := lock.Prefetched(s).Get(s.ctx, "absent"); value != nil || err != nil {
			t.Errorf("got %q, %v", value, err)
		}
		s.refuses(ErrConflict, func(tx *Tx) { tx.Unlock(lock); tx.Expect("k", nil) })
		s.do(func(tx *Tx) { tx.Unlock(lock) })
		next := s.lock("absent")
		s.refuses(ErrLockLost, func(tx *Tx) { tx.Unlock(lock) })
		lock.Unlock()
		s.do(func(tx *Tx) { tx.Hold(next) })
	})
}

func TestEachJobGoesToOneOfManyWorkers(t *testing.T) {
	onBoth(t, func(t *testing.T, s *subject) {
		s.do(func(tx *Tx) {
			for i := range 100 {
				tx.Schedule("q", strconv.Itoa(i), t0)
			}
		})
		var workers sync.WaitGroup
		for range 8 {
			workers.Go(func() {
				for {
					job, err := s.Claim(s.ctx, "q", t0, nil)
					if job != nil {
						err = s.try(func(tx *Tx) { tx.Expect(job.ID, nil); tx.Put(job.ID, nil); tx.Add("done", job.ID, nil); tx.Finish(job) })
					}
					if err != nil {
						t.Error(err)
					}
					if job == nil {
						return
					}
				}
			})
		}
		workers.Wait()
		if done := len(strings.Fields(s.keys("done", Span{}))); done != 100 {
			t.Errorf("%d jobs were done", done)
		}
	})
}

func TestEverythingIsThereAfterReopening(t *testing.T) {
	onBoth(t, func(t *testing.T, s *subject) {
		s.do(func(tx *Tx) {
			tx.PutFor("k", []byte("v"), time.Hour)
			tx.Add("l", "e", nil)
			for i, id := range []string{"finished", "moved", "z-first", "a-second"} {
				tx.Schedule("q", id, at(i))
			}
		})
		finished, moved := s.claims(at(1), "finished"), s.claims(at(1), "moved")
		s.do(func(tx *Tx) { tx.Schedule("q", "moved", at(9)) })
		s.do(func(tx *Tx) { tx.Finish(finished); tx.Finish(moved) })
		s.ok(errors.Join(s.Ping(s.ctx), s.Close(), s.Close()))
		_, getErr := s.Get(s.ctx, "k")
		_, claimErr := s.Claim(s.ctx, "q", at(9), nil)
		if errs := []error{getErr, claimErr, s.Ping(s.ctx), s.try(func(tx *Tx) { tx.Delete("k") })}; slices.Contains(errs, nil) {
			t.Errorf("a closed store answers: %v", errs)
		}

		s = newSubject(t, s.open)
		if got := fmt.Sprintf("%s %s %q", s.get("k"), s.keys("l", Span{}), s.Warnings(s.ctx)); got != "v e []" {
			t.Errorf("got %s", got)
		}
		for _, id := range []string{"z-first", "a-second", ""} {
			s.claims(at(8), id)
		}
		s.claims(at(9), "moved")
	})
}
