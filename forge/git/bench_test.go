package git

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"runtime/pprof"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"humangate/gate"
)

const roundTrip = 50 * time.Millisecond

// warmOrigin returns a slow server with n heads on a tree of 2,000 files, which the mirror has.
func warmOrigin(b *testing.B, n int, base revisions) (*origin, []string) {
	o := newOrigin(b)
	heads := o.proposals(n+1, 2000, base)
	o.burst(heads[:1], 1)
	o.interfere(func(http.ResponseWriter, *http.Request, string) bool {
		time.Sleep(roundTrip)
		return false
	})
	b.ResetTimer()
	return o, heads[1:]
}

// BenchmarkVerdict is what lies between a new head and its status.
func BenchmarkVerdict(b *testing.B) {
	o, heads := warmOrigin(b, b.N, revisions{})
	for _, head := range heads {
		o.judge(head)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(roundTrip)/float64(b.N), "round-trips")
}

// BenchmarkBurst fetches, judges and diffs pull requests, 48 at a time. Run it with -benchtime=1000x.
func BenchmarkBurst(b *testing.B) {
	for name, base := range map[string]revisions{"plain": {}, "attributes": {".gitattributes": plain("*.pb.go linguist-generated\n")}} {
		b.Run(name, func(b *testing.B) {
			o, heads := warmOrigin(b, b.N, base)
			o.burst(heads, 48)
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "jobs/s")
		})
	}
}

// BenchmarkFiles judges and diffs one change of many files, into a new mirror.
func BenchmarkFiles(b *testing.B) {
	for _, n := range []int{500, 5000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			o := newOrigin(b)
			base, change := revisions{}, revisions{}
			for i := range n {
				name := fmt.Sprintf("d%d/f%d", i/50, i)
				base[name], change[name] = plain(poem+name), plain(name+poem)
			}
			head := o.propose(base, change)
			b.ReportAllocs()
			for b.Loop() {
				o.openMirrors(b.TempDir())
				o.patch(o.judge(head), 60_000)
			}
		})
	}
}

// reportCPU runs work, and reports the time that this process and its children spent on each of n items.
func reportCPU(b *testing.B, n int, work func()) {
	used := func(who int) float64 {
		var u syscall.Rusage
		noError(b, syscall.Getrusage(who, &u))
		return float64(u.Utime.Nano()+u.Stime.Nano()) / 1e6 / float64(n)
	}
	self, children := used(syscall.RUSAGE_SELF), used(syscall.RUSAGE_CHILDREN)
	b.ReportAllocs()
	b.ResetTimer()
	pprof.Do(b.Context(), pprof.Labels("part", "measured"), func(context.Context) { work() })
	b.ReportMetric(used(syscall.RUSAGE_SELF)-self, "cpu-ms/op")
	b.ReportMetric(used(syscall.RUSAGE_CHILDREN)-children, "git-ms/op")
}

// replay sends each request once, and answers it from memory ever after.
type replay struct{ replies sync.Map }

func (r *replay) RoundTrip(req *http.Request) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		body, _ = io.ReadAll(req.Body)
	}
	key, _, _ := strings.Cut(string(body), "have ")
	if _, ok := r.replies.Load(key); !ok {
		req.Body = io.NopCloser(bytes.NewReader(body))
		resp, err := http.DefaultTransport.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		defer resp.Body.Close()
		reply, _ := io.ReadAll(resp.Body)
		r.replies.Store(key, reply)
	}
	reply, _ := r.replies.Load(key)
	return &http.Response{StatusCode: http.StatusOK, Request: req, Body: io.NopCloser(bytes.NewReader(reply.([]byte)))}, nil
}

// BenchmarkEventCPU is the CPU of a pull request that shares no fetch with another,
// with its repacks and without the server and the network. Run it with -benchtime=300x.
func BenchmarkEventCPU(b *testing.B) {
	o, replies := newOrigin(b), &replay{}
	heads := o.proposals(b.N+1, 2000, revisions{})
	start := func() {
		o.openMirrors(b.TempDir())
		o.mirrors.client.Transport = replies
		o.judge(o.git("", "rev-parse", "main"))
		o.burst(heads[:1], 1)
	}
	events := func() {
		o.burst(heads[1:], 1)
		o.mirrors.repacks.Wait()
	}
	start()
	events()
	start()
	reportCPU(b, b.N, events)
}

// BenchmarkBehind is the CPU of a change whose target has moved on by up to 600 commits. Run it with -benchtime=3000x.
func BenchmarkBehind(b *testing.B) {
	o := newOrigin(b)
	o.proposals(0, 2000, revisions{})
	edits := func(n int) revisions {
		change := revisions{}
		for i := 12 * n; i < 12*n+12; i++ {
			change[fmt.Sprintf("d%02d/f%d", i%40, i%2000)] = plain(fmt.Sprint(o.commits))
		}
		return change
	}
	var script strings.Builder
	script.WriteString(o.script("main", nil, o.git("", "rev-parse", "main")))
	for i := range 599 {
		script.WriteString(o.script("main", edits(i)))
	}
	forks := strings.Fields(o.git(script.String(), "fast-import", "--force", "--quiet"))
	script.Reset()
	for i := range b.N {
		script.WriteString(o.script("topic", edits(7*i), forks[i*len(forks)/b.N]))
	}
	heads := strings.Fields(o.git(script.String(), "fast-import", "--force", "--quiet"))
	m, err := o.mirrors.Fetch(b.Context(), o.want(heads...))
	noError(b, err)
	defer m.Release()
	reportCPU(b, b.N, func() {
		for _, head := range heads {
			_, err := m.Change(b.Context(), Query{Head: head, Target: m.Tips["main"], Rules: m.Tips["main"], Policy: gate.DefaultPolicy()})
			noError(b, err)
		}
	})
}
