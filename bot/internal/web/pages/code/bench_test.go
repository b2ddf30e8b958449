package code

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"humangate/gate"
	"humangate/internal/reading"
)

// BenchmarkPage draws 100 files of 80 lines.
func BenchmarkPage(b *testing.B) {
	source, err := os.ReadFile("syntax.go")
	if err != nil {
		b.Fatal(err)
	}
	ordinary := strings.Split(string(source), "\n")[60:140]
	for _, c := range []struct {
		name, ending string
		texts        []string
	}{
		{"Plain", "txt", ordinary}, {"Go", "go", ordinary}, {"Markdown", "md", ordinary},
		{"Odd", "cpp", slices.Repeat([]string{strings.Repeat("a ", 490)}, 80)},
	} {
		b.Run(c.name, func(b *testing.B) {
			lines := added(c.texts...)
			for b.Loop() {
				p := NewPage("/gates/g", "")
				for n := range 100 {
					p.Table(&reading.File{File: gate.File{Path: gate.Path(fmt.Sprint(n, ".", c.ending))}, Lines: lines}, lines)
				}
			}
		})
	}
}
