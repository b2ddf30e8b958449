package pages

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/samber/lo"
	"pgregory.net/rapid"

	"humangate/bot/internal/bottest"
	"humangate/forge"
	"humangate/forge/git"
	"humangate/gate"
	"humangate/internal/reading"
)

// patchForge has the diffs of one change.
type patchForge struct {
	Forge
	patches map[gate.Path]string
}

func (f patchForge) Patch(_ context.Context, _ forge.Repo, _ string, files []gate.File, limit int) (git.Patch, error) {
	patch := git.Patch{Change: gate.Change{Files: slices.Clone(files)}, Files: map[gate.Path]string{}}
	for _, file := range files {
		if text := f.patches[file.Path]; len(text) <= limit {
			patch.Files[file.Path], limit = text, limit-len(text)
		}
	}
	return patch, nil
}

// reader turns the pages of a gate, and marks files on the way.
type reader struct {
	g     *shownGate
	marks map[reading.Mark]time.Time
}

// newReader makes a gate of n files. Each has one hunk for each of its added texts.
func newReader(n int, added func(i int) []string) *reader {
	var rows []gate.Row
	patches := map[gate.Path]string{}
	for i := range n {
		path := gate.Path(fmt.Sprintf("%s/file-%04d.txt", []string{"src", "lib", "docs"}[i%3], i))
		rows = append(rows, gate.Row{OldMode: "100644", NewMode: "100644", OldID: "0", NewID: fmt.Sprint(i + 1), Path: path})
		for hunk, text := range added(i) {
			patches[path] += fmt.Sprintf("@@ -%d,0 +%[1]d,%d @@\n+%s\n", 10_000*(hunk+1), strings.Count(text, "\n")+1, strings.ReplaceAll(text, "\n", "\n+"))
		}
	}
	record := gate.Record{Change: gate.Classify(gate.Policy{}, rows, nil, nil), Gate: &gate.Gate{ID: "a"}}
	return &reader{&shownGate{Record: record, forge: patchForge{patches: patches}}, map[reading.Mark]time.Time{}}
}

func (r *reader) open(link string) *diffView {
	address := lo.Must(url.Parse(link))
	c := echo.New().NewContext(httptest.NewRequest(http.MethodGet, "/?"+address.RawQuery, nil), httptest.NewRecorder())
	d := differ{slots: make(chan struct{}, 1)}
	return lo.Must(d.view(&request{Context: c, ctx: context.Background(), log: bottest.Log}, r.g, marksOf(r.g.Change, r.marks), buttons{Narrow: true}))
}

func (r *reader) mark(f gate.File) {
	if mark := reading.MarkOf(f); !lo.HasKey(r.marks, mark) {
		r.marks[mark] = time.UnixMilli(int64(len(r.marks) + 1))
	}
}

func (v *diffView) cards() []*card {
	return lo.FlatMap(v.Groups, func(g *groupView, _ int) []*card { return g.Cards })
}

