package backup

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func emptyStore(t testing.TB) store.Store {
	s, err := store.OpenFile(filepath.Join(t.TempDir(), "store.db"))
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// storeWith returns a store that has a record under each key.
func storeWith(t testing.TB, keys ...string) store.Store {
	s := emptyStore(t)
	var tx store.Tx
	for _, key := range keys {
		tx.Put(key, []byte("end of\n"+key))
	}
	must(t, s.Commit(t.Context(), &tx))
	return s
}

func taken(t testing.TB, s store.Store) []byte {
	var file bytes.Buffer
	must(t, Take(t.Context(), s, "gitea", &file))
	return file.Bytes()
}

func restore(ctx context.Context, s store.Store, file []byte) error {
	whole, err := Check(bytes.NewReader(file))
	if err != nil {
		return err
	}
	return Restore(ctx, s, bytes.NewReader(file), whole)
}

// contents returns a line for each item, less the restore's own items and its marks on green claims.
func contents(t testing.TB, s store.Store) (lines []string) {
	must(t, s.Snapshot(t.Context(), queues, func(item store.Item) error {
		if !strings.Contains(item.Key, "-restored-") && item.Key != string(records.Restores) {
			unmarked := strings.ReplaceAll(string(item.Value), `,"from_backup":true`, "")
			if strings.HasPrefix(item.Key, "commit/") { // marking a claim stores it in today's format
				unmarked = strings.Replace(unmarked, `{"v":1,`, `{"v":2,`, 1)
			}
			lines = append(lines, fmt.Sprintf("%s %q %q %q %d", item.Kind, item.In, item.Key, unmarked, item.At.Round(time.Hour).Year()))
		}
		return nil
	}))
	slices.Sort(lines)
	return lines
}

func zipped(t testing.TB, text string) []byte {
	var file bytes.Buffer
	zip := gzip.NewWriter(&file)
	_, err := io.WriteString(zip, text)
	must(t, errors.Join(err, zip.Close()))
	return file.Bytes()
}

func summed(text string) string { return fmt.Sprintf("%send %x\n", text, sha256.Sum256([]byte(text))) }

// Users rely on this: what a release has saved is restored by every later one. Never edit it.
const formatOne = "humangate backup 1\n" + `{"taken_at":"2026-03-02T09:00:00Z","forge":"gitea"}` + "\n" +
	"record 0 4 3 0\nkeptone\n" +
	"record 0 5 3 7273000000000000\nbrieftwo\n" +
	"record 0 4 0 1\nover\n" +
	"entry 1 1 3 0\nla\xff\n\x00\n" +
	"job 4 1 0 1803902400000000\nworkj\n"

func TestFormatOneIsRestored(t *testing.T) {
	s := emptyStore(t)
	must(t, restore(t.Context(), s, zipped(t, summed(formatOne))))
	want := []string{`entry "l" "a" "\xff\n\x00" 1`, `job "work" "j" "" 2027`, `record "" "brief" "two" 2200`, `record "" "kept" "one" 1`}
	if got := contents(t, s); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	again := emptyStore(t)
	must(t, restore(t.Context(), again, taken(t, s)))
	events, err := records.Audit.Range(t.Context(), again, store.Span{})
	must(t, err)
	if got := contents(t, again); !slices.Equal(got, want) || len(events) != 2 || !strings.Contains(events[0].Value.Why, "2026-03-02T09:00:00Z") {
		t.Errorf("after a second restore, got %q and the events %+v", got, events)
	}
}

func TestABackupLeavesOutWhatLetsSomeoneIn(t *testing.T) {
	account := records.Account{Forge: "gitea"}
	s := emptyStore(t)
	must(t, restore(t.Context(), s, taken(t, storeWith(t, string(account.Keyring()),
		string(records.SessionBySum("abc")), string(account.Invite()), string(account.Challenge("abc")), string(serving)))))
	if got := contents(t, s); len(got) != 1 || !strings.Contains(got[0], "keyring") {
		t.Errorf("got %q", got)
	}
}

func TestAFileThatIsNoWholeBackupIsRefusedWithTheCause(t *testing.T) {
	good := taken(t, storeWith(t, "a", "b"))
	for want, files := range map[string][][]byte{
		"not a backup":        {nil, []byte("threshold: 10\n"), zipped(t, "some other text, of a length\n"), zipped(t, "humangate backup one\n")},
		"run a later release": {zipped(t, "humangate backup 2\nanything")},
		"cut short":           {good[:len(good)-1], good[:len(good)/2], good[:5], zipped(t, formatOne), zipped(t, formatOne+"record 0 1 400000000 0\nk")},
		"checksum is wrong":   {zipped(t, strings.Replace(summed(formatOne), "keptone", "keptOne", 1))},
		"follows its end":     {slices.Concat(good, good)},
		"starts no item":      {zipped(t, summed(formatOne+"record 0 -1 2 0\nk\n")), zipped(t, formatOne+"record 0 1 4000000000 0\nk")},
		"no kind of item":     {zipped(t, summed(formatOne+"lock 0 1 0 0\nk\n"))},
		"may not hold NUL":    {zipped(t, summed(formatOne+"record 0 1 0 0\n\x00\n"))},
	} {
		for i, file := range files {
			if _, err := Check(bytes.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("file %d: want %q, got %v", i, want, err)
			}
		}
	}
	whole, err := Check(bytes.NewReader(good))
	must(t, err)
	for i := range good {
		spoilt := slices.Clone(good)
		spoilt[i] ^= 0x10
		_, cutErr := Check(bytes.NewReader(good[:i]))
		if got, err := Check(bytes.NewReader(spoilt)); cutErr == nil || err == nil && got.Sum != whole.Sum { // gzip's header has unused bytes
			t.Errorf("a cut or a change at byte %d passes", i)
		}
	}
}

// failing is a store whose snapshot breaks off after so many items.
type failing struct {
	store.Store
	after int
}

func (f failing) Snapshot(_ context.Context, _ []string, visit func(store.Item) error) error {
	for range f.after {
		if err := visit(store.Item{Kind: store.KindRecord, Key: "k"}); err != nil {
			return err
		}
	}
	return errors.New("the disk\nis gone")
}

func TestABackupThatFailsSaysWhy(t *testing.T) {
	var early, late bytes.Buffer
	earlyErr, lateErr := Take(t.Context(), failing{after: 0}, "gitea", &early), Take(t.Context(), failing{after: 1}, "gitea", &late)
	if _, err := Check(&late); earlyErr == nil || lateErr == nil || early.Len() > 0 || err == nil || !strings.Contains(err.Error(), `the disk\nis gone`) {
		t.Errorf("got %v after %d bytes, and %v, which reads as %v", earlyErr, early.Len(), lateErr, err)
	}
}

func TestAStoreThatIsNotEmptyIsLeftAsItIs(t *testing.T) {
	s := storeWith(t, "mine")
	before := contents(t, s)
	if err := restore(t.Context(), s, taken(t, storeWith(t, "a"))); !errors.Is(err, errNotEmpty) || !slices.Equal(before, contents(t, s)) {
		t.Errorf("got %v, and the store has %q", err, contents(t, s))
	}
}

func TestARestoreWaitsForNoBotButOneThatHasJustStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, file := emptyStore(t), taken(t, storeWith(t, "a"))
		ctx, stop := context.WithCancel(t.Context())
		stopped := make(chan error)
		go func() { stopped <- Shared{s}.Occupy(ctx) }()
		synctest.Wait()
		if err := restore(t.Context(), s, file); !errors.Is(err, errInUse) {
			t.Errorf("got %v", err)
		}
		stop()
		must(t, <-stopped)
		must(t, restore(t.Context(), s, file))
	})
}

