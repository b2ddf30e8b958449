package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/meaning/rule"
	"humangate/internal/meaning/ruletest"
)

// edit is a case in a guard's table. An empty version is absent, and want has one "line: text" on each line.
type edit struct{ name, before, after, want string }

func lines(all ...string) string { return strings.Join(all, "\n") }

func wantFindings(t *testing.T, findings []gate.Finding, want string) {
	t.Helper()
	got := lo.Map(findings, func(f gate.Finding, _ int) string { return fmt.Sprintf("%d: %s", f.Line, f.Text) })
	if diff := cmp.Diff(want, lines(got...)); diff != "" {
		t.Errorf("findings (-want +got):\n%s", diff)
	}
}

// checkEdits tries each case as it is written, and as an editor on Windows saves it.
func checkEdits(t *testing.T, g rule.Guard, path gate.Path, cases []edit) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			var s ruletest.Store
			wantFindings(t, s.Check(g, s.Edit(path, c.before, c.after)), c.want)
			if c.after != "" {
				wantFindings(t, s.Check(g, s.Edit(path, c.before, "\ufeff"+strings.ReplaceAll(c.after, "\n", "\r\n"))), c.want)
			}
		})
	}
}

func TestEveryDoubtTrips(t *testing.T) {
	for _, g := range []rule.Guard{installScripts, dependencySources, newDependencies} {
		t.Run(string(g.Name), func(t *testing.T) {
			checkEdits(t, g, "package.json", []edit{
				{"deleted", "{", "", ""},
				{"repaired", "{", "{}", ""},
				{"cut off", "{}", "{\n\"a\": 1,\n}", "2: is not valid JSON, so it can't be checked"},
				{"a second value", "{}", "{}\n{}", "2: is not valid JSON, so it can't be checked"},
				{"a list", "{}", "[]", "0: is no JSON object, so it can't be checked"},
				{"UTF-16", "{}", "\xff\xfe{\x00}\x00", "0: is not saved as UTF-8, so it can't be checked"},
				{"a key twice", "{}", "{\"scripts\": {},\n\"scr\\u0069pts\": {}}", "2: has the key `scripts` twice, so it can't be checked"},
				{"many comments", "{}", `{"//": "a", "//": "b", "//": ["c"]}`, ""},
				{"deep", "{}", `{"a":` + strings.Repeat("[", 1e6), "1: is nested more than 64 deep, so it can't be checked"},
				{"wide", "{}", `{"a":[` + strings.Repeat("1,", maxValues) + "1]}", "0: has more than 100000 values, so it can't be checked"},
				{"large", "{}", "{}" + strings.Repeat(" ", maxBytes), "0: is too large to check"},
			})
			var s ruletest.Store
			e := s.Edit("package.json", "{}", "{ }")
			link := e
			link.After.Mode = "120000"
			wantFindings(t, s.Check(g, link), "0: "+rule.ErrNoFile.Error())
			s.Lose(e.After)
			wantFindings(t, s.Check(g, e), "0: "+rule.ErrMissing.Error())
		})
	}
}

func TestBrokenTOML(t *testing.T) {
	const unchecked = ", so it can't be checked"
	checkEdits(t, dependencySources, "Cargo.toml", []edit{
		{"syntax", "", "a = 1\nb = ?\n", "2: is not valid TOML" + unchecked},
		{"a key twice", "", "[a]\nb = 1\n'b' = 2", "3: has the key `b` twice" + unchecked},
		{"a table twice", "", "[a]\n[a]", "2: has the key `a` twice" + unchecked},
		{"a table in a string", "", "a = ''\n[a.b]", "2: has the key `a` twice" + unchecked},
		{"a table for a list", "", "[[a]]\n[a]", "2: has the key `a` twice" + unchecked},
		{"a table after its child", "", "[a.b]\n[a]\n[[c]]\n[c.d]\n[[c]]\n[c.d]", ""},
		{"a deep key", "", strings.Repeat("a.", 1000) + "a = 1", "1: is nested more than 64 deep" + unchecked},
		{"deep lists", "", "a = " + strings.Repeat("[", 1e6), "1: is not valid TOML" + unchecked},
	})
}

func TestWhichFilesAreManifests(t *testing.T) {
	for path, want := range map[gate.Path]bool{
		"a/package.json": true, "Package.JSON": true, "pac\u212aage.j\u017fon": true, "cargo.toml": true, "go.mod": true, "pyproject.toml": true,
		"requirements.txt": true, "requirements-dev.txt": true, "dev-requirements.txt": true, "requirements/base.txt": true, "constraints.txt": true,
		"": false, "my-package.json": false, "package.json/a": false, "requirements.md": false, "notes.txt": false, "go.sum": false,
	} {
		if got := formatOf(path) != nil; got != want {
			t.Errorf("%q: got %v", path, got)
		}
	}
}

func FuzzReaders(f *testing.F) {
	for _, seed := range []string{
		`{"scripts": {"install": "a"}, "dependencies": {"a": "b/c"}, "overrides": {"a": {".": "npm:b@1"}}}`,
		"[[tool.uv.index]]\nurl = 'a'\n[dependencies]\na = {git = 'b', c = [[1], {}]}\n",
		"a @ https://b.example \\\n --hash=c # d\n-e .\n",
		"module a\nrequire b v1.0.0\nreplace b => ./b\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, format := range formats {
			m, err := format.Read([]byte(content))
			if err != nil && !strings.HasSuffix(err.Error(), "so it can't be checked") {
				t.Errorf("%s fails with a parser's own words: %v", format.Name, err)
			}
			for _, e := range append(m.scripts, m.sources...) {
				if e.line < 1 || e.line > strings.Count(content, "\n")+1 || gate.HasHidden(e.what) {
					t.Errorf("%s gives line %d: %q", format.Name, e.line, e.what)
				}
			}
		}
	})
}

// BenchmarkLargest reads files near the limits.
func BenchmarkLargest(b *testing.B) {
	many := func(n int, format string) string {
		return strings.Join(lo.Times(n, func(i int) string { return fmt.Sprintf(format, i) }), "")
	}
	for path, content := range map[gate.Path]string{
		"package.json":     `{"dependencies": {` + many(maxEntries/2-1, `"a%d": "b/c",`) + `"z": "1"}}`,
		"Cargo.toml":       "[dependencies]\n" + many(maxEntries/2-1, "a%d = {git = 'b'}\n"),
		"pyproject.toml":   many(maxEntries/2-1, "[[tool.uv.index]]\nurl = 'a%d'\n"),
		"requirements.txt": many(maxEntries/2-1, "a%d @ https://example.com/a \\\n --hash=b\n"),
		"go.mod":           many(maxEntries/2-1, "replace a%d => ./b\n"),
	} {
		b.Run(string(path), func(b *testing.B) {
			for b.Loop() {
				if _, err := formatOf(path).Read([]byte(content)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
