package files

import (
	"strings"
	"testing"

	"humangate/internal/meaning/rule"
	"humangate/internal/meaning/ruletest"
)

func TestRemovedTests(t *testing.T) {
	var s ruletest.Store
	inGo := func(n int) string { return "package a\n" + strings.Repeat("func TestA(t *testing.T) {}\n", n) }
	inRust := func(n int) string { return "fn a() {}\n" + strings.Repeat("#[test]\nfn b() {}\n", n) }
	inPython := strings.Repeat("def test_a(): pass\n", 10)
	const ten = ", and the change leaves 10 fewer in all"
	deleted, lost := s.Edit("a_test.go", inGo(10), ""), s.Edit("b_test.go", "lost", inGo(1))
	s.Lose(lost.Before)
	checkCases(t, &s, removedTests, []guardCase{
		{"ten fewer", edits(s.Edit("a_test.go", inGo(12), inGo(2))), says("a_test.go loses 10 test cases")},
		{"deleted", edits(deleted), says("a_test.go is deleted with 10 test cases")},
		{"commented out", edits(s.Edit("a_test.go", inGo(10), "/*"+inGo(10)+"*/")), says("a_test.go loses 10 test cases")},
		{"net of several languages", edits(s.Edit("a_test.go", inGo(1), inGo(0)), s.Edit("lib.rs", inRust(12), inRust(0)), s.Edit("b_test.go", "", inGo(3))),
			says("lib.rs loses 12 test cases"+ten, "a_test.go loses 1 test case"+ten)},
		{"only the largest losses are named", edits(s.Edit("a.rs", inRust(1), "a"), s.Edit("b.rs", inRust(2), "a"), s.Edit("c.rs", inRust(4), "a"), s.Edit("d.rs", inRust(3), "a")),
			says("c.rs loses 4 test cases"+ten, "d.rs loses 3 test cases"+ten, "b.rs loses 2 test cases"+ten)},
		{"moved into scratch", edits(deleted, uncounted(s.Edit("scratch/a_test.go", "", inGo(10)))), says("a_test.go is deleted with 10 test cases")},
		{"renamed out of sight", edits(movedTo("a_test.go.off", s.Edit("a_test.go", inGo(10), inGo(10)))),
			says("a_test.go.off takes 10 test cases to where no test runner looks")},
		{"renamed into another language", edits(movedTo("a_test.py", s.Edit("a_test.go", inGo(10), inGo(10)))), says("a_test.py loses 10 test cases")},
		{"turned into a symlink", edits(withMode("120000", s.Edit("a_test.go", inGo(10), "b"))),
			says("a_test.go takes 10 test cases to where no test runner looks")},
		{"in a folder of tests", edits(s.Edit("tests/a.py", inPython, "pass")), says("tests/a.py loses 10 test cases")},
		{"renamed to what only a setting would run", edits(movedTo("tests/a.py", s.Edit("tests/test_a.py", inPython, inPython))),
			says("tests/a.py takes 10 test cases to where no test runner looks")},
		{"unreadable", edits(lost, deleted), says("b_test.go " + rule.ErrMissing.Error())},

		{"nine fewer", edits(s.Edit("a_test.go", inGo(9), "")), nil},
		{"moved to another file", edits(deleted, s.Edit("b_test.go", inGo(1), inGo(11))), nil},
		{"moved, and so not read", edits(movedTo("c_test.go", rule.Edit{Before: lost.Before, After: lost.Before, Counted: true})), nil},
		{"renamed to a usual name", edits(movedTo("tests/test_a.py", s.Edit("tests/a.py", inPython, inPython))), nil},
		{"not counted", edits(uncounted(deleted)), nil},
		{"never run", edits(s.Edit("testdata/a_test.go", inGo(10), "")), nil},
	})
}
