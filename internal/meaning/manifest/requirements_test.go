package manifest

import (
	"strings"
	"testing"

	"github.com/samber/lo"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"humangate/internal/meaning/ruletest"
)

func TestRequirementLines(t *testing.T) {
	const index, unclear = "a package index at `example.com`", "an option whose effect is unclear"
	checkEdits(t, dependencySources, "app/requirements.txt", lo.MapToSlice(map[string]string{
		"a": "", "a[b, c] ~= 1.0, != 1.1.*; python_version < '3.9'": "", "a==1 \\\n  --hash=sha256:00 \\\n  --hash sha256:11": "",
		"# -i https://example.com": "", "a # https://example.com": "", "--pre --no-binary :all:": "", "-i https://pypi.org/simple": "",
		"-e .": "", "-e .[dev]": "", "-e ../lib": "", "-e lib": "", "./a.whl": "", "a @ file:lib": "", "-r ../requirements/a.txt": "", "-c constraints.txt": "",

		"a@git+https://github.com/b/c.git@main":      "a git dependency `a` at `github.com/b/c`",
		"-e git+ssh://git@example.com/b#egg=A":       "a git dependency `a` at `example.com`",
		"--editable=git@github.com:b/c":              "a git dependency at `github.com/b/c`",
		"https://example.com/a.zip":                  "a URL dependency at `example.com`",
		"a @ ht\\\ntps://example.com/a.zip \\":       "a URL dependency `a` at `example.com`",
		"a @ ${PLACE}":                               "a dependency `a` whose source is unclear",
		"${LINE}":                                    "a dependency whose source is unclear",
		"-e ../..":                                   "a dependency " + outside,
		"/srv/a.whl":                                 "a dependency " + outside,
		"-ihttps://example.com":                      index,
		"--index-url='https://example.com'":          index,
		"--pre --extra https://example.com":          index,
		"-f https://example.com":                     index,
		"# a\f-i https://example.com":                index,
		"# a\u2028-i https://example.com":            index,
		"# a\r-i https://example.com":                index,
		"-i https://pypi.org/simple.example.com":     "a package index at `pypi.org`",
		"--extra-index-url https://pypi.org/simple":  "a package index at `pypi.org`",
		"--find-links wheels":                        "a package index",
		"--trusted-host example.com":                 "a trusted host at `example.com`",
		"-r https://example.com/requirements.txt":    "an include of a file that is not checked at `example.com`",
		"-c notes.txt":                               "an include of a file that is not checked",
		"--what":                                     unclear,
		"-i":                                         unclear,
		`--hash a\ --hash -ihttps://example.com/a/b`: unclear,
	}, func(line, want string) edit {
		return edit{line, "z", "z\n" + line, lo.Ternary(want == "", "", "2: adds "+want)}
	}))
}

func TestRequirementEdits(t *testing.T) {
	const git = "a @ git+https://example.com/a@1"
	checkEdits(t, dependencySources, "requirements.txt", []edit{
		{"kept", git + "\n--what", "b\n--what\n" + git + " ; os_name == 'nt' # why", ""},
		{"another ref", git, git + "1", "1: changes the git dependency `a` at `example.com`"},
		{"after a continued comment", "", "b # c \\\n" + git, "2: adds a git dependency `a` at `example.com`"},
		{"too many on one line", "", strings.Repeat("-f a ", maxEntries+1), "0: has more than 10000 dependencies and sources, so it can't be checked"},
		{"too many", "", strings.Repeat("a\n", maxEntries+1), "0: has more than 10000 dependencies and sources, so it can't be checked"},
	})
}

func TestRequirementEncodings(t *testing.T) {
	const text, found = "# café\r\n-f a", "2: adds a package index"
	in := func(e encoding.Encoding) string { return lo.Must(e.NewEncoder().String(text)) }
	for content, want := range map[string]string{
		in(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)): found,
		in(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)):    found,
		in(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)):       found,
		"# caf\xe9\n-f a":               found,
		"# -*- coding: utf-8 -*-\n-f a": found,
		"\n# coding=utf-7\n#+AAo--f a":  "2: declares the encoding `utf-7`, so it can't be checked",
		"a\x00\n\x00":                   "0: is no text in UTF-8, nor one with a byte order mark, so it can't be checked",
	} {
		var s ruletest.Store
		wantFindings(t, s.Check(dependencySources, s.Edit("requirements.txt", "", content)), want)
	}
}
