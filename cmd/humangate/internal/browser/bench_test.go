package browser

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"humangate/forge/forgetest"
)

// BenchmarkGatePage reads the first page of a change of 5,000 files of 20 lines each. The bot
// keeps no diff or plan from one request to the next, and first-ms is the very first request's time.
func BenchmarkGatePage(b *testing.B) {
	line := func(n int) string { return fmt.Sprintf("\tresult = append(result, compute(%d, input))\n", n) }
	b.Run("distinct", func(b *testing.B) {
		benchmarkPage(b, "file-0000.go", func(i int) (before, after string) { return "", strings.Repeat(line(i), 20) })
	})
	b.Run("repeated", func(b *testing.B) {
		benchmarkPage(b, `id="fold-1"`, func(i int) (before, after string) {
			half := strings.Repeat(line(i), 10)
			return half + "\tlog.Print(result)\n" + half, half + "\tslog.Info(\"computed\", \"result\", result)\n" + half
		})
	})
}

func benchmarkPage(b *testing.B, wanted string, versions func(i int) (before, after string)) {
	base, change := map[string]string{}, map[string]string{}
	for i := range 5_000 {
		path := fmt.Sprintf("area-%02d/file-%04d.go", i%50, i)
		if base[path], change[path] = versions(i); base[path] == "" {
			delete(base, path)
		}
	}
	s := onGitHub(b, forgetest.GitHubOptions{NoRateLimits: true}, 0, base)
	page, c := s.page(s.imported(s.Agent, "mass", change).WaitState("waiting")), s.client(s.Maintainer)
	b.Run("server", func(b *testing.B) {
		var got reply
		var first float64
		for b.Loop() {
			if got = c.get(page); got.code != http.StatusOK || !strings.Contains(got.body, wanted) || !strings.Contains(got.body, "compute") {
				b.Fatal(got.text())
			}
			if first == 0 {
				first = b.Elapsed().Seconds() * 1000
			}
		}
		b.ReportMetric(first, "first-ms")
		b.ReportMetric(float64(len(got.body)), "bytes/page")
	})
	tab := s.tabOf(c)
	b.Run("browser", func(b *testing.B) {
		for b.Loop() {
			tab.visit(page)
			eval[int](tab, "document.body.offsetHeight") // it has been laid out
		}
	})
}
