package code

import (
	"errors"
	"fmt"
	"html"
	"html/template"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"humangate/bot/internal/bottest"
	"humangate/forge/git"
	"humangate/gate"
	"humangate/internal/reading"
)

// repo is a real repository, since what is opened must fit what git prints.
type repo struct {
	t   *testing.T
	dir string
	*git.Repo
}

func newRepo(t *testing.T) repo {
	r := repo{t: t, dir: t.TempDir()}
	r.git("", "init", "--bare", "--object-format=sha1")
	var err error
	r.Repo, err = git.Checkout{Objects: filepath.Join(r.dir, "objects"), Shallow: filepath.Join(r.dir, "shallow"), Format: "sha1"}.Borrow(t.TempDir())
	bottest.Must(t, err)
	return r
}

func (r repo) git(input string, args ...string) string {
	cmd := exec.Command("git", append([]string{"--git-dir", r.dir}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.Output()
	bottest.Must(r.t, err)
	return strings.TrimSpace(string(out))
}

// row takes an empty text for a version that is absent.
func (r repo) row(path gate.Path, before, after string) gate.Row {
	blob := func(text string) (mode, id string) {
		if text == "" {
			return "000000", strings.Repeat("0", 40)
		}
		return "100644", r.git(text, "hash-object", "-w", "--stdin")
	}
	row := gate.Row{Path: path}
	row.OldMode, row.OldID = blob(before)
	row.NewMode, row.NewID = blob(after)
	return row
}

func fileOf(rows ...gate.Row) gate.File {
	return gate.File{Path: rows[0].Path, Op: gate.Modified, Class: gate.Ordinary, Rows: rows}
}

func (r repo) patches(files ...gate.File) map[gate.Path]string {
	patch, err := r.Patch(r.t.Context(), gate.Change{Files: files}, 1<<20)
	bottest.Must(r.t, err)
	return patch.Files
}

func (r repo) source(f gate.File) Source {
	patches := r.patches(f, AsAdded(f))
	s := Source{File: &reading.File{File: f}, Text: patches[AsAdded(f).Path]}
	_, s.File.Lines = reading.Parse(patches[f.Path])
	return s
}

// numbered returns a file of n lines, with other text in place of some.
func numbered(n int, instead map[int]string) (text string) {
	for i := 1; i <= n; i++ {
		line, ok := instead[i]
		if !ok {
			line = fmt.Sprintf("line %d\n", i)
		}
		text += line
	}
	return text
}

var (
	gapRow  = regexp.MustCompile(`<tr class="hunk gap" data-gap="([^"]*)">.*\n`)
	gapLink = regexp.MustCompile(`show=([^#]*)#[^>]*>([^<]*)`)
)

func rangeOf(t *testing.T, text string) Range {
	t.Helper()
	r, ok := ParseRange(text)
	if !ok {
		t.Fatalf("%q is no range", text)
	}
	return r
}

// openAll follows links at random, as the page's script does, until there are none.
func openAll(t *testing.T, s Source, table template.HTML, seed uint64) string {
	t.Helper()
	drawn, chance := string(table), rand.New(rand.NewPCG(seed, 0))
	for gap := gapRow.FindStringSubmatch(drawn); gap != nil; gap = gapRow.FindStringSubmatch(drawn) {
		links := gapLink.FindAllStringSubmatch(gap[0], -1)
		opened, err := patient().InPlace(s, rangeOf(t, links[chance.IntN(len(links))][1]), rangeOf(t, gap[1]))
		bottest.Must(t, err)
		drawn = strings.Replace(drawn, gap[0], string(opened), 1)
	}
	return drawn
}

// hasBoth fails unless the rows are exactly the two versions, rightly numbered.
func hasBoth(t *testing.T, drawn, before, after string) {
	t.Helper()
	for side, want := range []string{before, after} {
		var got []string
		for _, row := range anyRow.FindAllStringSubmatch(drawn, -1) {
			if number := row[2+side]; number != "" {
				if got = append(got, html.UnescapeString(ourTags.ReplaceAllString(row[4], ""))+"\n"); number != strconv.Itoa(len(got)) {
					t.Fatalf("line %d is numbered %s in:\n%s", len(got), number, drawn)
				}
			}
			if (row[1] == "same") != (row[2] != "" && row[3] != "") {
				t.Fatalf("its class doesn't fit its numbers: %s", row[0])
			}
		}
		if strings.TrimSuffix(strings.Join(got, ""), "\n") != strings.TrimSuffix(gate.VisibleLines(want), "\n") {
			t.Fatalf("got\n%s\nwant\n%s", strings.Join(got, ""), want)
		}
	}
}

func TestOpeningEveryGapGivesBothVersions(t *testing.T) {
	r, whole := newRepo(t), numbered(150, nil)
	edited := numbered(150, map[int]string{30: "", 31: "", 80: "+one\n@@ two\n\\ three\n", 90: "diff\n"})
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	utf16 := func(text string) string { return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00" }
	for name, c := range map[string]struct {
		before, after string
		file          func(before, after string) gate.File
	}{
		"edits":                  {before: whole, after: edited},
		"the first and the last": {before: whole, after: numbered(150, map[int]string{1: "", 150: ""})},
		"three lines to the end": {before: whole, after: numbered(150, map[int]string{147: "x\n"})},
		"no final newline":       {before: whole + "end", after: edited + "end"},
		"a final newline added":  {before: whole + "end", after: whole + "end\n"},
		"CRLF":                   {before: crlf(whole), after: crlf(edited)},
		"added":                  {after: whole},
		"deleted":                {before: whole},
		"UTF-16": {whole, edited, func(before, after string) gate.File {
			return fileOf(r.row("a.go", utf16(before), utf16(after)))
		}},
		"renamed": {whole, edited, func(before, after string) gate.File {
			f := fileOf(r.row("a.go", "", after), r.row("a.go.new", before, ""))
			f.Op, f.From = gate.Renamed, "a.go.new"
			return f
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if c.file == nil {
				c.file = func(before, after string) gate.File { return fileOf(r.row("a.go", before, after)) }
			}
			s := r.source(c.file(c.before, c.after))
			lines := s.File.Lines
			for seed, some := range [][]reading.Line{lines, lines, lines[:2], lines[2:4], lines[len(lines)/2:]} {
				hasBoth(t, openAll(t, s, patient().Table(s.File, some), uint64(seed)), c.before, c.after)
			}
		})
	}
}

func TestEachMergeBaseHasItsOwnGaps(t *testing.T) {
	r := newRepo(t)
	one, other, head := numbered(99, map[int]string{10: "one\n"}), numbered(99, map[int]string{70: "other\n"}), numbered(99, nil)
	s := r.source(fileOf(r.row("a", one, head), r.row("a", other, head)))
	first, second, _ := strings.Cut(openAll(t, s, patient().Table(s.File, s.File.Lines), 1), "against another merge base")
	hasBoth(t, first, one, head)
	hasBoth(t, second, other, head)
}

func labels(table template.HTML) (texts []string) {
	for _, link := range gapLink.FindAllStringSubmatch(string(table), -1) {
		texts = append(texts, link[2])
	}
	return texts
}

func TestAFoldedEditInAGapIsCountedAndOpensAsAnEdit(t *testing.T) {
	r, before := newRepo(t), numbered(99, nil)
	const repeated = "the same edit\nin every file\n"
	after := map[gate.Path]string{
		"a": numbered(99, map[int]string{5: "mine\n", 50: repeated, 98: "mine too\n"}),
		"b": numbered(99, map[int]string{50: repeated}),
		"c": numbered(99, map[int]string{50: repeated}),
	}
	var change gate.Change
	for _, path := range []gate.Path{"a", "b", "c"} {
		change.Files = append(change.Files, fileOf(r.row(path, before, after[path])))
	}
	files, folds := map[gate.Path]*reading.File{}, []*reading.Fold{}
	for _, item := range reading.Make(change, r.patches(change.Files...), reading.Options{}).Items {
		if item.File != nil {
			files[item.File.Path] = item.File
		} else {
			folds = append(folds, item.Fold)
		}
	}
	if len(folds) != 1 {
		t.Fatalf("%d folds", len(folds))
	}
	own := patient().Table(files["a"], files["a"].Shown)
	if got, want := labels(own), []string{"Show 1 line", "↓ 20 lines", "↑ 20 lines", "Show 88 lines, 3 changed"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	hasBoth(t, openAll(t, r.source(files["a"].File), own, 1), before, after["a"])

	first := files[folds[0].Places[0].Path]
	hasBoth(t, openAll(t, r.source(first.File), patient().Table(first, folds[0].Lines), 1), before, after[first.Path])
}

func TestAPageOfOpenedLinesGrowsAndThenMovesOn(t *testing.T) {
	r, before := newRepo(t), strings.Repeat("line\n", 2*maxOpened)
	s := r.source(fileOf(r.row("a", "first\n"+before, before)))
	table := patient().Table(s.File, s.File.Lines)
	for _, c := range []struct {
		label       string
		first, last int
	}{{"↓ 20 lines", 0, 33}, {"↓ 20 lines", 0, 63}, {"Show 5,000 of 9,937 lines", 54, 5073}, {"↓ 20 lines", 5064, 5103}} {
		links := gapLink.FindAllStringSubmatch(string(table), -1)
		slices.Reverse(links)
		i := slices.IndexFunc(links, func(link []string) bool { return link[2] == c.label })
		if i < 0 {
			t.Fatalf("%q is not among %q", c.label, labels(table))
		}
		var err error
		table, err = patient().Alone(s, rangeOf(t, links[i][1]))
		bottest.Must(t, err)
		ids := regexp.MustCompile(`id="at-(\d+)"`).FindAllStringSubmatch(string(table), -1)
		if first, last := ids[0][1], ids[len(ids)-1][1]; first != strconv.Itoa(c.first) || last != strconv.Itoa(c.last) {
			t.Fatalf("%s shows %s to %s", c.label, first, last)
		}
	}
}

func TestWhatNoLinkAsksForIsRefused(t *testing.T) {
	for _, text := range []string{"", "0.1", "0.2-1", "0.1-1", "0.-1-2", "-1.0-2", "0.1-2x", "0.+1-2", "0.1-2147483648", "0.1-99999999999999999999"} {
		if r, ok := ParseRange(text); ok {
			t.Errorf("%q is taken for %v", text, r)
		}
	}
	r := newRepo(t)
	s := r.source(fileOf(r.row("a", numbered(9, nil), numbered(10, nil))))
	for _, c := range [][2]Range{{{1, 0, 1}, {1, 0, 1}}, {{0, 11, 12}, {0, 0, 12}}, {{0, 0, 3}, {0, 1, 3}}, {{0, 0, 1}, {1, 0, 1}}} {
		if _, err := patient().InPlace(s, c[0], c[1]); !errors.Is(err, ErrNoSuchLines) {
			t.Errorf("%v: %v", c, err)
		}
	}
	s.Text = strings.Replace(s.Text, "line 9", "another", 1)
	if _, err := patient().Alone(s, Range{0, 0, 1}); !errors.Is(err, ErrNoText) {
		t.Errorf("with another file's text: %v", err)
	}
}
