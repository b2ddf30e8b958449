package store

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/redis/go-redis/v9"
	"go.etcd.io/bbolt"
)

// Users rely on this: what a release has stored opens in every later one. The
// names and bytes below are what the first release writes. Never edit them: a
// new layout must read this one too.

// opensWhole checks a store that was written by hand.
func opensWhole(t *testing.T, s *subject) {
	t.Helper()
	entries, err := s.Range(s.ctx, "l", Span{})
	s.ok(err)
	got := []string{string(s.get("kept")), string(s.get("for a while")), string(s.get("expired"))}
	for _, entry := range entries {
		got = append(got, entry.Key+"="+string(entry.Value))
	}
	for job := s.claim("q", at(1)); job != nil; job = s.claim("q", at(1)) {
		got = append(got, job.ID+"@"+job.Due.Format(time.RFC3339))
	}
	want := []string{"one", "two", "", "a=three", "b=four", "begun@2027-03-01T12:00:00Z", "waiting@2027-03-01T12:00:01Z"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheFirstLayoutOfTheFileOpens(t *testing.T) {
	t.Parallel()
	const never, past, future = "\x00\x00\x00\x00\x00\x00\x00\x00", "\x00\x00\x00\x00\x00\x00\x00\x01", "\x01\x00\x00\x00\x00\x00\x00\x00"
	path := filepath.Join(t.TempDir(), "store.db")
	db, err := bbolt.Open(path, 0o600, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range [][3]string{
		{"records", "rkept", never + "one"},
		{"records", "rfor a while", future + "two"},
		{"records", "rexpired", past + "gone"},
		{"expiries", future + "rfor a while", ""},
		{"expiries", past + "rexpired", ""},
		{"lists", "l\x00a", "three"},
		{"lists", "l\x00b", "four"},
		{"jobs", "q\x00begun", "\x00\x06\x68\xa3\xc1\xc2\xf0\x00"},
		{"jobs", "q\x00waiting", "\x00\x06\x68\xa3\xc1\xd2\x32\x40"},
	} {
		if err := db.Update(func(file *bbolt.Tx) error {
			b, err := file.CreateBucketIfNotExists([]byte(entry[0]))
			if err != nil {
				return err
			}
			return b.Put([]byte(entry[1]), []byte(entry[2]))
		}); err != nil {
			t.Fatal(err)
		}
	}
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	s := onFile(t, path)
	opensWhole(t, s)

	file := s.Store.(*fileStore)
	s.ok(purge(file.db, time.Now()))
	s.ok(file.db.View(func(tx *bbolt.Tx) error {
		if n := bucket(tx, recordsBucket).Stats().KeyN; n != 2 {
			t.Errorf("%d records are left after a purge, want 2", n)
		}
		return nil
	}))
}

func TestTheFirstLayoutInRedisOpens(t *testing.T) {
	t.Parallel()
	server := startRedis(t)
	s := server.store(longLease)
	client := redis.NewClient(&redis.Options{Addr: server.address, ReadTimeout: -1})
	defer client.Close()
	for _, command := range [][]any{
		{"SET", "humangate:record:kept", "one"},
		{"SET", "humangate:record:for a while", "two", "EX", 3600},
		{"ZADD", "humangate:order:l", 0, "a", 0, "b"},
		{"HSET", "humangate:list:l", "a", "three", "b", "four"},
		{"ZADD", "humangate:queue:q", "1803902401000000", "waiting"},
		// A replica of an earlier release has died with one job, and is at work on another.
		{"HSET", "humangate:claimed:q", "begun", "1803902400000000", "running", "1803902400000000"},
		{"SET", "humangate:lock:q\x00running", "token", "EX", 3600},
	} {
		s.ok(client.Do(s.ctx, command...).Err())
	}
	opensWhole(t, s)
}
