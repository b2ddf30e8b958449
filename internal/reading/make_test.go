package reading_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"humangate/gate"
	"humangate/internal/reading"
)

// outline gives a line for each item: a fold's edit, "=" and the name of a file that only repeats, or what is shown of another.
func outline(p reading.Plan) (items []string) {
	edits := func(lines []reading.Line) string {
		return signed(slices.DeleteFunc(slices.Clone(lines), func(l reading.Line) bool { return l.Kind == reading.Same || l.Kind == reading.Hunk }))
	}
	for _, item := range p.Items {
		switch f := item.File; {
		case f == nil:
			items = append(items, fmt.Sprintf("%d× %s", len(item.Fold.Places), edits(item.Fold.Lines)))
		case f.Repeats:
			items = append(items, "="+string(f.Path))
		case f.Differs != "":
			items = append(items, strings.TrimSpace(fmt.Sprintf("%s (%s) %s", f.Path, f.Differs, edits(f.Shown))))
		default:
			items = append(items, strings.TrimSuffix(string(f.Path)+" "+edits(f.Shown), " "))
		}
	}
	return items
}

func numbered(sign string, from, to int) string {
	var lines []string
	for i := from; i < to; i++ {
		lines = append(lines, fmt.Sprint(sign, "line", i))
	}
	return strings.Join(lines, "|")
}

