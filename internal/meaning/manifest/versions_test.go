package manifest

import (
	"strings"
	"testing"

	"humangate/internal/meaning/ruletest"
)

const published = `{
  "name": "a",
  "version": "1.0.0",
  "exports": {"import": "./a.mjs", "default": "./a.js"},
  "scripts": {
    "lint": "b",
    "test": "c"
  },
  "dependencies": {"d": "^2.0.0", "e": "f/g#1"},
  "devDependencies": {"h": "workspace:*"},
  "overrides": {"i": "3.0.0"},
  "size": 10
}`

func notVersions(before, after string) string {
	var s ruletest.Store
	return versions.Judge(s.Blobs(), s.Edit("package.json", before, after)).Not
}

func TestVersions(t *testing.T) {
	const noRange = "line 9 changes `d`, and not from one plain range to another"
	for _, c := range []struct{ from, to, want string }{
		{"1.0.0", "1.1.0-next.0+b", ""},
		{"^2.0.0", "~1.2.3-rc.1", ""},
		{"^2.0.0", "^3", ""},
		{"workspace:*", "workspace:^1.0.0", ""},
		{"\n", "\r\n\t", ""},
		{"{\n  \"name\": \"a\",", "\ufeff{\"name\": \"\\u0061\",", ""},
		{`"d": "^2.0.0", "e": "f/g#1"`, `"e": "f/g#1", "d": "2.0.1"`, ""},

		{"1.0.0", "1.0.1$(b)", "line 3 changes `version`, and not from one plain version to another"},
		{"^2.0.0", "latest", noRange},
		{"^2.0.0", "*", noRange},
		{"^2.0.0", "^2.0.0 || ^3.0.0", noRange},
		{"^2.0.0", "npm:b@2.0.0", noRange},
		{"^2.0.0", "2.0.0-b.tgz", noRange},
		{"^2.0.0", `2.0.0\n`, noRange},
		{`"^2.0.0"`, "2", noRange},
		{"f/g#1", "1.0.0", "line 9 changes `e`, and not from one plain range to another"},
		{`"d":`, `"j": "1.0.0", "d":`, "line 9 adds `j`"},
		{`"d": "^2.0.0", `, "", "it removes `d`"},
		{"3.0.0", "3.0.1", "line 11 changes `overrides`"},
		{`"c"`, `"true"`, "line 7 changes `scripts`"},
		{"10", `"10"`, "line 12 changes `size`"},
		{`"import": "./a.mjs", "default": "./a.js"`, `"default": "./a.js", "import": "./a.mjs"`, "line 4 changes `exports`"},
		{`"size"`, `"version": "2.0.0", "size"`, "it has the key `version` twice, so it can't be checked"},
	} {
		if got := notVersions(published, strings.ReplaceAll(published, c.from, c.to)); got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.from, c.to, got, c.want)
		}
	}
	if got := notVersions("{", published); got != "its old version is not valid JSON" {
		t.Errorf("a repair: got %q", got)
	}
	if !versions.Covers("a/package.json") || versions.Covers("Package.json") {
		t.Error("it must cover the exact name alone")
	}
}

func TestNoOtherEditRidesOnAVersion(t *testing.T) {
	bumped := strings.Replace(published, "1.0.0", "1.0.1", 1)
	for i, r := range bumped {
		for _, replacement := range []string{"q", string(r) + "q", string(r) + `"q": "1.0.0",`} {
			if mutant := bumped[:i] + replacement + bumped[i+1:]; notVersions(published, mutant) == "" {
				t.Errorf("this is routine:\n%s", mutant)
			}
		}
	}
}
