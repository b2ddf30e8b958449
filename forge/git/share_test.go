package git

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// awaitQueue returns once n callers wait for the next batch.
func awaitQueue[V any](b *batcher[V], n int) {
	for queued := false; !queued; runtime.Gosched() {
		b.mu.Lock()
		queued = b.next != nil && b.next.waiting == n
		b.mu.Unlock()
	}
}

func TestJobsShareOnlyWorkThatBeganAfterTheirEvents(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var b batcher[string]
		finish, start := make(chan struct{}), time.Now()
		ask := func(ctx context.Context, key string, since time.Time) <-chan string {
			answer := make(chan string, 1)
			go func() {
				value, err := b.do(ctx, []string{key}, since, func(ctx context.Context, keys []string) (string, error) {
					<-finish
					return strings.Join(keys, "+"), ctx.Err()
				})
				if err != nil {
					value = err.Error()
				}
				answer <- value
			}()
			synctest.Wait()
			return answer
		}
		impatient, cancel := context.WithCancel(t.Context())
		first := ask(impatient, "main", start)
		early := ask(t.Context(), "main", start.Add(-time.Second))
		late := ask(t.Context(), "main", start.Add(time.Second))
		other := ask(t.Context(), "next", start.Add(-time.Second))
		cancel()
		wantSame(t, <-first, context.Canceled.Error())
		close(finish)
		wantSame(t, []string{<-early, <-late, <-other}, []string{"main", "main+next", "main+next"})
	})
}

func TestAJobNeverGetsTheTipsOfAnotherAddress(t *testing.T) {
	t.Parallel()
	o, namesake := newOrigin(t), newOrigin(t)
	tips := map[*origin]string{
		o:        o.commit("main", revisions{"a": plain("renamed\n")}),
		namesake: namesake.commit("main", revisions{"a": plain("has taken the old name\n")}),
	}
	arrived, goOn := make(chan struct{}, 1), make(chan struct{})
	o.interfere(func(_ http.ResponseWriter, _ *http.Request, body string) bool {
		if strings.Contains(body, "ls-refs") && o.asked("ls-refs") == 1 {
			arrived <- struct{}{}
			<-goOn
		}
		return false
	})
	var jobs sync.WaitGroup
	ask := func(at *origin) {
		jobs.Go(func() {
			m, err := o.mirrors.Fetch(t.Context(), at.want())
			if err != nil {
				t.Error(err)
				return
			}
			defer m.Release()
			if m.Tips["main"] != tips[at] {
				t.Errorf("main at %s is %s, not %s", at.remote.URL, tips[at], m.Tips["main"])
			}
		})
	}
	ask(o)
	<-arrived
	waiting := &o.mirrors.mirrorDirs["gitea%2F42.git"].mirror.tips
	for i, at := range []*origin{o, namesake} {
		ask(at)
		awaitQueue(waiting, i+1)
	}
	close(goOn)
	jobs.Wait()
}

// Under the race detector, this also shows that the job that left touches nothing that its work reads.
func TestAJobCanLeaveTheDiscoveryThatItSharesWithAnother(t *testing.T) {
	t.Parallel()
	slow, o := newOrigin(t), newOrigin(t)
	slow.commit("main", revisions{"a": plain("slow\n")})
	o.commit("main", revisions{"a": plain("shared\n")})
	arrived, goOn := make(chan struct{}), make(chan struct{})
	hold := sync.OnceFunc(func() { close(arrived); <-goOn })
	slow.interfere(func(http.ResponseWriter, *http.Request, string) bool { hold(); return false })
	d, release := o.mirrors.hold("shared", time.Time{})
	defer release()

	var jobs sync.WaitGroup
	connect := func(ctx context.Context, at *origin, want error) {
		jobs.Go(func() {
			if _, err := o.mirrors.connect(ctx, d, at.remote); !errors.Is(err, want) {
				t.Errorf("connecting to %s gives %v, want %v", at.remote.URL, err, want)
			}
		})
	}
	connect(t.Context(), slow, nil)
	<-arrived
	connect(t.Context(), o, nil)
	awaitQueue(&d.discoveries, 1)
	impatient, cancel := context.WithCancel(t.Context())
	connect(impatient, o, context.Canceled) // the last to join, so its work is the one that runs
	awaitQueue(&d.discoveries, 2)
	cancel()
	awaitQueue(&d.discoveries, 1)
	close(goOn)
	jobs.Wait()
}