func TestWhatFolds(t *testing.T) {
	const bump = " a#|-use v1|+use v2| b#"
	for name, test := range map[string]struct {
		build func(*change)
		want  []string
	}{
		"an edit in any context, behind what is unique": {
			func(c *change) { c.many(2, bump); c.add("z", "+own") },
			[]string{"z +own", "2× -use v1|+use v2", "=f0", "=f1"},
		},
		"not an edit that only one file repeats": {
			func(c *change) { c.add("a", "-use v1|+use v2|@|-use v1|+use v2") },
			[]string{"a -use v1|+use v2|-use v1|+use v2"},
		},
		"not edits that differ in a space or a line's end": {
			func(c *change) {
				c.add("a", "+use v2")
				c.add("b", "+use v2 ")
				c.add("c", "+use v2\r")
				c.add("d", `+use v2|\ No newline at end of file`)
			},
			[]string{"a +use v2", "b +use v2", "c +use v2\r", `d +use v2|\ No newline at end of file`},
		},
		"not a brace or a blank line": {
			func(c *change) { c.many(2, "+}|@|-") },
			[]string{"f0 +}|-", "f1 +}|-"},
		},
		"not a line that two files have among their own": {
			func(c *change) { c.many(2, "+own #| x|+return nil") },
			[]string{"f0 +own 0|+return nil", "f1 +own 1|+return nil"},
		},
		"the common part of a run": {
			func(c *change) { c.many(3, "-hash #a|-use v1|+hash #b|+use v2") },
			[]string{"f0 -hash 0a|+hash 0b|#  fold 1 here", "f1 -hash 1a|+hash 1b|#  fold 1 here", "f2 -hash 2a|+hash 2b|#  fold 1 here", "3× -use v1|+use v2"},
		},
		"no crumbs of new code": {
			func(c *change) {
				c.many(2, "+func a#() {|+err := b#()|+if err != nil {|+return err|+}|+c#()|+d#()|+e#()|+}")
			},
			[]string{"f0 +func a0() {|+err := b0()|+if err != nil {|+return err|+}|+c0()|+d0()|+e0()|+}", "f1 +func a1() {|+err := b1()|+if err != nil {|+return err|+}|+c1()|+d1()|+e1()|+}"},
		},
		"a long head of new files": {
			func(c *change) { c.many(2, numbered("+", 0, 8)+"|+own #", added) },
			[]string{"f0 #  fold 1 here|+own 0", "f1 #  fold 1 here|+own 1", "2× " + numbered("+", 0, 8)},
		},
		"not as much in the middle of new files": {
			func(c *change) {
				c.many(2, numbered("+# ", 0, 5)+"|"+numbered("+", 0, 8)+"|"+numbered("+# ", 5, 10), added)
			},
			[]string{
				"f0 " + numbered("+0 ", 0, 5) + "|" + numbered("+", 0, 8) + "|" + numbered("+0 ", 5, 10),
				"f1 " + numbered("+1 ", 0, 5) + "|" + numbered("+", 0, 8) + "|" + numbered("+1 ", 5, 10),
			},
		},
		"the common line beside one that is not worth a fold": {
			func(c *change) {
				c.many(6, "-use v1|+use v2")
				c.add("g", "-g1|-two 1|-use v1|+g2|+two 2|+use v2")
				c.add("h", "-h1|-two 1|-use v1|+h2|+two 2|+use v2")
			},
			[]string{
				"g (changes 4 lines more than most files with fold 1) -g1|-two 1|+g2|+two 2|#  fold 1 here",
				"h (changes 4 lines more than most files with fold 1) -h1|-two 1|+h2|+two 2|#  fold 1 here",
				"8× -use v1|+use v2", "=f0", "=f1", "=f2", "=f3", "=f4", "=f5",
			},
		},
		"identical deleted files": {
			func(c *change) { c.many(2, "-one|-two", deleted) },
			[]string{"2× -one|-two", "=f0", "=f1"},
		},
		"identical new files with no word": {
			func(c *change) { c.many(2, "+{}", added); c.add("g", "+{}") },
			[]string{"g +{}", "2× +{}", "=f0", "=f1"},
		},
		"between the replaced lines around it": {
			func(c *change) { c.many(3, "-a #x|-use v1|-b #x|+a #y|+use v2|+b #y") },
			[]string{
				"f0 -a 0x|+a 0y|#  fold 1 here|-b 0x|+b 0y", "f1 -a 1x|+a 1y|#  fold 1 here|-b 1x|+b 1y", "f2 -a 2x|+a 2y|#  fold 1 here|-b 2x|+b 2y",
				"3× -use v1|+use v2",
			},
		},
		"a file that has an edit once more stands out": {
			func(c *change) { c.many(2, bump); c.add("g", bump+"|"+bump) },
			[]string{"g (has fold 1 in 2 places, and most others in 1 place)", "4× -use v1|+use v2", "=f0", "=f1"},
		},
		"so does one that has it once less": {
			func(c *change) { c.many(2, bump+"|"+bump); c.add("g", bump) },
			[]string{"g (has fold 1 in 1 place, and most others in 2 places)", "5× -use v1|+use v2", "=f0", "=f1"},
		},
		"but none where the number varies widely": {
			func(c *change) { c.many(3, bump); c.add("g", bump+"|"+bump); c.add("h", bump+"|"+bump) },
			[]string{"7× -use v1|+use v2", "=f0", "=f1", "=f2", "=g", "=h"},
		},
		"never a file with findings": {
			func(c *change) { c.many(2, bump); c.add("z", bump, found) },
			[]string{"z -use v1|+use v2", "2× -use v1|+use v2", "=f0", "=f1"},
		},
		"in the group of the first file": {
			func(c *change) { c.add("gen", bump, generated); c.add("own", "+x"); c.add("ci", bump, protected) },
			[]string{"2× -use v1|+use v2", "=ci", "own +x", "=gen"},
		},
		"a file with something more stands out": {
			func(c *change) { c.many(3, bump); c.add("g", "-use v1|+use v2|+curl x"); c.add("z", "+own") },
			[]string{"z +own", "g (changes 1 line more than most files with fold 1) #  fold 1 here|+curl x", "4× -use v1|+use v2", "=f0", "=f1", "=f2"},
		},
		"so do two with the same something": {
			func(c *change) { c.many(3, bump); c.add("g", bump+"|+curl x"); c.add("h", bump+"|+curl x") },
			[]string{
				"g (changes 1 line more than most files with fold 1)", "h (changes 1 line more than most files with fold 1)",
				"5× -use v1|+use v2", "2× +curl x", "=f0", "=f1", "=f2",
			},
		},
		"so does one with something less": {
			func(c *change) { c.many(3, bump+"|+check it"); c.add("g", bump) },
			[]string{"g (lacks fold 2, which nearly all files like it have)", "4× -use v1|+use v2", "3× +check it", "=f0", "=f1", "=f2"},
		},
		"so does one with something else": {
			func(c *change) { c.many(3, bump); c.add("g", "-use v1|+use v3") },
			[]string{"g (has its own version of fold 1) -use v1|+use v3", "3× -use v1|+use v2", "=f0", "=f1", "=f2"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var c change
			test.build(&c)
			got := outline(c.plan())
			same(t, got, test.want)
			checkPlan(t, c)
		})
	}
}

