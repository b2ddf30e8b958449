package git

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"humangate/gate"
)

var (
	pointerOID = "oid sha256:" + strings.Repeat("4d", 32) + "\n"
	picture    = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + noise(300)
)

func pointer(size int) string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\n%ssize %d\n", pointerOID, size)
}

func TestContentThatGitLacksDoesNotPassALimitOnLines(t *testing.T) {
	t.Parallel()
	module := func(digit string) revision { return revision{modeSubmodule, strings.Repeat(digit, 40)} }
	for name, c := range map[string]struct {
		base, change revisions
		gated        bool
	}{
		"a new pointer":                {nil, revisions{"a": plain(pointer(1))}, true},
		"an edited pointer":            {revisions{"a": plain(pointer(1))}, revisions{"a": plain(pointer(2))}, true},
		"a deleted pointer":            {revisions{"a": plain(pointer(1))}, revisions{"a": {}}, true},
		"a pointer that became text":   {revisions{"a": plain(pointer(1))}, revisions{"a": plain("x\n")}, true},
		"a pointer, moved and edited":  {revisions{"a": plain(pointer(1))}, revisions{"a": {}, "b": plain(pointer(2))}, true},
		"a submodule's new commit":     {revisions{"a": module("1")}, revisions{"a": module("2")}, true},
		"a deleted submodule":          {revisions{"a": module("1")}, revisions{"a": {}}, true},
		"a picture":                    {nil, revisions{"a": plain(picture)}, true},
		"text with a NUL":              {nil, revisions{"a": plain("echo\x00\n")}, true},
		"a moved pointer":              {revisions{"a": plain(pointer(1))}, revisions{"a": {}, "b": plain(pointer(1))}, false},
		"a moved submodule":            {revisions{"a": module("1")}, revisions{"a": {}, "b": module("1")}, false},
		"a pointer in a scratch file":  {nil, revisions{"work/a": plain(pointer(1))}, false},
		"a page that quotes a pointer": {nil, revisions{"a": plain("# Pointers\n\n" + pointer(1))}, false},
		"a symlink":                    {nil, revisions{"a": {"120000", "b"}}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := newOrigin(t)
			base := o.commit("main", c.base, o.commit("main", revisions{".humangate.yml": plain("lines: 500\n")}))
			head := o.commit("topic", c.change, base)
			j := o.judge(head)
			wantSame(t, len(gate.Reasons(j.policy, j.Change)) > 0, c.gated)

			history, err := j.repo.History(t.Context(), head, 1, j.policy, func() {})
			noError(t, err)
			wantSame(t, history[0].Change, j.Change)

			unlimited, err := j.repo.Change(t.Context(), Query{Head: head, Target: base, Rules: base, Policy: gate.DefaultPolicy()})
			noError(t, err)
			wantSame(t, len(gate.Reasons(gate.DefaultPolicy(), unlimited)), 0)
			wantSame(t, unlimited.Hash, j.Hash)
		})
	}
}

func TestAPointerIsKnownInEverySpellingThatAClientMayTake(t *testing.T) {
	const extension = "ext-0-crypt sha256:00\n"
	for _, text := range []string{
		pointer(12),
		strings.TrimSpace(pointer(12)),
		"\n\t " + strings.ReplaceAll(pointer(12), "\n", "\r\n\r\n"),
		strings.Replace(pointer(12), "git-lfs.github", "hawser.github", 1),
		"version http://git-media.io/v/2\n" + pointerOID + "size +012\n",
		extension + strings.Replace(pointer(12), "oid", extension+"oid", 1),
		"ext-0-a\tb sha256:00\n" + pointer(12),
		"ext-0-crypt a value that the next line replaces, of any length\n" + extension + pointer(12),
		strings.Replace(pointer(12), "oid", "ext-0-a\tsize\t1 sha256:00\noid", 1),
		pointer(12) + strings.Repeat(" ", 2000) + "\x00more",
		strings.Repeat("\n", maxPointer-len(pointer(12))+1) + strings.TrimSpace(pointer(12)) + "junk",
	} {
		if size, ok := pointerSize([]byte(text)); !ok || size != 12 {
			t.Errorf("%q: got %d, %t", text, size, ok)
		}
	}
	for _, text := range []string{"", "version 2\n" + pointerOID + "size 12\n", strings.Replace(pointer(12), "12", "many", 1), pointer(-1), "x\n" + pointer(12)} {
		if _, ok := pointerSize([]byte(text)); ok {
			t.Errorf("%q is no pointer", text)
		}
	}
}

