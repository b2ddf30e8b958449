package gate_test

import (
	"fmt"
	"strings"
	"testing"

	"humangate/gate"
)

// BenchmarkPatternsOnADeepPath shows the same bytes a second at every depth.
func BenchmarkPatternsOnADeepPath(b *testing.B) {
	var texts []string
	for i := range 10 {
		texts = append(texts, fmt.Sprintf("**/gen%d/**", i))
	}
	list := patterns(texts...)
	for _, depth := range []int{20, 200, 2000, 16000} {
		path := gate.Path(strings.Repeat("d/", depth) + "file")
		b.Run(fmt.Sprint(depth), func(b *testing.B) {
			b.SetBytes(int64(len(path)))
			for b.Loop() {
				if list.Match(path) {
					b.Fatal("a pattern matches")
				}
			}
		})
	}
}
