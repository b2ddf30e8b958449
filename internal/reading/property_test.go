package reading_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"humangate/gate"
	"humangate/internal/reading"
)

// A spot is a changed line of one file.
type spot struct {
	path   gate.Path
	number int    // in the version that has it
	text   string // with its sign, and git's note on it
}

// spotsIn reads the changed lines of a diff by their signs and its hunks' headers alone. It shares no code with the package.
func spotsIn(path gate.Path, diff []string) (spots []spot) {
	var before, after, size int
	inHunk, noted := false, false
	for _, line := range diff {
		switch {
		case strings.HasPrefix(line, "@@"):
			_, _ = fmt.Sscanf(line, "@@ -%d,%d +%d", &before, &size, &after) // a wrong number shows in the spots
			inHunk = true
		case !inHunk || line == "":
		case line[0] == '-':
			spots, before = append(spots, spot{path, before, line}), before+1
		case line[0] == '+':
			spots, after = append(spots, spot{path, after, line}), after+1
		case line[0] == ' ':
			before, after = before+1, after+1
		case line[0] == '\\' && noted:
			spots[len(spots)-1].text += "\n" + line
		}
		noted = inHunk && (strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-"))
	}
	return spots
}

// shownSpots returns the changed lines among lines, by the numbers that they carry.
func shownSpots(path gate.Path, lines []reading.Line) (spots []spot) {
	for i, line := range lines {
		if line.Kind == reading.Added || line.Kind == reading.Removed {
			s := spot{path, line.Old + line.New, line.String()}
			if i+1 < len(lines) && lines[i+1].Kind == reading.Note {
				s.text += "\n" + lines[i+1].String()
			}
			spots = append(spots, s)
		}
	}
	return spots
}

// checkPlan holds the plans of c to their promises.
func checkPlan(t rapid.TB, c change) {
	want := map[spot]int{}
	for path, patch := range c.patches {
		for _, s := range spotsIn(path, strings.Split(patch, "\n")) {
			want[s]++
		}
	}
	for _, full := range []bool{false, true} {
		plan := reading.Make(c.Change, c.patches, reading.Options{Full: full})
		seen, files := map[spot]int{}, map[gate.Path]int{}
		foldsOf, foldGroups := map[gate.Path][]int{}, map[int]int{}
		var groups []reading.Group
		for _, item := range plan.Items {
			if groups = slices.Compact(append(groups, item.Group)); item.Fold == nil {
				continue
			}
			fold, paths := item.Fold, map[gate.Path]bool{}
			for _, place := range fold.Places {
				diff := []string{fmt.Sprintf("@@ -%d,0 +%d", place.Old, place.New)}
				for _, s := range shownSpots("", fold.Lines) {
					diff = append(diff, strings.Split(s.text, "\n")...)
				}
				for _, s := range spotsIn(place.Path, diff) {
					seen[s]++
				}
				paths[place.Path], foldsOf[place.Path] = true, slices.Compact(append(foldsOf[place.Path], fold.Number))
			}
			if foldGroups[fold.Number] = len(groups); full || len(paths) < 2 || fold.Number != len(foldGroups) {
				t.Fatalf("with Full %v, fold %d of %d is in %d files", full, fold.Number, len(foldGroups), len(paths))
			}
		}
		for _, item := range plan.Items {
			f := item.File
			if f == nil {
				continue
			}
			files[f.Path]++
			own := shownSpots(f.Path, f.Shown)
			for _, s := range own {
				seen[s]++
			}
			switch _, given := c.patches[f.Path]; {
			case f.Missing == given, !slices.Equal(f.Folds, foldsOf[f.Path]):
				t.Fatalf("%s: Missing is %v, and it has folds %v but is named by %v", f.Path, f.Missing, f.Folds, foldsOf[f.Path])
			case f.Repeats && (len(own) > 0 || len(f.Folds) == 0 || f.Differs != ""):
				t.Fatalf("%s is said to repeat, and shows %v", f.Path, own)
			case len(f.Folds) == 0 && !slices.Equal(f.Shown, f.Lines), len(f.Folds) > 0 && len(f.Findings) > 0:
				t.Fatalf("%s must be shown whole", f.Path)
			case slices.ContainsFunc(f.Folds, func(n int) bool { return foldGroups[n] > 1+slices.Index(groups, item.Group) }):
				t.Fatalf("%s has a fold of a later group", f.Path)
			}
		}
		if !maps.Equal(seen, want) {
			t.Fatalf("lines are lost or made up (-patches +plan):\n%s", cmp.Diff(fmt.Sprint(want), fmt.Sprint(seen)))
		}
		if len(files) != len(c.Files) || slices.ContainsFunc(c.Files, func(f gate.File) bool { return files[f.Path] != 1 }) {
			t.Fatalf("the files appear so often: %v", files)
		}
	}
}

// changes draws files from a few edits, so that many repeat, in whole and in part.
var changes = rapid.Custom(func(t *rapid.T) (c change) {
	text := rapid.SampledFrom([]string{"use v1", "use v2", "own #", "own # too", "call(a, b)", "call(a, c)", "}", "", "use v2\r", "-- a/x", "@@ -1 +1 @@", "\xff"})
	side := func(sign string) *rapid.Generator[[]string] {
		return rapid.SliceOfN(rapid.Map(text, func(s string) string { return sign + s }), 0, 9)
	}
	edit := rapid.Custom(func(t *rapid.T) []string {
		removed, added := side("-").Draw(t, "removed"), side("+").Draw(t, "added")
		note := rapid.SampledFrom([][]string{nil, nil, nil, {`\ No newline at end of file`}})
		if len(removed) > 0 {
			removed = append(removed, note.Draw(t, "note")...)
		}
		if len(added) > 0 {
			added = append(added, note.Draw(t, "note")...)
		}
		return append(removed, added...)
	})
	edits := rapid.SampledFrom(rapid.SliceOfN(edit, 1, 5).Draw(t, "edits"))
	between := rapid.SampledFrom([]string{"", " a", " a| b| c| d| e| f", " a|@| b"})
	kinds := rapid.SampledFrom([][]option{nil, nil, nil, {protected}, {generated}, {light}, {added}, {deleted}, {found}})
	for i := range rapid.IntRange(0, 12).Draw(t, "files") {
		lines := []string{" top"}
		for range rapid.IntRange(1, 5).Draw(t, "runs") {
			lines = append(lines, rapid.OneOf(edits, edits, edits, edit).Draw(t, "edit")...)
			lines = append(lines, strings.FieldsFunc(between.Draw(t, "context"), func(r rune) bool { return r == '|' })...)
		}
		path := fmt.Sprintf(rapid.SampledFrom([]string{"a/f%d.go", "a/f%d_test.go", "b/f%d.md", "b/ %d,\n"}).Draw(t, "path"), i)
		c.add(path, strings.ReplaceAll(strings.Join(lines, "|"), "#", fmt.Sprint(i)), kinds.Draw(t, "kind")...)
		if rapid.IntRange(0, 20).Draw(t, "read") == 20 {
			delete(c.patches, gate.Path(path))
		}
	}
	return c
})

func TestEveryLineIsShownOrInAFoldThatIs(t *testing.T) {
	folded := 0
	rapid.Check(t, func(t *rapid.T) {
		c := changes.Draw(t, "change")
		checkPlan(t, c)
		folded += len(c.plan().Items) - len(c.Files)
	})
	if folded < 500 {
		t.Errorf("only %d folds were tried", folded)
	}
}

func TestAPlanDependsOnNothingButTheChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := changes.Draw(t, "change")
		if first, second := drawn(c.plan(), 0), drawn(c.plan(), 0); first != second {
			t.Fatalf("first\n%s\nand then\n%s", first, second)
		}
	})
}

func FuzzMake(f *testing.F) {
	f.Add("-a b|+a c| x|+d", "-a b|+a c|+e", "@@ -1 +1 @@\n\\\n+\n\n-é")
	f.Add(`-a|\ note|+b|\ note`, "+b|-a|@|+b", "\n@")
	f.Fuzz(func(t *testing.T, common, own, raw string) {
		var c change
		for i, hunks := range []string{common, common, common + "|" + own, own + "|" + common, own} {
			lines := slices.DeleteFunc(strings.Split(hunks, "|"), func(line string) bool {
				return line == "" || !strings.Contains(` +-\`, line[:1]) || strings.Contains(line, "\n")
			})
			c.add(fmt.Sprint("f", i), strings.Join(append([]string{" top"}, lines...), "|"))
		}
		if text := strings.Join(slices.Collect(maps.Values(c.patches)), ""); strings.Count(text, "\n\\") == 0 {
			checkPlan(t, c)
		}
		// What git would never print must not make it panic.
		c.patches["f0"], c.patches["f4"] = raw, raw
		for _, block := range reading.Draw(c.plan(), 1) {
			checkSpans(t, block.Lines)
		}
	})
}
