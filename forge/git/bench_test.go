package git

import (
	"fmt"
	"net/http"
	"testing"
	"time"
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