func TestTurningPagesShowsEachUnreadLineHoweverOneMarks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.SampledFrom([]int{1, 7, 40, 130, 220}).Draw(t, "files")
		own, edits := rapid.IntRange(1, 5).Draw(t, "every so many have lines of their own"), rapid.IntRange(1, 200).Draw(t, "edits")
		r := newReader(n, func(i int) []string {
			shared := fmt.Sprintf("a repeated edit, numbered %d", i%edits)
			return lo.Ternary(i%own == 0, []string{fmt.Sprint("the own line of file ", i), shared}, []string{shared})
		})
		earlier, onTheWay := rapid.IntRange(2, 6).Draw(t, "every so many were read"), rapid.IntRange(1, 3).Draw(t, "every so many get marked")
		var unread []gate.File
		for i, f := range r.g.Change.Files {
			if i%earlier == 1 {
				r.mark(f)
			} else {
				unread = append(unread, f)
			}
		}

		listed, drawn, offered := map[gate.Path]int{}, map[string]int{}, map[gate.Path]bool{}
		for link := "/"; link != ""; {
			v := r.open(link)
			if v.Pager.From != len(listed)+1 || v.Pager.Of != len(unread) {
				t.Fatalf("after %d of %d files, %s has %+v", len(listed), len(unread), link, v.Pager)
			}
			for _, c := range v.cards() {
				var lines []reading.Line
				if c.File != nil && c.File.Rows != "" {
					lines = c.File.planned.Shown
				} else if c.Fold != nil && c.Fold.Rows != "" {
					lines = c.Fold.Lines
				}
				for _, l := range lines {
					drawn[l.Text]++
				}
			}
			for _, f := range v.files {
				listed[f.Path]++
			}
			for i, f := range slices.Concat(v.files, v.Ending) {
				one, all := v.MarkOne(f) != nil, v.MarkAll != nil && strings.Contains(v.MarkAll.Value, string(f.Mark))
				isDrawn := func(l reading.Line) bool { return l.Kind != reading.Added || drawn[l.Text] > 0 }
				if (one || all) && !lo.EveryBy(f.planned.Lines, isDrawn) {
					t.Fatalf("%s offers to mark %s, of which a line is still to come", link, f.Path)
				}
				if offered[f.Path] = one; one && i%onTheWay == 0 {
					r.mark(f.File)
				}
			}
			link = v.Pager.Next
		}
		for _, f := range unread {
			_, lines := reading.Parse(r.g.forge.(patchForge).patches[f.Path])
			if listed[f.Path] != 1 || lo.SomeBy(lines, func(l reading.Line) bool { return l.Kind == reading.Added && drawn[l.Text] == 0 }) {
				t.Fatalf("%s is listed %d times, or a line of it is on no page", f.Path, listed[f.Path])
			} else if !offered[f.Path] {
				t.Fatalf("no page offers to mark %s", f.Path)
			}
		}
	})
}

func ownLine(i int) []string { return []string{fmt.Sprint("the own line of file ", i)} }

func TestOneEditInABatchOfFilesIsOnePage(t *testing.T) {
	r := newReader(filesPerBatch+5, func(int) []string { return []string{"the same line in all files"} })
	first := r.open("/")
	if first.Folds != 1 || first.Pager.To != filesPerBatch {
		t.Fatalf("%d folds, and %+v", first.Folds, first.Pager)
	}
	second := r.open(first.Pager.Next)
	if back := r.open(second.Pager.Previous); len(second.files) != 5 || back.Pager != first.Pager {
		t.Errorf("%+v leads back to %+v", second.Pager, back.Pager)
	}
	last := second.files[4]
	if found := r.open(r.open(last.AloneURL()).Back); found.Pager != second.Pager {
		t.Errorf("%s is looked for among %+v", last.Path, found.Pager)
	}
}

func TestAMarkTakenOffElsewhereStartsThePagesAgain(t *testing.T) {
	r := newReader(250, ownLine)
	r.mark(r.g.Change.Files[0])
	r.mark(r.g.Change.Files[1])
	next := r.open("/").Pager.Next
	delete(r.marks, reading.MarkOf(r.g.Change.Files[0]))
	if v := r.open(next); !v.Read.Shifted || v.Pager.From != 1 || r.open(v.Pager.Next).Pager.From != 101 {
		t.Errorf("got %+v, %+v", v.Read, v.Pager)
	}
}

func TestAMarkHidesNoFindingAndMovesNoTick(t *testing.T) {
	r := newReader(6, ownLine)
	r.g.Change.Files[3].Findings = []gate.Finding{{Line: 10_000}}
	before := lo.SliceToMap(r.open("/").files, func(f *fileView) (gate.Path, int) { return f.Path, f.Index })
	for _, f := range r.g.Change.Files[:4] {
		r.mark(f)
	}
	v := r.open("/")
	if f := v.files[0]; len(v.files) != 3 || len(f.Findings) == 0 || !f.Read || !f.Open() || f.Rows == "" {
		t.Errorf("%d files, the first being %+v", len(v.files), f)
	}
	for _, f := range v.files {
		if f.Index != before[f.Path] || tickable(r.g.Change).files[f.Index].Path != f.Path {
			t.Errorf("%s is ticked as %d", f.Path, f.Index)
		}
	}
}

