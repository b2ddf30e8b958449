package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// The buckets of the file. A time is eight bytes of Unix microseconds.
const (
	recordsBucket  = "records"  // "r" key → time of expiry or 0, value
	expiriesBucket = "expiries" // time of expiry, "r" key → nothing
	listsBucket    = "lists"    // list NUL key → value
	jobsBucket     = "jobs"     // queue NUL id → due time
	timeBytes      = 8
)

func recordKey(key string) []byte    { return []byte("r" + key) } // bbolt takes no empty key
func pairKey(in, key string) []byte  { return []byte(in + "\x00" + key) }
func encodeTime(micros int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(micros)) }
func decodeTime(data []byte) int64   { return int64(binary.BigEndian.Uint64(data)) }

// fileStore reads the file itself, and hands every write to its [writer].
type fileStore struct {
	db      *bbolt.DB
	wakers  wakers
	turns   turns
	queues  *queues
	undo    undoLog
	commits chan *commit // to the writer
	closed  chan struct{}
	close   func() error
}

// OpenFile returns the store in the file at path, which it creates if need be.
// Only one process at a time can have it open.
func OpenFile(path string) (_ Store, err error) {
	// bbolt maps the file, and panics or faults on one that was cut short.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the store %s is damaged (%v); restore it from a backup", path, cause)
		}
	}()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("the store's folder can't be made; choose another data folder: %w", err)
	}
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: 200 * time.Millisecond, FreelistType: bbolt.FreelistMapType})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("the store %s is in use by another process; stop that one, or use Redis to run several", path)
	}
	if err != nil {
		return nil, fmt.Errorf("the store %s can't be opened (%w); check its permissions, or restore it from a backup", path, err)
	}
	s := &fileStore{db: db, commits: make(chan *commit), closed: make(chan struct{}), queues: &queues{byName: map[string]*queue{}}}
	if err := db.Update(func(file *bbolt.Tx) error { return load(file, s.queues) }); err != nil {
		return nil, errors.Join(fmt.Errorf("the store %s can't be loaded: %w", path, err), db.Close())
	}
	var writing sync.WaitGroup
	writing.Go(func() { writer{db, s.queues, &s.undo, s.commits}.run(s.closed) })
	s.close = sync.OnceValue(func() error {
		close(s.closed)
		writing.Wait()
		return db.Close()
	})
	return s, nil
}

// load makes the buckets of a new file, and reads the jobs into memory.
func load(file *bbolt.Tx, into *queues) error {
	for _, name := range []string{recordsBucket, expiriesBucket, listsBucket, jobsBucket} {
		if _, err := file.CreateBucketIfNotExists([]byte(name)); err != nil {
			return err
		}
	}
	return bucket(file, jobsBucket).ForEach(func(key, due []byte) error {
		name, id, _ := strings.Cut(string(key), "\x00")
		into.named(name).schedule(id, decodeTime(due))
		return nil
	})
}

func bucket(file *bbolt.Tx, name string) *bbolt.Bucket { return file.Bucket([]byte(name)) }

func (s *fileStore) Close() error                      { return s.close() }
func (s *fileStore) Warnings(context.Context) []string { return nil }
func (s *fileStore) Wake(queue string) <-chan struct{} { return s.wakers.of(queue) }

func (s *fileStore) Ping(ctx context.Context) error {
	select {
	case <-s.closed:
		return bolterrors.ErrDatabaseNotOpen
	default:
		return ctx.Err()
	}
}

func (s *fileStore) Instance(ctx context.Context) (string, error) { return "", s.Ping(ctx) }

