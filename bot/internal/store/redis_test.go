package store

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"humangate/forge/forgetest"
)

const (
	longLease  = time.Hour // never lapses, however busy the machine
	shortLease = 100 * time.Millisecond
)

var redisProgram = sync.OnceValues(func() (string, error) { return forgetest.Tool("redis-server") })

// redisServer is a real Redis, set up as production should be.
type redisServer struct {
	*forgetest.Process
	t            *testing.T
	address, dir string
	config       string // a file that only a Sentinel has
	args         []string
}

func startRedis(t *testing.T, args ...string) *redisServer {
	t.Helper()
	r := &redisServer{t: t, address: freeAddress(t), dir: t.TempDir(), args: args}
	r.start()
	return r
}

func freeAddress(t *testing.T) string {
	t.Helper()
	address, err := forgetest.FreeAddress()
	if err != nil {
		t.Fatal(err)
	}
	return address
}

func (r *redisServer) start() {
	r.t.Helper()
	program, err := redisProgram()
	if err != nil {
		r.t.Fatal(err)
	}
	host, port, _ := strings.Cut(r.address, ":")
	args := append([]string{"--bind", host, "--port", port, "--dir", r.dir, "--appendonly", "yes", "--appendfsync", "always", "--save", ""}, r.args...)
	if r.config != "" {
		args = []string{r.config, "--sentinel", "--bind", host, "--port", port, "--dir", r.dir}
	}
	if r.Process, err = forgetest.StartProcess(exec.Command(program, args...), ""); err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(r.Kill)
	if err := r.Await(func() bool {
		conn, err := net.Dial("tcp", r.address)
		return err == nil && conn.Close() == nil
	}); err != nil {
		r.t.Fatal(err)
	}
}

// store returns another replica's view of the server.
func (r *redisServer) store(lease time.Duration) *subject {
	r.t.Helper()
	return onRedis(r.t, "redis://"+r.address, lease)
}

func onRedis(t *testing.T, url string, lease time.Duration) *subject {
	t.Helper()
	s := newSubject(t, func() (Store, error) {
		s, err := openRedis(url, lease, forgetest.Patience)
		if err == nil {
			s.client.AddHook(strictScripts{})
		}
		return s, err
	})
	eventually(t, "Redis answers", func() bool { return s.Ping(s.ctx) == nil })
	return s
}

func (s *subject) client() *redis.Client { return s.Store.(*redisStore).client }

func (s *subject) loses(lock *Lock) {
	s.t.Helper()
	select {
	case <-lock.Lost():
	case <-time.After(forgetest.Patience):
		s.t.Fatal("the holder never learnt that its lock had lapsed")
	}
}

func TestADeadReplicasLocksAndJobsAreFreeAgain(t *testing.T) {
	t.Parallel()
	r := startRedis(t)
	dead, live := r.store(shortLease), r.store(longLease)
	dead.do(func(tx *Tx) { tx.Schedule("q", "j", t0) })
	dead.claims(t0, "j")
	dead.lock("a")
	dead.ok(dead.Close())

	live.lock("a")
	eventually(t, "the job is due again", func() bool { return live.claim("q", t0) != nil })
	if defaultLease > 10*time.Second {
		t.Errorf("a lease of %s is longer than the package promises", defaultLease)
	}
}

func TestAHolderWhoseLockPassedOnIsFencedOut(t *testing.T) {
	t.Parallel()
	r := startRedis(t)
	stalled, next := r.store(longLease), r.store(longLease)
	stalled.do(func(tx *Tx) { tx.Schedule("q", "j", t0) })
	job, lock := stalled.claims(t0, "j"), stalled.lock("a")
	next.claims(t0, "")
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := next.Lock(brief, "a"); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("a second replica got %v", err)
	}

	// The leases end before their holder notices.
	next.ok(next.client().Del(t.Context(), "humangate:lock:q\x00j", "humangate:lock:\x00a").Err())
	nextJob, nextLock := next.claims(t0, "j"), next.lock("a")
	stalled.refuses(ErrLockLost, func(tx *Tx) { tx.Finish(job) })
	stalled.refuses(ErrLockLost, func(tx *Tx) { tx.Hold(lock) })
	job.Unlock()
	lock.Unlock()
	next.do(func(tx *Tx) { tx.Hold(nextLock); tx.Finish(nextJob) })
	next.claims(t0, "")
}

func TestALockRenewsItself(t *testing.T) {
	t.Parallel()
	s := startRedis(t).store(time.Second)
	// A busy machine may let a lease this short lapse, so any lock that is renewed will do.
	eventually(t, "a lock outlives its lease", func() bool {
		lock := s.lock("a")
		defer lock.Unlock()
		select {
		case <-lock.Lost():
		case <-time.After(1200 * time.Millisecond):
		}
		return s.try(func(tx *Tx) { tx.Hold(lock) }) == nil
	})
}

