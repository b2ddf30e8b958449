package store

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

const (
	recordPrefix = "humangate:record:"
	defaultLease = 8 * time.Second
	// callTimeout bounds a call, retries included, to a Redis that has stopped answering.
	callTimeout = 2500 * time.Millisecond
	// A transaction gets this much more time for its size.
	timePerByte = time.Second / (4 << 20)
	timePerStep = 100 * time.Microsecond
	// receiptLife is how long Redis remembers a commit beyond its timeout, so that a retry isn't applied twice.
	receiptLife = 30 * time.Second
)

//go:embed lua
var lua embed.FS

var (
	commitScript  = script("commit")
	claimScript   = script("claim")
	backlogScript = script("backlog")
	rangeScript   = script("range")
	lockScript    = script("lock")
)

func script(name string) *redis.Script {
	keys, keysErr := lua.ReadFile("lua/keys.lua")
	body, bodyErr := lua.ReadFile("lua/" + name + ".lua")
	if err := errors.Join(keysErr, bodyErr); err != nil {
		panic(err)
	}
	return redis.NewScript(string(keys) + string(body))
}

type redisStore struct {
	client  *redis.Client
	lease   time.Duration
	timeout time.Duration // of one call
	wakers  wakers
	turns   turns
	closed  chan struct{}
	close   func() error
}

// redisLog takes go-redis's own log, which repeats the errors that it returns.
type redisLog struct{}

func (redisLog) Printf(ctx context.Context, format string, args ...any) {
	slog.DebugContext(ctx, "redis client", "message", fmt.Sprintf(format, args...))
}

var setRedisLog = sync.OnceFunc(func() { redis.SetLogger(redisLog{}) })

// OpenRedis returns the store in the Redis at url: one server, 6.2 or later, not
// a cluster. It connects when first used, and again after any failure.
func OpenRedis(url string) (Store, error) {
	s, err := openRedis(url, defaultLease, callTimeout)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func openRedis(url string, lease, timeout time.Duration) (*redisStore, error) {
	options, err := redis.ParseURL(url)
	if err != nil {
		// The library's error quotes the URL, or parts of it.
		return nil, errors.New("the Redis URL is not one such as redis://:password@host:6379/0; correct it, and percent-encode the password")
	}
	setRedisLog()
	options.Protocol = 2
	options.ContextTimeoutEnabled = true
	options.ReadTimeout, options.WriteTimeout = -1, -1
	options.DialTimeout, options.DialerRetries = timeout, 1
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}

	s := &redisStore{client: redis.NewClient(options), lease: lease, timeout: timeout, closed: make(chan struct{})}
	s.close = sync.OnceValue(func() error {
		close(s.closed)
		return s.client.Close()
	})
	return s, nil
}

func (s *redisStore) Close() error { return s.close() }

func (s *redisStore) Wake(queue string) <-chan struct{} { return s.wakers.of(queue) }

func redisError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("redis: %w", err)
}

func (s *redisStore) run(ctx context.Context, script *redis.Script, args ...any) *redis.Cmd {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	return script.Run(ctx, s.client, nil, args...)
}

func (s *redisStore) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	return redisError(s.client.Ping(ctx).Err())
}

// Warnings asks INFO, because hosted services forbid CONFIG.
func (s *redisStore) Warnings(ctx context.Context) []string {
	const advice = `set "appendonly yes" and "maxmemory-policy noeviction"`
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	info := s.client.InfoMap(ctx)
	if err := info.Err(); err != nil {
		return []string{fmt.Sprintf("could not find out whether Redis can lose data (%v); %s", err, advice)}
	}
	aof, policy := info.Item("Persistence", "aof_enabled"), info.Item("Memory", "maxmemory_policy")
	var warnings []string
	if aof == "" || policy == "" {
		warnings = append(warnings, "could not find out whether Redis can lose data (INFO doesn't say); "+advice)
	}
	if aof == "0" {
		warnings = append(warnings, `Redis has AOF off, so a crash loses deliveries and decisions; set "appendonly yes"`)
	}
	if policy != "" && policy != "noeviction" {
		warnings = append(warnings, fmt.Sprintf(`Redis drops keys when it is full (%s); set "maxmemory-policy noeviction"`, policy))
	}
	return warnings
}

