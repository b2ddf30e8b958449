package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
	"github.com/samber/lo"
)

const (
	defaultLease = 8 * time.Second
	// callTimeout bounds a call, retries included, to a Redis that has stopped answering.
	callTimeout = 2500 * time.Millisecond
)

//go:embed lua
var lua embed.FS

var (
	commitScript  = script("commit")
	readScript    = script("read")
	claimScript   = script("claim")
	backlogScript = script("backlog")
	rangeScript   = script("range")
	lockScript    = script("lock")
	renewScript   = script("renew")
	endUndoScript = script("endundo")
)

func script(name string) *redis.Script {
	shared, sharedErr := lua.ReadFile("lua/shared.lua")
	body, bodyErr := lua.ReadFile("lua/" + name + ".lua")
	if err := errors.Join(sharedErr, bodyErr); err != nil {
		panic(err)
	}
	return redis.NewScript(string(shared) + string(body))
}

type redisStore struct {
	client    *redis.Client
	failsOver bool          // under Sentinel
	timeout   time.Duration // of one call
	wakers    wakers
	turns     turns
	outlooks  outlooks
	leases    leases
	closed    chan struct{}
	close     func() error
}

// redisLog takes go-redis's own log, which repeats the errors that it returns.
type redisLog struct{}

func (redisLog) Printf(ctx context.Context, format string, args ...any) {
	slog.DebugContext(ctx, "redis client", "message", fmt.Sprintf(format, args...))
}

var setRedisLog = sync.OnceFunc(func() { redis.SetLogger(redisLog{}) })

// OpenRedis returns the store in the Redis at a URL: 6.2 or later, and not a
// cluster. With the parameter master_name, the URL is that of its Sentinels. It
// connects when first used, and again after any failure.
func OpenRedis(address string) (Store, error) {
	s, err := openRedis(address, defaultLease, callTimeout)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func openRedis(address string, lease, timeout time.Duration) (*redisStore, error) {
	setRedisLog()
	s, newClient := &redisStore{timeout: timeout, closed: make(chan struct{})}, newServerClient
	if u, err := url.Parse(address); err == nil && u.Query().Has("master_name") {
		s.failsOver, newClient = true, newSentinelClient
	}
	var err error
	if s.client, err = newClient(address, timeout); err != nil {
		return nil, err
	}
	s.close = sync.OnceValue(func() error {
		close(s.closed)
		return s.client.Close()
	})
	s.leases = leases{run: s.run, length: lease}
	go s.leases.renewUntil(s.closed)
	return s, nil
}

func newServerClient(address string, timeout time.Duration) (*redis.Client, error) {
	options, err := redis.ParseURL(address)
	if err != nil {
		// The library's error quotes the URL, or parts of it.
		return nil, errors.New("the Redis URL is not one such as redis://:password@host:6379/0; correct it, and percent-encode the password")
	}
	options.Protocol = 2
	options.ContextTimeoutEnabled = true
	options.ReadTimeout, options.WriteTimeout = -1, -1
	options.DialTimeout, options.DialerRetries = timeout, 1
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	return redis.NewClient(options), nil
}

func (s *redisStore) Close() error { return s.close() }

func (s *redisStore) Wake(queue string) <-chan struct{} { return s.wakers.of(queue) }

func redisError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("redis: %w", err)
}

func (s *redisStore) run(ctx context.Context, script *redis.Script, keys []string, args ...any) *redis.Cmd {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	return script.Run(ctx, s.client, keys, args...)
}

func (s *redisStore) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	return redisError(s.client.Ping(ctx).Err())
}

func (s *redisStore) Get(ctx context.Context, key string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	value, err := s.client.Get(ctx, redisRecord(key)).Result()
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
	args := []any{low, high, "BYLEX"}
	if span.Reverse {
		args = []any{high, low, "BYLEX", "REV"}
	}
	if span.Limit > 0 {
		args = append(args, "LIMIT", 0, span.Limit)
	}
	flat, err := s.run(ctx, rangeScript, redisList(list), args...).Result()
	return replyEntries(flat), redisError(err)
}

func (s *redisStore) Read(ctx context.Context, keys, lists []string) (Batch, error) {
	names := append(lo.Map(keys, func(key string, _ int) string { return redisRecord(key) }),
		lo.FlatMap(lists, func(list string, _ int) []string { return redisList(list) })...)
	reply, err := s.run(ctx, readScript, names, len(keys)).Slice()
	if err != nil {
		return Batch{}, redisError(err)
	}
	found := newBatch()
	for i, key := range keys {
		found.Records[key] = replyValue(reply[i])
	}
	for i, list := range lists {
		found.Lists[list] = replyEntries(reply[len(keys)+i])
	}
	return found, nil
}

// replyValue reads a record in a script's reply.
func replyValue(reply any) []byte {
	if value, ok := reply.(string); ok {
		return []byte(value)
	}
	return nil
}

// replyStrings reads a list in a script's reply.
func replyStrings(reply any) []string {
	items, _ := reply.([]any)
	texts, _ := lo.FromAnySlice[string](items)
	return texts
}

// replyEntries reads keys and values in turn.
func replyEntries(reply any) (found []Entry) {
	for flat := replyStrings(reply); len(flat) >= 2; flat = flat[2:] {
		found = append(found, Entry{flat[0], []byte(flat[1])})
	}
	return found
}