func TestAHolderLearnsThatRedisHasLostItsLockOrIsGone(t *testing.T) {
	t.Parallel()
	r := startRedis(t)
	s := r.store(shortLease)
	flushed := s.lock("a")
	s.ok(s.client().FlushAll(t.Context()).Err())
	s.loses(flushed)
	cutOff := s.lock("a")
	r.Kill()
	s.loses(cutOff)
}

func TestWorkGoesOnAfterRedisIsKilledAndRestarted(t *testing.T) {
	t.Parallel()
	r := startRedis(t)
	s := r.store(longLease)
	s.do(func(tx *Tx) {
		tx.Put("k", []byte("v"))
		tx.Add("l", "e", nil)
		tx.Schedule("q", "claimed", t0)
		tx.Schedule("q", "waiting", t0)
	})
	job := s.claims(t0, "claimed")
	r.Kill()
	if err := s.try(func(tx *Tx) { tx.Delete("k") }); err == nil || errors.Is(err, ErrConflict) || s.Ping(s.ctx) == nil {
		t.Fatalf("a store that is down gives %v", err)
	}

	r.start()
	eventually(t, "Redis is back", func() bool { return s.Ping(s.ctx) == nil })
	s.do(func(tx *Tx) { tx.Expect("k", []byte("v")); tx.Finish(job) })
	s.claims(t0, "waiting")
	if got := s.keys("l", Span{}); got != "e" {
		t.Errorf("the list has %q", got)
	}
}

func TestARestartChangesTheInstance(t *testing.T) {
	t.Parallel()
	r := startRedis(t)
	s := r.store(longLease)
	before := s.instance()
	if again := s.instance(); again != before {
		t.Errorf("%q became %q by itself", before, again)
	}
	r.Kill()
	r.start()
	if after := s.instance(); after == before {
		t.Errorf("it is still %q", after)
	}
	if got := startRedis(t, "--user", "default", "on", "nopass", "~*", "+@all", "-info").store(longLease).instance(); got != "" {
		t.Errorf("without INFO it is %q", got)
	}
}

func (s *subject) instance() (name string) {
	s.t.Helper()
	eventually(s.t, "Redis names itself", func() bool {
		var err error
		name, err = s.Instance(s.ctx)
		return err == nil
	})
	return name
}

func TestALapsedJobKeepsItsPlaceAndIsSkippedLikeAnother(t *testing.T) {
	t.Parallel()
	r := startRedis(t)
	dead, s := r.store(longLease), r.store(longLease)
	dead.do(func(tx *Tx) {
		for i, id := range []string{"a/1", "b/1", "c/1"} {
			tx.Schedule("q", id, at(i))
		}
	})
	dead.claims(at(5), "a/1")
	dead.claims(at(5), "b/1")
	s.ok(s.client().Del(s.ctx, redisLock("q", "a/1"), redisLock("q", "b/1")).Err())
	s.claims(at(5), "b/1", "a/")
	s.ok(s.client().Del(s.ctx, redisLock("q", "b/1")).Err())
	if due, oldest, err := s.Backlog(s.ctx, "q", at(5)); due != 3 || !oldest.Equal(t0) || err != nil {
		t.Errorf("%d are due, since %s: %v", due, oldest, err)
	}
}

func TestAJobWhoseLockHasLapsedComesBackToItsOwnProcess(t *testing.T) {
	t.Parallel()
	s := startRedis(t).store(time.Second)
	s.do(func(tx *Tx) { tx.Schedule("q", "j", t0) })
	job := s.claims(t0, "j")
	s.ok(s.client().Del(s.ctx, redisLock("q", "j")).Err())
	s.loses(job.Lock)
	eventually(t, "the job is due again", func() bool { return s.claim("q", t0) != nil })
}

func TestWhatEachUseCostsInRoundTrips(t *testing.T) {
	t.Parallel()
	s := startRedis(t).store(longLease)
	s.ok(s.client().ConfigResetStat(s.ctx).Err())
	before := 0
	costs := func(what string, want int) {
		t.Helper()
		var calls int
		_, err := fmt.Sscanf(s.client().InfoMap(s.ctx, "commandstats").Item("Commandstats", "cmdstat_eval"), "calls=%d", &calls)
		if s.ok(err); calls-before != want {
			t.Errorf("%s: %d round trips, want %d", what, calls-before, want)
		}
		before = calls
	}
	s.do(func(tx *Tx) { tx.Schedule("q", "new", t0) })
	costs("a commit", 1)
	s.claims(t0, "new")
	costs("claiming what this process has scheduled", 1)
	s.claims(t0, "")
	costs("finding nothing to claim", 1)

	s.do(func(tx *Tx) {
		for i := range 50 {
			tx.Schedule("q", fmt.Sprint(i), at(i))
		}
	})
	for i := range 50 {
		s.claims(at(50), fmt.Sprint(i))
	}
	costs("a commit, and claiming a backlog of 50", 52)

	_, err := s.Read(s.ctx, []string{"a", "b"}, []string{"c", "d"})
	s.ok(err)
	costs("reading records and lists", 1)
	lock := s.lock("a")
	s.do(func(tx *Tx) { tx.Put("a", nil); tx.Unlock(lock) })
	lock.Unlock()
	costs("changing a record under its lock", 2)
}

