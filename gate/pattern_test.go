package gate_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"humangate/gate"
)

var patternPaths = []string{
	"a.md", "a.mdx", ".hidden", "docs/a.md", "docs/deep/er/b.md", "docs.txt", "Docs/a.md", "src/docs/a.md", "src/docs.go",
	"src/a/b/c.go", "src/b/c.go", "src/c.go", "lib/docs", "x1", "xa", "{a,b}", "a", "#notes", "!loud", "star*", "with space/f", "é/f",
}

func TestPatternsMeanWhatTheyMeanToGit(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	git := func(args ...string) *exec.Cmd {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + dir}
		return cmd
	}
	if out, err := git("init", "--quiet").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, lines := range []string{
		"*", "*.md", "/*.md", "docs", "docs/", "/docs", "/docs/", "docs/*", "docs/*.md", "docs/**", "**/docs", "**/docs/", "**/docs/*.md",
		"src/**/c.go", "src/*/c.go", "src/***/c.go", "s**c", "**", "/**", "*/", "/*/", "/**/", "docs/**/", "/a*", "/d*/", "/docs[!x]\n/x1", "src/[^/]*.go", "**/**/c.go", "**/a/**/c.go",
		"x?", "x[0-9]", "x[!0-9]", "x[^0-9]", "{a,b}", "{a,b}*",
		`\#notes`, `\!loud`, `star\*`, "with space/", "é/", ".*", "*.md\n!a.md", "!a.md\n*.md",
	} {
		if err := os.WriteFile(filepath.Join(dir, ".gitignore"), []byte(lines+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		check := git("-c", "core.ignoreCase=false", "check-ignore", "-z", "--stdin")
		check.Stdin = strings.NewReader(strings.Join(patternPaths, "\x00"))
		out, err := check.Output()
		if err != nil {
			t.Fatalf("git finds no path for %q: %v", lines, err)
		}
		list, ignored := patterns(strings.Split(lines, "\n")...), strings.Split(string(out), "\x00")
		for _, path := range patternPaths {
			if got := list.Match(gate.Path(path)); got != slices.Contains(ignored, path) {
				t.Errorf("%q on %q is %t, unlike in git", lines, path, got)
			}
		}
	}
}

func TestWherePatternsLeaveGit(t *testing.T) {
	t.Parallel()
	inside := patterns("/docs/", "!*.md")
	same(t, inside.Match("docs/a.md"), false)
	same(t, inside.Match("docs/a.txt"), true)
	same(t, patterns("./docs").Match("docs/a"), true)
	same(t, patterns("./docs").Match("src/docs/a"), false)
	same(t, patterns(" docs/ \r").Match("docs/a"), true)
	same(t, patterns("/work/*").Match("work/line\nbreak\xff"), true)
}

func TestPatternsReachAnyDepth(t *testing.T) {
	t.Parallel()
	deep := strings.Repeat("d/", 8000)
	for path, want := range map[string]bool{
		deep + "gen/" + deep + "a.go": true, "gen/" + deep + "a.go": true, deep + "gen/a.go": true,
		deep + "gen": false, deep + "gens/" + deep + "a.go": false,
	} {
		for _, text := range []string{"**/gen/**", "**/ge?/", "gen/"} {
			same(t, patterns(text).Match(gate.Path(path)), want)
		}
	}
}

func TestAPatternThatCannotBeMeantIsAnError(t *testing.T) {
	t.Parallel()
	for text, words := range map[string]string{
		"": "no file", "/": "no file", "!": "no file", "a//b": "no file", "../a": "no file", ".": "no file",
		`docs\guide`: "backslash", "# note": "comment", "x[": "never closed", "[[:digit:]]": "range",
		"docs\u200b/": "hidden", "\xff": "hidden", strings.Repeat("a", 2000): "at most",
	} {
		if _, err := gate.ParsePattern(text); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%q gives %v, want %q", text, err, words)
		}
	}
}

func FuzzPattern(f *testing.F) {
	for i, text := range []string{"*.md", "/docs/", "!a", "./a/**/b", `\#x[!0-9]?`, "{a,b}*", "**/x/"} {
		f.Add(text, patternPaths[i])
	}
	f.Fuzz(func(t *testing.T, text, path string) {
		p, err := gate.ParsePattern(text)
		if err != nil {
			return
		}
		var stored gate.Pattern
		if err := json.Unmarshal(toJSON(p), &stored); err != nil || stored != p {
			t.Fatalf("%#v comes back from the store as %#v: %v", p, stored, err)
		}
		list := gate.Patterns{p}
		if list.Match(gate.Path(path)) && !list.Match(gate.Path(path+"/inside")) {
			t.Errorf("it matches the folder, but not what is in it")
		}
		if negated, err := gate.ParsePattern("!" + p.String()); err == nil && p.String()[0] != '!' && append(list, negated).Match(gate.Path(path)) {
			t.Errorf("its own negation doesn't take it back")
		}
	})
}
