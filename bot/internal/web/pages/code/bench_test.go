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
	var edited []reading.Line
	for i, text := range ordinary[:40] {
		edited = append(edited, reading.Line{Kind: reading.Removed, Old: i + 1, Text: text}, reading.Line{Kind: reading.Added, New: i + 1, Text: strings.ReplaceAll(text, "l", "x")})
	}
	odd := added(slices.Concat(slices.Repeat([]string{strings.Repeat("a ", 490)}, 10), make([]string, 70))...)
	for _, c := range []struct {
		name, ending string
		lines        []reading.Line
	}{{"Plain", "txt", added(ordinary...)}, {"Go", "go", added(ordinary...)}, {"Edited", "go", edited}, {"Markdown", "md", added(ordinary...)}, {"Odd", "cpp", odd}} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				p := NewPage("/gates/g", nil)
				for n := range 100 {
					p.Table(&reading.File{File: gate.File{Path: gate.Path(fmt.Sprint(n, ".", c.ending))}, Lines: c.lines}, c.lines)
				}
			}
		})
	}
}
