package store

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"humangate/forge/forgetest"
)

const holderVariable = "STORE_TEST_HOLD"

func TestASecondProcessIsRefusedUntilTheFirstIsKilled(t *testing.T) {
	t.Parallel()
	if path := os.Getenv(holderVariable); path != "" {
		s := onFile(t, path)
		s.do(func(tx *Tx) { tx.Put("k", []byte("v")); tx.Schedule("q", "j", t0) })
		s.claims(t0, "j")
		s.lock("a")
		s.ok(os.WriteFile(path+".ready", nil, 0o600))
		<-time.After(time.Hour) // until it is killed
	}
	path := filepath.Join(t.TempDir(), "store.db")
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), holderVariable+"="+path)
	first, err := forgetest.StartProcess(cmd, "")
	if err != nil {
		t.Fatal(err)
	}
	defer first.Kill()
	if err := first.Await(func() bool { _, err := os.Stat(path + ".ready"); return err == nil }); err != nil {
		t.Fatal(err)
	}
	if _, err := OpenFile(path); err == nil || !strings.Contains(err.Error(), "in use by another process") {
		t.Fatalf("got %v", err)
	}

	first.Kill()
	s := onFile(t, path)
	s.claims(t0, "j")
	s.lock("a")
	if got := string(s.get("k")); got != "v" {
		t.Errorf("got %q", got)
	}
}

func TestADamagedFileIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "store.db")
	s := onFile(t, path)
	s.do(func(tx *Tx) {
		for i := range 2000 {
			tx.Schedule("q", strconv.Itoa(i), t0)
		}
	})
	s.ok(s.Close())
	whole, err := os.ReadFile(path)
	s.ok(err)
	head := whole[: 2*os.Getpagesize() : 2*os.Getpagesize()]
	for name, content := range map[string][]byte{
		"another kind of file": bytes.Repeat([]byte("text\n"), 10_000),
		"a copy cut short":     whole[:5*os.Getpagesize()],
		"pages of zeros":       append(head, make([]byte, len(whole)-len(head))...),
	} {
		path := filepath.Join(t.TempDir(), "store.db")
		s.ok(os.WriteFile(path, content, 0o600))
		if _, err := OpenFile(path); err == nil || !strings.Contains(err.Error(), "restore it from a backup") {
			t.Errorf("%s: got %v", name, err)
		}
		if after, err := os.ReadFile(path); err != nil || !bytes.Equal(after, content) {
			t.Errorf("%s was changed (%v)", name, err)
		}
	}
}

func TestPurgingFreesWhatHasExpiredAndNothingElse(t *testing.T) {
	t.Parallel()
	s := onFile(t, filepath.Join(t.TempDir(), "store.db"))
	s.do(func(tx *Tx) {
		for _, key := range []string{"expired", "for good", "longer", "deleted"} {
			tx.PutFor(key, nil, time.Hour)
		}
	})
	s.do(func(tx *Tx) { tx.Put("for good", nil); tx.PutFor("longer", nil, 3*time.Hour); tx.Delete("deleted") })
	file := s.Store.(*fileStore)
	s.ok(purge(file.db, time.Now().Add(2*time.Hour)))
	if s.get("expired") != nil || s.get("for good") == nil || s.get("longer") == nil {
		t.Error("the wrong records were purged")
	}
	s.ok(file.db.View(func(tx *bbolt.Tx) error {
		if n := bucket(tx, expiriesBucket).Stats().KeyN; n != 1 {
			t.Errorf("%d expiries are left, want 1", n)
		}
		return nil
	}))
}
