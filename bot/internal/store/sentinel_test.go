package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// watched is a primary and its replica under a Sentinel, all with passwords.
type watched struct {
	primary, replica *redisServer
	url              string
}

func startWatched(t *testing.T, downAfter time.Duration) watched {
	t.Helper()
	secured := []string{"--requirepass", "data-word", "--masterauth", "data-word", "--repl-diskless-sync-delay", "0"}
	w := watched{primary: startRedis(t, secured...)}
	host, port, _ := strings.Cut(w.primary.address, ":")
	w.replica = startRedis(t, append(secured, "--replicaof", host, port)...)
	// A Sentinel asks for the replicas when it starts, and then only every 10 s.
	direct := onRedis(t, "redis://:data-word@"+w.primary.address, longLease)
	eventually(t, "the replica is in step", func() bool {
		return strings.Contains(direct.client().Info(direct.ctx, "replication").Val(), "state=online")
	})

	sentinel := &redisServer{t: t, address: freeAddress(t), dir: t.TempDir()}
	sentinel.config = filepath.Join(sentinel.dir, "sentinel.conf")
	direct.ok(os.WriteFile(sentinel.config, fmt.Appendf(nil, `requirepass sentinel-word
sentinel monitor gate %s %s 1
sentinel auth-pass gate data-word
sentinel down-after-milliseconds gate %d
sentinel failover-timeout gate 2000
`, host, port, downAfter.Milliseconds()), 0o600))
	sentinel.start()
	asked := onRedis(t, "redis://:sentinel-word@"+sentinel.address, longLease)
	eventually(t, "the Sentinel knows the replica", func() bool {
		return strings.Contains(asked.client().Do(asked.ctx, "sentinel", "replicas", "gate").String(), "master-link-status ok")
	})
	// The first Sentinel in the URL is down.
	w.url = fmt.Sprintf("redis://:sentinel-word@%s/2?master_name=gate&addr=%s&password=data-word", freeAddress(t), sentinel.address)
	return w
}

func TestAFailoverKeepsWhatWasAcknowledged(t *testing.T) {
	t.Parallel()
	w := startWatched(t, time.Second)
	s := onRedis(t, w.url, longLease)
	s.do(func(tx *Tx) { tx.Schedule("q", "claimed", t0); tx.Schedule("q", "waiting", t0) })
	job, before := s.claims(t0, "claimed"), s.instance()
	s.do(func(tx *Tx) { tx.Hold(job.Lock); tx.Put("denial", []byte("no")) })
	w.primary.Kill()

	eventually(t, "the replica takes writes", func() bool { return s.try(func(tx *Tx) { tx.Put("later", nil) }) == nil })
	s.do(func(tx *Tx) { tx.Expect("denial", []byte("no")); tx.Finish(job) })
	s.claims(t0, "waiting")
	if s.instance() == before {
		t.Error("the failover can't be noticed")
	}
}

func TestAWriteThatNoReplicaHasIsNotAcknowledged(t *testing.T) {
	t.Parallel()
	w := startWatched(t, time.Hour)
	s := onRedis(t, w.url, longLease)
	if got := s.Warnings(s.ctx); len(got) != 1 || !strings.Contains(got[0], "min-replicas-to-write 1") {
		t.Errorf("the warnings are %q", got)
	}
	s.ok(s.client().ConfigSet(s.ctx, "min-replicas-to-write", "1").Err())
	if got := s.Warnings(s.ctx); len(got) != 0 {
		t.Errorf("the warnings are still %q", got)
	}
	s.ok(s.client().ConfigSet(s.ctx, "min-replicas-to-write", "0").Err())

	s.ok(w.replica.Signal(syscall.SIGSTOP))
	// On a busy machine, the time may be up before the primary has answered.
	eventually(t, "a write fails for want of the replica", func() bool {
		brief, cancel := context.WithTimeout(s.ctx, 500*time.Millisecond)
		defer cancel()
		var tx Tx
		tx.Put("denial", nil)
		err := s.Commit(brief, &tx)
		if err == nil {
			t.Fatal("the write was acknowledged")
		}
		return errors.Is(err, errNotReplicated)
	})
	s.ok(w.replica.Signal(syscall.SIGCONT))
	s.do(func(tx *Tx) { tx.Put("denial", nil) })
}
