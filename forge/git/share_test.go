package git

import (
	"context"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// awaitQueue returns once n callers wait for the next batch.
func awaitQueue[V any](b *batcher[V], n int) {
	for queued := false; !queued; runtime.Gosched() {
		b.mu.Lock()
		queued = b.next != nil && b.next.waiting >= n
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
