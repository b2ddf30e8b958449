package files

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"humangate/internal/meaning/rule"
	"humangate/internal/meaning/ruletest"
)

func lines(n int) string { return strings.Repeat("a\n", n) }

func TestHugeFiles(t *testing.T) {
	var s ruletest.Store
	huge, isNew := lines(5000), says("a is new, with 5,000 lines")
	lostNew, lostOld := s.Edit("a", "", "lost"), s.Edit("a", "lost", huge)
	s.Lose(lostNew.After)
	checkCases(t, &s, hugeFiles, []guardCase{
		{"added", edits(s.Edit("a", "", huge)), isNew},
		{"without a last line end", edits(s.Edit("a", "", lines(4999)+"a")), isNew},
		{"with CRLF", edits(s.Edit("a", "", strings.ReplaceAll(huge, "\n", "\r\n"))), isNew},
		{"in UTF-16", edits(s.Edit("a", "", inUTF16(unicode.LittleEndian, strings.Repeat("上\n", 5000)))), isNew},
		{"with a NUL", edits(s.Edit("a", "", "\x00"+huge)), isNew},
		{"text that starts like an image", edits(s.Edit("a", "", "GIF89a"+huge)), isNew},
		{"grown", edits(s.Edit("a", lines(10), lines(5010))), says("a grows from 10 to 5,010 lines")},
		{"no longer a snapshot", edits(movedTo("a", s.Edit("a.snap", lines(10), lines(5010)))), says("a grows from 10 to 5,010 lines")},
		{"unreadable", edits(lostNew), says("a " + rule.ErrMissing.Error())},
		{"unreadable before", edits(lostOld), says("a has 5,000 lines, and its old version " + rule.ErrMissing.Error())},

		{"a line short", edits(s.Edit("a", "", lines(4999)), s.Edit("b", lines(10), lines(5009))), nil},
		{"rewritten", edits(s.Edit("a", huge, strings.ToUpper(huge))), nil},
		{"moved", edits(movedTo("b", s.Edit("a", huge, huge))), nil},
		{"deleted", edits(s.Edit("a", huge, "")), nil},
		{"not counted", edits(uncounted(s.Edit("a", "", huge))), nil},
		{"lock files and snapshots", edits(s.Edit("web/yarn.lock", "", huge), s.Edit("a.ts.snap", "", huge), s.Edit("a.golden", "", huge)), nil},
		{"other lock files and snapshots", edits(s.Edit("Pipfile.lock", "", huge), s.Edit("npm-shrinkwrap.json", "", huge), s.Edit("a/__snapshots__/b/c.txt", "", huge)), nil},
		{"binaries have no lines", edits(s.Edit("a.pdf", "", "%PDF-1.4\n"+huge), s.Edit("a", "", elf+huge)), nil},
	})
}

func TestAnOrdinaryEditCostsOneRead(t *testing.T) {
	var s ruletest.Store
	blobs, change := s.Blobs(), edits(s.Edit("a", lines(10), lines(20)))
	if found := append(binaries.Check(blobs, change), hugeFiles.Check(blobs, change)...); len(found) > 0 || s.Reads != 1 {
		t.Errorf("found %v in %d reads, want nothing in 1", found, s.Reads)
	}
}