func TestWhatIsNoLineNeverHidesBehindAFold(t *testing.T) {
	for name, mark := range map[string]option{
		"a mode":            func(f *gate.File) { f.Rows[0].NewMode = "100755" },
		"a symlink":         func(f *gate.File) { f.Rows[0].OldMode, f.Rows[0].NewMode = "120000", "120000" },
		"a rename":          func(f *gate.File) { f.Op, f.From = gate.Renamed, "old" },
		"a stale path":      func(f *gate.File) { f.Stale = true },
		"two merge bases":   func(f *gate.File) { f.Rows = append(f.Rows, f.Rows[0]) },
		"binary":            func(f *gate.File) { f.Lines = &gate.Lines{Binary: true} },
		"a pointer":         func(f *gate.File) { f.Lines = &gate.Lines{New: gate.Form{LFS: true}} },
		"an encoding":       func(f *gate.File) { f.Lines = &gate.Lines{New: gate.Form{Encoding: "UTF-16LE"}} },
		"hidden characters": func(f *gate.File) { f.Lines = &gate.Lines{Hidden: true} },
		"a hidden name":     func(f *gate.File) { f.Path += "\u200b" },
	} {
		t.Run(name, func(t *testing.T) {
			var c change
			c.many(3, "-use v1|+use v2")
			c.add("odd", "-use v1|+use v2", mark)
			if first := c.plan().Items[0].File; first == nil || first.Repeats || !strings.HasPrefix(string(first.Path), "odd") {
				t.Errorf("the plan is %q", outline(c.plan()))
			}
		})
	}
}

func TestAHunkIsCutDownToTheFilesOwnEdits(t *testing.T) {
	var c change
	const bump = "-use v1|+use v2|+use more"
	c.many(2, bump)
	c.add("g", " 1|"+bump+"| 2| 3| 4| 5|+own| 6|"+bump+"| 7| 8| 9|@| 1|"+bump)
	g := c.plan().Items[0].File
	same(t, signed(g.Shown), "@@ -4,7 +5,9 @@| 3| 4| 5|+own| 6|#  fold 1 here| 7| 8")
	same(t, c.plan().Items[1].Fold.Places[:3], []reading.Place{{Path: "g", Old: 2, New: 2}, {Path: "g", Old: 8, New: 10}, {Path: "g", Old: 102, New: 102}})
}

func TestPartOfAPatchIsThatPartOfTheWhole(t *testing.T) {
	const patch = "diff --git a/a b/a\n@@ -1,2 +1,2 @@\n x\n-diff\n+@@\ndiff --git a/a b/a\n@@ -7 +7,0 @@\n-y"
	header, lines := reading.Parse(patch)
	same(t, len(header), 2)
	same(t, lines[len(lines)-1], reading.Line{Kind: reading.Removed, Old: 7, Text: "y", Base: 1})
	part, total := reading.ParsePart(patch, 2, 5)
	same(t, part, lines[2:5])
	same(t, total, len(lines))
}

func BenchmarkMake(b *testing.B) {
	shapes := map[string]func(c *change, n int){
		"one edit in all":   func(c *change, n int) { c.many(n, " a#|-hash #a|-use v1|+hash #b|+use v2| b") },
		"nothing in common": func(c *change, n int) { c.many(n, " a|-one #|-two #|+three #| b") },
		"a fold for each pair": func(c *change, n int) {
			for i := range n {
				c.add(fmt.Sprintf("d%d/f%d.go", i%100, i), fmt.Sprintf("+all| x|+next %d| x|+next %d", i, i+1))
			}
		},
		"four huge files": func(c *change, n int) { c.many(4, strings.ReplaceAll(numbered("+", 0, n), "|", "| x|")) },
		"one long run":    func(c *change, n int) { c.many(2, numbered("-a ", 0, n)+"|"+numbered("+b ", 0, 2*n)+"|+own #") },
		"long lines":      func(c *change, n int) { c.many(2, "-"+strings.Repeat("ab cd ", n)+"#|+"+strings.Repeat("ab ef ", n)) },
	}
	for name, build := range shapes {
		for _, n := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				var c change
				build(&c, n)
				for b.Loop() {
					for _, block := range reading.Draw(c.plan(), 0) {
						reading.Words(block.Lines)
					}
				}
			})
		}
	}
}
