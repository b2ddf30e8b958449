package textdiff

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Package git compares the results with git's own.

// fewestEdits is the textbook's slow way.
func fewestEdits(a, b []string) int {
	longest := make([]int, len(b)+1)
	for _, line := range a {
		diagonal := 0
		for j := range b {
			above := longest[j+1]
			if longest[j+1] = max(longest[j], above); line == b[j] {
				longest[j+1] = diagonal + 1
			}
			diagonal = above
		}
	}
	return len(a) + len(b) - 2*longest[len(b)]
}

// Counts are git's only while package lcs finds the fewest edits up to maxEdits, which it doesn't promise.
func TestAnAnswerHasTheFewestEdits(t *testing.T) {
	r, nearLimit := rand.New(rand.NewPCG(1, 2)), 0
	for range 1000 {
		kinds := 2 + r.IntN(12)
		random := func() (lines []string) {
			for _, i := range r.Perm(kinds + r.IntN(150)) { // each text has every kind of line, so none is set aside
				lines = append(lines, fmt.Sprintln(i%kinds))
			}
			return lines
		}
		a, b := random(), random()
		d, ok := Compare(strings.Join(a, ""), strings.Join(b, ""))
		want := fewestEdits(a, b)
		if ok != (want <= maxEdits) || ok && d.Added+d.Removed != want {
			t.Fatalf("got +%d -%d, %v; want %d edits from %q to %q", d.Added, d.Removed, ok, want, a, b)
		}
		if ok && want > maxEdits-10 {
			nearLimit++
		}
	}
	if nearLimit < 50 {
		t.Errorf("only %d cases were near the limit", nearLimit)
	}
}

func TestALongTextIsLeftToGit(t *testing.T) {
	for lines, want := range map[int]bool{maxLines: true, maxLines + 1: false} {
		if _, ok := Compare("", strings.Repeat("\n", lines)); ok != want {
			t.Errorf("%d lines: got %v", lines, ok)
		}
	}
}

func TestAnEditThatCouldStandElsewhereKeepsBlocksWhole(t *testing.T) {
	// Each is a diff's lines, parted by "|".
	for name, want := range map[string]string{
		"a function at the end":     " func a() {| \tone()| }|+|+func b() {|+\ttwo()|+}",
		"a function with a comment": " }| |+/**|+ * b|+ */|+b() {}|+| /**|  * c|  */",
		"a paragraph at the end":    " a| | end|+|+b|+|+end",
		"an object in a list":       " [|+  {|+    \"a\": 1|+  },|   {|     \"b\": 2|   }",
		"a decorated method":        "     pass| |-@test|-def b():|-    pass|-| @test| def c():|     pass",
		"next to another edit":      "-old|+new|+same| same| end",
	} {
		var before, after strings.Builder
		for line := range strings.SplitSeq(want, "|") {
			if line[0] != '+' {
				before.WriteString(line[1:] + "\n")
			}
			if line[0] != '-' {
				after.WriteString(line[1:] + "\n")
			}
		}
		d, _ := Compare(before.String(), after.String())
		_, lines, _ := strings.Cut(strings.TrimSuffix(string(d.Hunks()), "\n"), "\n")
		if got := strings.ReplaceAll(lines, "\n", "|"); got != want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, want)
		}
	}
}
