package rig

import (
	"context"
	"net"
	"os/exec"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/samber/lo"

	"humangate/forge/forgetest"
)

// Redis is a real Redis of one test's own. What it has acknowledged outlasts a Kill.
type Redis struct {
	server
	URL  string
	args []string
}

var redisProgram = sync.OnceValues(func() (string, error) { return forgetest.Tool("redis-server") })

// StartRedis starts a Redis that ends with the test. args override its
// settings, as in "--appendonly", "no".
func StartRedis(t testing.TB, args ...string) *Redis {
	t.Helper()
	r := &Redis{server: newServer(t, "Redis"), args: args}
	r.URL = "redis://" + r.address
	t.Cleanup(func() {
		r.Kill()
		r.showLog()
	})
	r.Start()
	return r
}

// Env returns the variable that makes a bot use this Redis.
func (r *Redis) Env() string { return "HUMANGATE_REDIS_URL=" + r.URL }

// Start starts it again after Stop or Kill, with its data.
func (r *Redis) Start() {
	r.t.Helper()
	host, port, err := net.SplitHostPort(r.address)
	if err != nil {
		r.t.Fatal(err)
	}
	// With the default appendfsync, Redis keeps writes in memory while the disk is
	// busy. With "no" they reach the system before the reply, and wait for no disk.
	args := append([]string{"--bind", host, "--port", port, "--appendonly", "yes", "--appendfsync", "no", "--save", ""}, r.args...)
	// Listens spares the client a refused connection, which it would retry and log.
	r.start(exec.Command(must(r.t, redisProgram), args...), func() bool { return r.Listens() && r.do("ping") == nil })
}

// Restart is Kill and Start: only what Redis has written down survives.
func (r *Redis) Restart() {
	r.t.Helper()
	r.Kill()
	r.Start()
}

// Flush loses all data.
func (r *Redis) Flush() {
	r.t.Helper()
	r.Do("flushall")
}

// Do sends a command, which must succeed.
func (r *Redis) Do(words ...string) {
	r.t.Helper()
	if err := r.do(words...); err != nil {
		r.t.Fatal(err)
	}
}

func (r *Redis) do(words ...string) error {
	client := r.Client()
	defer client.Close()
	return client.Do(context.Background(), lo.ToAnySlice(words)...).Err()
}

// Client returns a new client, which the caller closes.
func (r *Redis) Client() *redis.Client {
	return redis.NewClient(&redis.Options{Addr: r.address, ReadTimeout: forgetest.Patience})
}