func (s *redisStore) Get(ctx context.Context, key string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	value, err := s.client.Get(ctx, recordPrefix+key).Result()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	return []byte(value), redisError(err)
}

func (s *redisStore) Range(ctx context.Context, list string, span Span) ([]Entry, error) {
	low, high := "-", "+"
	if span.After != "" {
		low = "(" + span.After
	}
	if span.Before != "" {
		high = "(" + span.Before
	}
	args := []any{list, low, high, "BYLEX"}
	if span.Reverse {
		args = []any{list, high, low, "BYLEX", "REV"}
	}
	if span.Limit > 0 {
		args = append(args, "LIMIT", 0, span.Limit)
	}
	flat, err := s.run(ctx, rangeScript, args...).StringSlice()
	var entries []Entry
	for i := 0; i+1 < len(flat); i += 2 {
		entries = append(entries, Entry{flat[i], []byte(flat[i+1])})
	}
	return entries, redisError(err)
}

func (s *redisStore) Commit(ctx context.Context, tx *Tx) error {
	return tx.commit(&s.wakers, func() error {
		args, timeout := s.commitArgs(tx)
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		answer, err := commitScript.Run(ctx, s.client, nil, args...).Text()
		switch answer {
		case "lost":
			return ErrLockLost
		case "conflict":
			return ErrConflict
		}
		return redisError(err)
	})
}

// commitArgs returns tx as lua/commit.lua takes it, and how long that may take.
func (s *redisStore) commitArgs(tx *Tx) (args []any, timeout time.Duration) {
	args, timeout = []any{"", 0}, s.timeout
	step := func(kind opKind, in, key string, value []byte, number int64) {
		args = append(args, string(kind), in, key, value, number)
		timeout += timePerStep + timePerByte*time.Duration(len(value))
	}
	for _, lock := range tx.holds {
		step("hold", lock.queue, lock.name, []byte(lock.token), 0)
	}
	for _, expect := range tx.expects {
		if expect.Value == nil {
			step("absent", "", expect.Key, nil, 0)
		} else {
			step("expect", "", expect.Key, expect.Value, 0)
		}
	}
	for _, op := range tx.ops {
		number := op.due
		if op.ttl > 0 {
			number = max(op.ttl.Milliseconds(), 1)
		}
		step(op.kind, op.in, op.key, op.value, number)
	}
	for _, lock := range tx.finishes {
		step("finish", lock.queue, lock.name, nil, 0)
	}
	if tx.writes() {
		args[0], args[1] = rand.Text(), (timeout + receiptLife).Milliseconds()
	}
	return args, timeout
}

func (s *redisStore) Claim(ctx context.Context, queue string, now time.Time, skip []string) (*Job, error) {
	token, asked := rand.Text(), time.Now()
	args := []any{queue, now.UnixMicro(), token, s.lease.Milliseconds()}
	for _, prefix := range skip {
		args = append(args, prefix)
	}
	reply, err := s.run(ctx, claimScript, args...).StringSlice()
	if err != nil || len(reply) == 0 {
		return nil, redisError(err)
	}
	due, err := strconv.ParseFloat(reply[1], 64)
	if err != nil {
		return nil, redisError(err)
	}
	lock := newLock(queue, reply[0])
	lock.token = token
	s.keep(lock, asked, func() { s.wakers.wake(queue) })
	return &Job{Lock: lock, ID: lock.name, Due: fromMicros(int64(math.Round(due)))}, nil
}

func (s *redisStore) Backlog(ctx context.Context, queue string, now time.Time) (int, time.Time, error) {
	reply, err := s.run(ctx, backlogScript, queue, now.UnixMicro()).Int64Slice()
	if err != nil || reply[0] == 0 {
		return 0, time.Time{}, redisError(err)
	}
	return int(reply[0]), fromMicros(reply[1]), nil
}