func TestTextIsShownThoughGitTakesItForBinary(t *testing.T) {
	t.Parallel()
	in := func(e encoding.Encoding, text string) revision {
		encoded, err := e.NewEncoder().String(text)
		noError(t, err)
		return plain(encoded)
	}
	little, big := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	cases := map[string]struct {
		before, after revision
		shows, marks  string
	}{
		"nul":        {plain("ls\n"), plain("ls\nrm x #\x00\n"), " ls\n+rm x #\x00\n", "turned binary, hidden characters"},
		"new nul":    {after: plain("rm x #" + strings.Repeat("\x00", 99) + "\n"), shows: "+rm x #", marks: "binary, hidden characters"},
		"payload":    {after: plain("#!/bin/sh\nrm x\n" + picture), shows: "+rm x\n", marks: "binary, hidden characters"},
		"appended":   {plain("ls\n"), plain("ls\nrm x\n" + picture), "+rm x\n", "turned binary, hidden characters"},
		"now text":   {plain(picture), plain("rm x\n"), "+rm x\n", "binary, hidden characters"},
		"false mark": {after: plain("\xff\xfe\nrm -rf the folder of the project #\x00\n"), shows: "+rm -rf the", marks: "binary, hidden characters"},
		"utf-16":     {in(little, "one\r\nzwölf\r\n"), in(little, "one\r\n十二\r\n"), " one\r\n-zwölf\r\n+十二\r\n", "binary, UTF-16LE"},
		"no mark":    {after: in(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "one\n"), shows: "+one\n", marks: "binary, UTF-16BE"},
		"utf-32":     {in(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), "one\n"), revision{}, "-one\n", "binary, UTF-32LE"},
		"recoded":    {plain(poem), in(big, poem+"seven\n"), " six\n+seven\n", "turned binary, now UTF-16BE"},
		"same text":  {in(big, poem), plain(poem), "Binary files", "binary, was UTF-16BE"},
		"picture":    {plain(picture), plain(picture + "x"), "Binary files", "binary"},
		"pointer":    {plain(pointer(1)), plain(pointer(70 << 20)), "+size 73400320\n", "was 1 B in Git LFS, now 70 MiB in Git LFS"},
		"disguise":   {after: plain(pointer(1) + "rm x\n"), shows: "+rm x\n", marks: "1 B in Git LFS"},
	}
	base, change := revisions{}, revisions{}
	for name, c := range cases {
		base[name], change[name] = c.before, c.after
	}
	o := newOrigin(t)
	p := o.patch(o.judge(o.propose(base, change)), 1<<20)
	wantSame(t, len(p.Change.Files), len(cases))
	for _, f := range p.Change.Files {
		// Noise has letters of every script.
		c, marks := cases[string(f.Path)], strings.TrimSuffix(strings.Join(f.Marks(), ", "), ", right-to-left text")
		if !strings.Contains(p.Files[f.Path], c.shows) || marks != c.marks {
			t.Errorf("%s has the marks %q and the patch %.300q", f.Path, marks, p.Files[f.Path])
		}
	}
}

func TestOddCharactersAreFoundAnywhereInADiffThatIsNotKept(t *testing.T) {
	t.Parallel()
	change := revisions{"hidden": plain(strings.Repeat(poem, 9999) + "a\u200bb\n"), "hebrew": plain(poem + "דן"), "cr": plain("a\rb\n")}
	want := map[gate.Path]string{"hidden": "hidden characters", "hebrew": "right-to-left text", "cr": "hidden characters"}
	for n := range 6 { // git's output is read in pieces, which can end inside a character or a line end
		name := fmt.Sprint("long", n)
		change[name], want[gate.Path(name)] = plain(strings.Repeat("x", maxPathBytes-n)+"😀\r\n"), ""
	}
	o := newOrigin(t)
	for _, f := range o.patch(o.judge(o.propose(nil, change)), 0).Change.Files {
		if got := strings.Join(f.Marks(), ", "); got != want[f.Path] {
			t.Errorf("%s has the marks %q", f.Path, got)
		}
	}
}

func TestAHugeFileHidesNoOtherDiff(t *testing.T) {
	t.Parallel()
	for name, huge := range map[string]string{"to download": noise(200_000), "to read": strings.Repeat("x", maxBlobBytes+1)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := newOrigin(t)
			change := revisions{"src/15": plain(huge)}
			if len(huge) < maxBlobBytes {
				o.mirrors.limits.blobs = 100_000
				change["CODEOWNERS"] = plain(huge + "x")
			}
			left := len(change)
			for i := range 20 {
				change[fmt.Sprint("src/", i, ".go")] = plain(fmt.Sprintln(i))
			}
			j := o.judge(o.propose(revisions{".humangate.yml": plain("lines: 500\nthreshold: 99\nprotected: [CODEOWNERS]\n")}, change))
			p := o.patch(j, 1<<20)
			wantSame(t, []int{len(p.Files), len(linesByPath(j.Change))}, []int{20, 20})
			wantSame(t, j.Oversize && p.Change.Oversize, true)
			wantSame(t, len(gate.Reasons(j.policy, j.Change)), left) // the lines, and the protected file
		})
	}
}

func TestTheSearchForHugeFilesIsBounded(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	o.mirrors.limits.blobs = 1_000
	change := revisions{}
	for i := range 3 * maxRefusals {
		change[fmt.Sprint(i)] = plain(fmt.Sprint(i, noise(2_000)))
	}
	j := o.judge(o.propose(nil, change))
	before := o.asked("command=fetch")
	for range 2 {
		wantSame(t, len(o.patch(j, 1<<20).Files), 0)
		wantSame(t, o.asked("command=fetch")-before, maxRefusals)
	}
}