func TestARestoreThatBreaksOffKeepsBotsOutUntilItIsRunAgain(t *testing.T) {
	keys := make([]string, 3*batchItems)
	for i := range keys {
		keys[i] = fmt.Sprint("key/", i)
	}
	from, s, ctx := storeWith(t, keys...), emptyStore(t), t.Context()
	file := taken(t, from)
	whole, err := Check(bytes.NewReader(file))
	must(t, err)
	err = Restore(ctx, s, io.MultiReader(bytes.NewReader(file[:len(file)*3/4]), iotest.ErrReader(errors.New("the disk is gone"))), whole)
	if loaded := len(contents(t, s)); !errors.Is(err, ErrUnfinished) || !Unfinished(ctx, s) || loaded < batchItems || loaded >= len(keys) {
		t.Fatalf("got %v, after %d items", err, loaded)
	}
	if err := (Shared{s}).Occupy(ctx); !errors.Is(err, ErrUnfinished) {
		t.Errorf("a bot gets %v", err)
	}
	if err := restore(ctx, s, taken(t, storeWith(t, "a"))); err == nil || !strings.Contains(err.Error(), "another backup") {
		t.Errorf("another backup gets %v", err)
	}
	if must(t, restore(ctx, s, file)); Unfinished(ctx, s) || !slices.Equal(contents(t, from), contents(t, s)) {
		t.Error("the store is not whole")
	}
}
