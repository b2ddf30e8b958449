package reading_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"humangate/gate"
	"humangate/internal/reading"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// change is files and their patches.
type change struct {
	gate.Change
	patches map[gate.Path]string
}

type option func(*gate.File)

func protected(f *gate.File) { f.Class = gate.Protected }
func generated(f *gate.File) { f.Class = gate.Generated }
func scratch(f *gate.File)   { f.Class = gate.Scratch }
func light(f *gate.File)     { f.Light = true }
func routine(f *gate.File)   { f.Routine = gate.RoutineLockfiles }
func added(f *gate.File)     { f.Op, f.Rows[0].OldMode = gate.Added, "000000" }
func deleted(f *gate.File)   { f.Op, f.Rows[0].NewMode = gate.Deleted, "000000" }
func found(f *gate.File)     { f.Findings = []gate.Finding{{Path: f.Path, Text: "runs a script"}} }

// add gives the change a file. Its hunks are lines with their signs, parted by "|"; "@" starts another hunk.
func (c *change) add(path, hunks string, options ...option) {
	f := gate.File{Path: gate.Path(path), Op: gate.Modified, Class: gate.Ordinary, Rows: []gate.Row{{OldMode: "100644", NewMode: "100644", Path: gate.Path(path)}}}
	for _, o := range options {
		o(&f)
	}
	var patch strings.Builder
	fmt.Fprintf(&patch, "diff --git a/%s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n", f.Path)
	for n, hunk := range strings.Split(hunks, "|@|") {
		lines := "\n" + strings.ReplaceAll(hunk, "|", "\n")
		same, start := strings.Count(lines, "\n "), 1+100*n
		fmt.Fprintf(&patch, "@@ -%d,%d +%[1]d,%[3]d @@%s\n", start, same+strings.Count(lines, "\n-"), same+strings.Count(lines, "\n+"), lines)
	}
	if c.Files = append(c.Files, f); c.patches == nil {
		c.patches = map[gate.Path]string{}
	}
	c.patches[f.Path] = patch.String()
}

// many adds files named f0, f1 and so on, in whose hunks "#" stands for their number.
func (c *change) many(n int, hunks string, options ...option) {
	for i := range n {
		c.add(fmt.Sprint("f", i), strings.ReplaceAll(hunks, "#", fmt.Sprint(i)), options...)
	}
}

func (c *change) plan() reading.Plan { return reading.Make(c.Change, c.patches, reading.Options{}) }

func signed(lines []reading.Line) string {
	var texts []string
	for _, line := range lines {
		texts = append(texts, line.String())
	}
	return strings.Join(texts, "|")
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