func TestAListThatHasLostItsValuesIsAnErrorAndNotEmpty(t *testing.T) {
	t.Parallel()
	s := startRedis(t).store(longLease)
	s.do(func(tx *Tx) { tx.Add("l", "old", []byte("1")) })
	s.ok(s.client().Del(s.ctx, redisList("l")[1]).Err())
	s.do(func(tx *Tx) { tx.Add("l", "new", []byte("2")) })
	_, rangeErr := s.Range(s.ctx, "l", Span{})
	_, readErr := s.Read(s.ctx, nil, []string{"l"})
	for _, err := range []error{rangeErr, readErr} {
		if err == nil || !strings.Contains(err.Error(), "list:l has lost an entry") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAFrozenRedisIsAnErrorAndNoHang(t *testing.T) {
	t.Parallel()
	r := startRedis(t)
	s := r.store(longLease)
	s.Store.(*redisStore).timeout = 100 * time.Millisecond
	s.ok(r.Signal(syscall.SIGSTOP))
	if err := s.try(func(tx *Tx) { tx.Put("k", nil) }); err == nil {
		t.Error("the commit was acknowledged")
	}
}

func TestACallThatIsSentTwiceGetsItsFirstAnswer(t *testing.T) {
	t.Parallel()
	s := startRedis(t).store(longLease)
	var tx Tx
	tx.Expect("k", nil)
	tx.Put("k", nil)
	tx.Schedule("q", "first", t0)
	tx.Schedule("q", "second", t0)
	call := newCommitCall(&tx, time.Hour)
	for range 2 {
		answer := commitScript.Run(s.ctx, s.client(), call.keys, call.args...).Val()
		job, err := claimCall{"q", t0, "token", candidates, []string{"second", "first"}, nil}.run(s.ctx, s.Store.(*redisStore))
		if answer != "ok" || err != nil || job.id != "first" {
			t.Errorf("got %v, %v, %v", answer, job, err)
		}
	}
}

func TestAFullRedisRefusesATransactionWhole(t *testing.T) {
	t.Parallel()
	s := startRedis(t).store(longLease)
	s.ok(s.client().ConfigSet(s.ctx, "maxmemory", "1").Err())
	s.refuses(nil, func(*Tx) {})
	// Redis lets a script go on once it has begun to write, as it does with a deletion.
	err := s.try(func(tx *Tx) { tx.Delete("old"); tx.Put("a", nil); tx.Put("b", nil) })
	if (err == nil) != (s.get("a") != nil) || (err == nil) != (s.get("b") != nil) {
		t.Errorf("it was applied in part: %v", err)
	}
}

func TestWarningsAboutARedisThatCanLoseData(t *testing.T) {
	t.Parallel()
	_, busPort, _ := strings.Cut(freeAddress(t), ":")
	for flags, want := range map[string]string{
		"--cluster-enabled yes --cluster-port " + busPort: `cluster mode`,
		"--appendonly no":                         `AOF off`,
		"--maxmemory-policy allkeys-lru":          `drops keys when it is full (allkeys-lru)`,
		"--user default on nopass ~* +@all -info": `could not find out`,
	} {
		s := startRedis(t, strings.Fields(flags)...).store(longLease)
		if got := s.Warnings(s.ctx); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s: got %q", flags, got)
		}
	}
}

func TestNoErrorHoldsThePassword(t *testing.T) {
	t.Parallel()
	r := startRedis(t, "--requirepass", "right")
	for _, url := range []string{"redis://:hunter2@%s", "redis://:hunter2/x@%s", "redis://:hunter2%%zz@%s", "redis://%s/hunter2", "redis://%s?hunter2=1",
		"redis://:hunter2@%s?master_name=m&password=hunter2", "redis://%s?master_name=m&addr=hunter2", "redis://%s?master_name=&password=hunter2",
		"redis://%s?master_name=m&password=hunter2&route_randomly=true"} {
		s, err := OpenRedis(fmt.Sprintf(url, r.address))
		if err == nil {
			err = errors.Join(s.Ping(t.Context()), s.Close())
		}
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