func TestFilesThatTheirBatchHasNoRoomForAreStillShown(t *testing.T) {
	for name, line := range map[string]string{"bytes": strings.Repeat("x", 25_000), "lines": strings.Repeat("x\n", 600)} {
		r := newReader(filesPerBatch, func(i int) []string { return []string{fmt.Sprint(line, i)} })
		if v := r.open(fmt.Sprint("/?full=1&page=", pagesPerBatch)); v.files[0].Rows == "" || v.files[10].Rows == "" {
			t.Errorf("with too many %s, the last page lacks diffs", name)
		}
	}
}

func TestWhatDiffersSinceOffersAMarkOnlyIfTheRestIsRead(t *testing.T) {
	r := newReader(3, ownLine)
	r.g.Before = &gate.Version{Requested: true}
	for _, f := range r.g.Change.Files[:2] { // the third is new
		f.Rows = slices.Clone(f.Rows)
		f.Rows[0].NewID = "earlier"
		if r.g.Before.Rows = append(r.g.Before.Rows, f.Rows...); len(r.marks) == 0 {
			r.mark(f)
		}
	}
	v, files := r.open("/?since=last"), r.g.Change.Files
	offered := lo.SliceToMap(v.files, func(f *fileView) (gate.Path, reading.Mark) { return f.Path, f.Mark })
	if offered[files[0].Path] != reading.MarkOf(files[0]) || offered[files[1].Path] != "" || offered[files[2].Path] != reading.MarkOf(files[2]) {
		t.Errorf("it offers %q", offered)
	}
	if v.Earlier.Label != "Since the request" {
		t.Errorf("the switch reads %q", v.Earlier.Label)
	}
}

// ownAndShared gives each file a line of its own, and an edit that all have.
func ownAndShared(i int) []string { return append(ownLine(i), "the same line in all files") }

func TestAFileIsMarkedOnThePageWhereItsLinesEnd(t *testing.T) {
	r := newReader(160, ownAndShared) // over a page of source, and then docs
	first := r.open("/")
	if f := first.files[0]; first.MarkOne(f) != nil || first.MarkAll != nil {
		t.Errorf("%s can be marked a page before its fold", f.Path)
	}
	second := r.open(first.Pager.Next)
	if second.MarkAll == nil || len(second.Ending) != filesPerPage || second.MarkAll.Count != 160 {
		t.Errorf("the page of the fold offers %+v", second.MarkAll)
	}

	r = newReader(1, func(int) []string { return []string{strings.Repeat("line\n", linesPerPart)} })
	listed := r.open("/")
	start := r.open(listed.files[0].AloneURL())
	end := r.open(start.Pager.Next)
	for v, offered := range map[*diffView]bool{listed: false, start: false, end: true} {
		if got := v.MarkOne(v.files[0]) != nil; got != offered {
			t.Errorf("a mark for the long file at %+v: %t", v.Here, got)
		}
	}

	r.g.forge = namedForge{}
	for _, link := range []string{"/", "/?file=0"} {
		if v := r.open(link); !v.Failed || v.MarkOne(v.files[0]) != nil {
			t.Errorf("%s offers a mark for a diff that git didn't give", link)
		}
	}
}

func TestAFoldSaysNothingFalseOfItsOtherFiles(t *testing.T) {
	r := newReader(6, func(int) []string { return []string{"the same line in all files"} }) // two of them are docs
	page := &gatePage{shownGate: r.g, Diff: r.open("/")}
	var text strings.Builder
	bottest.Must(t, lo.Must(parseTemplates("")).ExecuteTemplate(&text, "fold", page.Within(page.Diff.cards()[0])))
	mustSay(t, text.String(), "4 files with nothing but this edit", "docs/file-0002.txt")
	mustNotSay(t, text.String(), "other changes")
}

func TestMarkingTheFilesAboveAFoldLeavesItOpen(t *testing.T) {
	r := newReader(2, ownAndShared)
	for _, f := range r.g.Change.Files {
		r.mark(f)
	}
	if cards := r.open("/?hide=none").cards(); cards[0].File.Open() || !cards[2].Fold.Open() {
		t.Errorf("the file is open: %t; the fold: %t", cards[0].File.Open(), cards[2].Fold.Open())
	}
}