func (s *fileStore) view(ctx context.Context, read func(*bbolt.Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.db.View(read)
}

// record returns a value that is good only as long as file is open.
func record(file *bbolt.Tx, key string) []byte {
	stored := bucket(file, recordsBucket).Get(recordKey(key))
	if stored == nil {
		return nil
	}
	if expiry := decodeTime(stored); expiry != 0 && expiry <= time.Now().UnixMicro() {
		return nil
	}
	return stored[timeBytes:]
}

func (s *fileStore) Get(ctx context.Context, key string) (value []byte, err error) {
	err = s.view(ctx, func(file *bbolt.Tx) error {
		value = bytes.Clone(record(file, key))
		return nil
	})
	return value, err
}

func (s *fileStore) Range(ctx context.Context, list string, span Span) (found []Entry, err error) {
	err = s.view(ctx, func(file *bbolt.Tx) error {
		found = entries(file, list, span)
		return nil
	})
	return found, err
}

func (s *fileStore) Read(ctx context.Context, keys, lists []string) (Batch, error) {
	found := newBatch()
	err := s.view(ctx, func(file *bbolt.Tx) error {
		for _, key := range keys {
			found.Records[key] = bytes.Clone(record(file, key))
		}
		for _, list := range lists {
			found.Lists[list] = entries(file, list, Span{})
		}
		return nil
	})
	return found, err
}

func entries(file *bbolt.Tx, list string, span Span) (found []Entry) {
	// The span is from low up to, but without, high.
	low, high := pairKey(list, ""), []byte(list+"\x01")
	if span.After != "" {
		low = pairKey(list, span.After+"\x00")
	}
	if span.Before != "" {
		high = pairKey(list, span.Before)
	}
	cursor := bucket(file, listsBucket).Cursor()
	key, value := cursor.Seek(low)
	next := cursor.Next
	if span.Reverse {
		key, value = lastBelow(cursor, high)
		next = cursor.Prev
	}
	for ; bytes.Compare(low, key) <= 0 && bytes.Compare(key, high) < 0; key, value = next() {
		found = append(found, Entry{string(key[len(list)+1:]), append([]byte{}, value...)})
		if len(found) == span.Limit {
			break
		}
	}
	return found
}

func lastBelow(cursor *bbolt.Cursor, high []byte) (key, value []byte) {
	if key, _ := cursor.Seek(high); key == nil {
		return cursor.Last()
	}
	return cursor.Prev()
}

func (s *fileStore) Claim(ctx context.Context, queue string, now time.Time, skip []string) (*Job, error) {
	if err := s.Ping(ctx); err != nil {
		return nil, err
	}
	s.queues.mu.Lock()
	defer s.queues.mu.Unlock()
	q := s.queues.named(queue)
	next, ok := q.take(now.UnixMicro(), skip)
	if !ok {
		return nil, nil
	}
	job := &Job{Lock: newLock(queue, next.id), ID: next.id, Due: fromMicros(next.due)}
	job.release = func(finished bool) {
		if finished {
			return
		}
		s.queues.mu.Lock()
		defer s.queues.mu.Unlock()
		delete(q.claimed, next.id)
		q.schedule(next.id, next.due)
		s.wakers.wake(queue)
	}
	q.claimed[next.id] = job.Lock
	return job, nil
}

func (s *fileStore) Backlog(ctx context.Context, queue string, now time.Time) (int, time.Time, error) {
	if err := s.Ping(ctx); err != nil {
		return 0, time.Time{}, err
	}
	s.queues.mu.Lock()
	defer s.queues.mu.Unlock()
	due := s.queues.named(queue).dueAt(now.UnixMicro())
	if len(due) == 0 {
		return 0, time.Time{}, nil
	}
	return len(due), fromMicros(due[0].due), nil
}

func (s *fileStore) Lock(ctx context.Context, name string) (*Lock, error) {
	if err := errors.Join(checkNames(name), s.Ping(ctx)); err != nil {
		return nil, err
	}
	pass, err := s.turns.take(ctx, name)
	if err != nil {
		return nil, err
	}
	lock := newLock("", name)
	lock.release = func(bool) { pass() }
	if lock.record, err = s.Get(ctx, name); err != nil {
		pass()
		return nil, err
	}
	return lock, nil
}
